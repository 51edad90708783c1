//! Replacing values and removing the unused ones, each in one walk of the body.

use wavec_ir::{Body, IdMap, Op, Value};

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
    remove_dead_given(body, Op::has_side_effect)
}

/// The same, for a caller that knows better what must stay.
pub fn remove_dead_given(body: &mut Body, has_effect: impl Fn(Op) -> bool) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unseen,
        Passed,
        Live,
    }
    // Walking backwards meets most values after their uses. Only the others need the work list.
    let mut states = IdMap::filled(body.values.len(), State::Unseen);
    let (mut work, mut passed) = (Vec::new(), 0usize);
    for &root in body.blocks.iter().rev().flat_map(|block| block.insts.iter().rev()) {
        if states[root] != State::Live && !has_effect(body[root].op) {
            (states[root], passed) = (State::Passed, passed + 1);
            continue;
        }
        states[root] = State::Live;
        let mut next = Some(root);
        while let Some(value) = next {
            for &arg in body.args(value) {
                if std::mem::replace(&mut states[arg], State::Live) == State::Passed {
                    work.push(arg);
                    passed -= 1;
                }
            }
            next = work.pop();
        }
    }
    if passed > 0 {
        for block in body.blocks.iter_mut() {
            block.insts.retain(|&value| states[value] == State::Live);
        }
    }
}
