//! The shapes that every topic's schema is made of.

use std::collections::BTreeMap;

use serde::de::{self, Deserialize, Deserializer};
use toml::Value;

use crate::Spanned;

/// A name and where it was written.
pub type Name = Spanned<String>;

/// A TOML table whose keys are names, in the order written.
#[derive(Clone, Debug)]
pub struct Table<T>(pub Vec<(Name, T)>);

impl<T> Table<T> {
    pub fn iter(&self) -> std::slice::Iter<'_, (Name, T)> {
        self.0.iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(name, _)| name.get_ref().as_str())
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entries: Vec<_> =
            BTreeMap::<Name, T>::deserialize(deserializer)?.into_iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        Ok(Table(entries))
    }
}

/// A value, or `false` where a generation removes what it would inherit.
#[derive(Clone, Debug)]
pub struct OrAbsent<T>(pub Option<T>);

impl<'de, T: de::DeserializeOwned> Deserialize<'de> for OrAbsent<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Boolean(false) => Ok(OrAbsent(None)),
            value => T::deserialize(value)
                .map(|value| OrAbsent(Some(value)))
                .map_err(|e| de::Error::custom(e.message())),
        }
    }
}

/// A declared name with its explanation.
#[derive(Clone, Debug)]
pub struct Documented {
    pub name: String,
    pub doc: String,
}

impl Documented {
    /// Reads a file of `name = "explanation"` lines.
    pub fn load(file: &crate::File) -> crate::Result<Vec<Documented>> {
        let table: Table<String> = file.parse()?;
        table
            .iter()
            .map(|(name, doc)| Ok(Documented { name: file.identifier(name)?, doc: doc.clone() }))
            .collect()
    }
}

impl AsRef<str> for Documented {
    fn as_ref(&self) -> &str {
        &self.name
    }
}
