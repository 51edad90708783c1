//! Dense ids, and the flat tables that they index.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// Declares a `u32` id that indexes an [`IdMap`].
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Stands in a table where there is no id yet.
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(id: $name) -> usize {
                id.0 as usize
            }
        }

        impl From<usize> for $name {
            #[inline]
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }
    };
}

id!(
    /// A parameter, a constant or an instruction of one function.
    Value
);
id!(
    /// A basic block of one function.
    Block
);
id!(
    /// A function of the module, defined or declared.
    FunctionId
);
id!(
    /// A global variable of the module.
    GlobalId
);

/// A vector indexed by one kind of id.
#[derive(Clone, Debug, PartialEq)]
pub struct IdMap<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: From<usize>, V> IdMap<K, V> {
    // One copy serves many callers, most of which run once for a function.
    #[inline(never)]
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    /// Appends `value` and gives its id.
    #[inline]
    pub fn add(&mut self, value: V) -> K {
        self.0.push(value);
        K::from(self.0.len() - 1)
    }

    /// Every id so far. The iterator does not borrow the table.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.0.len()).map(K::from)
    }
}

impl<K, V> FromIterator<V> for IdMap<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<K, V> Deref for IdMap<K, V> {
    type Target = Vec<V>;

    #[inline]
    fn deref(&self) -> &Vec<V> {
        &self.0
    }
}

impl<K, V> DerefMut for IdMap<K, V> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<V> {
        &mut self.0
    }
}

impl<K: Into<usize>, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.0[id.into()]
    }
}

impl<K: Into<usize>, V> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.into()]
    }
}
