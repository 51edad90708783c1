//! The table that finds an earlier instruction with the same operation and arguments.

use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use wavec_ir::{Body, Op, Type, Value};

#[derive(Clone, Copy)]
struct Entry {
    hash: u32,
    value: Value,
}

const EMPTY: Entry = Entry { hash: 0, value: Value::NONE };

/// Open addressing with linear probing, at most half full. It holds the latest value of each key:
/// in a preorder walk of the dominator tree, one that has stopped dominating is of no more use.
pub struct Numbering {
    entries: Vec<Entry>,
    used: usize,
}

/// Where a key is, or would go.
pub struct Slot {
    index: usize,
    hash: u32,
}

impl Numbering {
    pub fn with_capacity(values: usize) -> Self {
        Self { entries: vec![EMPTY; (2 * values).next_power_of_two().max(64)], used: 0 }
    }

    #[inline]
    pub fn find(&self, body: &Body, op: Op, ty: Type, args: &[Value]) -> (Slot, Option<Value>) {
        let mut hasher = FxHasher::default();
        (op, ty).hash(&mut hasher);
        args.iter().for_each(|arg| hasher.write_u32(arg.0));
        let hash = hasher.finish() as u32;
        let mut index = hash as usize;
        loop {
            index &= self.entries.len() - 1;
            let Entry { hash: found, value } = self.entries[index];
            if value == Value::NONE {
                return (Slot { index, hash }, None);
            }
            if found == hash
                && body[value].op == op
                && body[value].ty == ty
                && body.args(value) == args
            {
                return (Slot { index, hash }, Some(value));
            }
            index += 1;
        }
    }

    /// Puts `value` in a slot that the latest [`Self::find`] gave.
    #[inline]
    pub fn set(&mut self, slot: Slot, value: Value) {
        let entry = &mut self.entries[slot.index];
        self.used += usize::from(entry.value == Value::NONE);
        *entry = Entry { hash: slot.hash, value };
        if 2 * self.used > self.entries.len() {
            self.grow();
        }
    }

    fn grow(&mut self) {
        let len = 2 * self.entries.len();
        let old = std::mem::replace(&mut self.entries, vec![EMPTY; len]);
        for entry in old.into_iter().filter(|entry| entry.value != Value::NONE) {
            let mut index = entry.hash as usize & (len - 1);
            while self.entries[index].value != Value::NONE {
                index = (index + 1) & (len - 1);
            }
            self.entries[index] = entry;
        }
    }
}
