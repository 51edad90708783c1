//! Which memory accesses must keep their order.
//!
//! LDS, private and global memory are apart, and a flat access may reach any of them. Within one,
//! two accesses are apart only if they use the same address registers and their offsets say so.

use super::graph::Node;
use crate::mir::{Inst, Operand};
use std::ops::Range;

/// A store that would be compared with more accesses than this is ordered after them all.
const REMEMBERED: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Global,
    Private,
    Local,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load,
    /// A load that no earlier store affects.
    InvariantLoad,
    Store,
    /// No access moves across it.
    Fence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub segment: Segment,
    pub kind: Kind,
    /// The bytes that it touches from its offset on; `None` if that is not all.
    pub bytes: Option<u8>,
}

/// The operands of a memory instruction that make up its address.
pub fn address(inst: &Inst) -> [Operand; 3] {
    let is_local = inst.opcode().is_some_and(super::traits::is_local);
    [inst.srcs[0], if is_local { Operand::None } else { inst.srcs[1] }, inst.srcs[3]]
}

#[derive(Clone, Debug)]
struct Earlier {
    node: Node,
    base: ([Operand; 3], u32, Segment),
    bytes: Option<Range<i64>>,
}

impl Earlier {
    fn may_overlap(&self, other: &Self) -> bool {
        match (&self.bytes, &other.bytes) {
            (Some(a), Some(b)) if self.base == other.base => a.start < b.end && b.start < a.end,
            _ => true,
        }
    }
}

#[derive(Default)]
struct History {
    /// A store that follows every access that the lists have forgotten.
    floor: Option<Node>,
    loads: Vec<Earlier>,
    stores: Vec<Earlier>,
}

/// The accesses of a block so far.
#[derive(Default)]
pub struct Accesses {
    fence: Option<Node>,
    /// By [`Segment`].
    histories: [History; 3],
}

impl History {
    /// Orders `floor` after everything, and forgets the rest.
    fn restart(&mut self, floor: Option<Node>, mut after: impl FnMut(Node)) {
        std::mem::replace(&mut self.floor, floor).into_iter().for_each(&mut after);
        self.loads.drain(..).chain(self.stores.drain(..)).for_each(|earlier| after(earlier.node));
    }
}

impl Accesses {
    pub fn clear(&mut self) {
        self.fence = None;
        self.histories.iter_mut().for_each(|history| history.restart(None, |_| {}));
    }

    /// Records `node`'s access, and calls `after` with each node that it must follow. `version`
    /// tells different contents of the same address registers apart.
    pub fn add(
        &mut self,
        node: Node,
        inst: &Inst,
        access: Access,
        version: u32,
        mut after: impl FnMut(Node),
    ) {
        self.fence.into_iter().for_each(&mut after);
        if access.kind == Kind::Fence {
            self.fence = Some(node);
            self.histories.iter_mut().for_each(|history| history.restart(None, &mut after));
            return;
        }
        let offset = i64::from(inst.mods.offset);
        let this = Earlier {
            node,
            base: (address(inst), version, access.segment),
            bytes: access.bytes.map(|bytes| offset..offset + i64::from(bytes)),
        };
        let histories = match access.segment {
            Segment::Any => &mut self.histories[..],
            segment => std::slice::from_mut(&mut self.histories[segment as usize]),
        };
        for history in histories {
            let is_store = access.kind == Kind::Store;
            if is_store && history.loads.len() + history.stores.len() > REMEMBERED {
                history.restart(Some(node), &mut after);
                continue;
            }
            if access.kind != Kind::InvariantLoad {
                history.floor.into_iter().for_each(&mut after);
                let loads = if is_store { &history.loads[..] } else { &[] };
                let overlapping =
                    history.stores.iter().chain(loads).filter(|e| e.may_overlap(&this));
                overlapping.for_each(|earlier| after(earlier.node));
            }
            if is_store { &mut history.stores } else { &mut history.loads }.push(this.clone());
        }
    }
}
