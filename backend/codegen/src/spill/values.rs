//! What spilling each dword of one file would cost and gain.

use crate::allocate::constraints;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, BlockData, Dword, Function, Inst, Op, Operand, RegFile};
use std::ops::{Deref, DerefMut};
use wavec_ir::IdMap;
use wavec_target::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Never live at a block's edge. It is stored when it is first evicted.
    Local,
    /// In its own register wherever it is live.
    Kept,
    /// Stored after each definition, and in no register at a block's edge.
    Spilled,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub class: Class,
    /// What to copy in place of a reload.
    pub constant: Option<Operand>,
    /// The blocks that mention it, weighted by how often they run.
    pub accesses: f32,
    /// How many instructions of blocks over the budget it is live into.
    pub crowded_span: u32,
    /// The first and last blocks in which it is live or written.
    pub first: Block,
    pub last: Block,
}

pub struct Values(IdMap<Dword, Value>);

impl Values {
    pub fn survey(
        function: &Function,
        liveness: &Liveness,
        file: RegFile,
        is_crowded: impl Fn(Block) -> bool,
    ) -> Self {
        let unseen = Value {
            class: Class::Local,
            constant: None,
            accesses: 0.0,
            crowded_span: 0,
            first: Block::NONE,
            last: Block::NONE,
        };
        let mut values: IdMap<Dword, _> = IdMap::filled(function.dwords.len(), unseen);
        for block in function.blocks.ids() {
            let data = &function.blocks[block];
            let frequency = Self::frequency(data);
            for inst in &data.insts {
                for register in inst.virtual_defs().chain(inst.virtual_srcs()) {
                    for dword in register.dwords() {
                        let value = &mut values[dword];
                        if value.last != block {
                            value.accesses += frequency;
                            (value.first, value.last) = (value.first.min(block), block);
                        }
                    }
                }
                let Some(def) = inst.defs[0].as_virtual().filter(|def| def.file == file) else {
                    continue;
                };
                for (offset, dword) in (0..).zip(def.dwords()) {
                    if liveness.is_defined_once(dword) {
                        values[dword].constant = constant(inst, def.len, offset);
                    }
                }
            }
        }
        let (mut live, mut crowded_so_far) = (liveness.nothing(), 0);
        for block in (0..=function.blocks.len()).map(Block::from) {
            let next = liveness.live_in(block);
            live.changes(next, |dword, enters| {
                let value = &mut values[dword];
                value.class = Class::Kept;
                if enters {
                    value.first = value.first.min(block);
                    value.crowded_span = value.crowded_span.wrapping_sub(crowded_so_far);
                } else {
                    value.last = value.last.max(Block(block.0 - 1));
                    value.crowded_span = value.crowded_span.wrapping_add(crowded_so_far);
                }
            });
            live = next;
            if is_crowded(block) {
                crowded_so_far += function.blocks[block].insts.len() as u32;
            }
        }
        Self(values)
    }

    /// A guess at how often the block runs.
    pub fn frequency(block: &BlockData) -> f32 {
        const TRIPS: u32 = 8;
        const DEEPEST: u32 = 8;
        TRIPS.pow(block.loop_depth.min(DEEPEST)) as f32
    }
}

/// The constant that `inst` gives to one dword of its result, if it gives one.
fn constant(inst: &Inst, len: u8, offset: u8) -> Option<Operand> {
    let is_move = matches!(
        inst.op,
        Op::Copy | Op::Machine(Opcode::s_mov_b32 | Opcode::s_mov_b64 | Opcode::v_mov_b32)
    );
    let is_constant = match inst.srcs[0] {
        Operand::None | Operand::Inline(_) => true,
        Operand::Literal(_) => len == 1,
        Operand::Virtual(_) | Operand::Physical { .. } => false,
    };
    (is_move && is_constant && inst.mods == Default::default())
        .then(|| constraints::dword_of_constant(inst.srcs[0], len, offset))
}

impl Deref for Values {
    type Target = IdMap<Dword, Value>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Values {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
