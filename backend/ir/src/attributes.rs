//! Function attributes as keys and values: `"a"="b"`, `memory(none)`, and `noinline` with an empty
//! value.

/// In the order in which each key was first set.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The keys and values, side by side.
    text: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    start: usize,
    key_len: usize,
    value_len: usize,
}

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.position(key).map(|at| self.pair(self.entries[at]).1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// A key's last value holds.
    pub fn set(&mut self, key: &str, value: &str) {
        let entry = Entry { start: self.text.len(), key_len: key.len(), value_len: value.len() };
        match self.position(key) {
            Some(at) => self.entries[at] = entry,
            None => self.entries.push(entry),
        }
        self.text.extend([key, value]);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.entries.iter().map(|&entry| self.pair(entry))
    }

    fn pair(&self, Entry { start, key_len, value_len }: Entry) -> (&str, &str) {
        self.text[start..][..key_len + value_len].split_at(key_len)
    }

    fn position(&self, key: &str) -> Option<usize> {
        let text = self.text.as_bytes();
        self.entries.iter().position(|entry| {
            entry.key_len == key.len() && text[entry.start..].starts_with(key.as_bytes())
        })
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let mut set = Self::default();
        pairs.into_iter().for_each(|(key, value)| set.set(key, value));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::Attributes;

    #[test]
    fn a_key_keeps_its_place_and_its_last_value() {
        let set: Attributes = [("ab", "c"), ("a", "bc"), ("ab", "")].into_iter().collect();
        assert_eq!(set.iter().collect::<Vec<_>>(), [("ab", ""), ("a", "bc")]);
        assert_eq!((set.get("a"), set.get("abc")), (Some("bc"), None));
    }
}
