//! Results that C reads as plain structs, and that own all that they point to.

use std::any::Any;
use std::ffi::{CString, c_char};

/// Keeps strings and lists where they are until it is dropped.
#[derive(Default)]
pub struct Storage(Vec<Box<dyn Any>>);

impl Storage {
    pub fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let first = items.as_ptr();
        self.0.push(Box::new(items));
        first
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        let text = CString::new(text.replace('\0', "\\0")).unwrap_or_default();
        self.array(text.into_bytes_with_nul()).cast()
    }

    pub fn optional_text(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.text(text))
    }

    /// An array of pointers, so that `T` can grow in a later version.
    pub fn list<T: 'static>(&mut self, items: Vec<T>) -> *const *const T {
        let (count, first) = (items.len(), self.array(items));
        self.array((0..count).map(|index| first.wrapping_add(index)).collect())
    }
}

/// C sees the first field alone.
#[repr(C)]
pub struct Owned<T> {
    pub view: T,
    storage: Storage,
}

impl<T> Owned<T> {
    pub fn leak(make: impl FnOnce(&mut Storage) -> T) -> *mut Self {
        let mut storage = Storage::default();
        Box::into_raw(Box::new(Self { view: make(&mut storage), storage }))
    }
}
