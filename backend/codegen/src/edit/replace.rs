//! Replacing values and removing the unused ones, each in one walk of the body.

use wavec_ir::{Body, IdMap, Value};

/// Values that stand for others. Nothing is allocated until the first is noted.
#[derive(Default)]
pub struct Replacements(IdMap<Value, Value>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        let new = self.get(new);
        if old.index() >= self.0.len() {
            self.0.resize(old.index() + 1, Value::NONE);
        }
        if old != new {
            self.0[old] = new;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What stands for `value`: itself, unless it was replaced.
    #[inline]
    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.index()).filter(|&&next| next != Value::NONE) {
            value = next;
        }
        value
    }

    #[inline]
    pub fn rewrite_args(&self, body: &mut Body, value: Value) {
        if !self.0.is_empty() {
            for arg in body.args_mut(value) {
                *arg = self.get(*arg);
            }
        }
    }

    /// Rewrites every use, and takes the replaced instructions out of their blocks.
    pub fn apply(mut self, body: &mut Body) {
        if self.0.is_empty() {
            return;
        }
        // Point each value straight at the end of its chain, so that no chain is walked twice.
        for mut value in self.0.ids() {
            let end = self.get(value);
            while value != end {
                value = std::mem::replace(&mut self.0[value], end);
            }
        }
        for block in body.blocks.ids() {
            let mut insts = std::mem::take(&mut body.blocks[block].insts);
            insts.retain(|&value| {
                self.rewrite_args(body, value);
                self.get(value) == value
            });
            body.blocks[block].insts = insts;
        }
    }
}

/// Removes the instructions that no side effect depends on, cycles of phis included.
pub fn remove_dead(body: &mut Body) {
    let mut live = IdMap::filled(body.values.len(), false);
    let mut work = Vec::with_capacity(body.values.len());
    for &root in body.blocks.iter().flat_map(|block| &block.insts) {
        if body[root].op.has_side_effect() && !std::mem::replace(&mut live[root], true) {
            work.push(root);
            while let Some(value) = work.pop() {
                let args = body.args(value).iter();
                work.extend(args.filter(|&&arg| !std::mem::replace(&mut live[arg], true)));
            }
        }
    }
    for block in body.blocks.iter_mut() {
        block.insts.retain(|&value| live[value]);
    }
}
