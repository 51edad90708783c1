//! The changes of EXEC that no branch makes: at a shader's start, for helpers, and for strict computations.

use super::mask::{ALL_LANES, Lanes, NO_LANES};
use super::values::Parts;
use super::{Result, Selector};
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::{Inst, Memory, RegFile};
use wavec_ir::{Body, LaneOp, Op, TargetOp, Type, Value};
use wavec_target::Opcode::*;

/// The width of a count of lanes, as `s_bfe_u32` takes it beside the first bit.
const COUNT_FIELD: u32 = 7 << 16;

impl Selector<'_> {
    /// Does first what the entry block says of the lanes with which the function starts.
    pub(super) fn start_lanes(&mut self) {
        let (body, ops, exec) = (self.body, self.b.masks, self.b.exec());
        let mut has_helpers = false;
        for &value in &body.blocks[Body::ENTRY].insts {
            match body[value].op {
                Op::Target(TargetOp::Lanes(LaneOp::StartWith)) => {
                    let mask = self.halves(body.arg(value, 0));
                    self.b.copy_parts(exec, &mask[..ops.dwords.into()]);
                }
                Op::Target(TargetOp::Lanes(LaneOp::StartWithCount(shift))) => {
                    let input = self.dword(body.arg(value, 0));
                    let count =
                        self.b.salu(s_bfe_u32, &[input, Literal(COUNT_FIELD | u32::from(shift))]);
                    // The width wraps, so a whole wave needs a case of its own.
                    let some = self.b.salu(
                        [s_bfm_b32, s_bfm_b64][usize::from(ops.dwords) - 1],
                        &[count, Literal(0)],
                    );
                    self.b.salu_into(
                        s_cmp_eq_u32,
                        Operand::None,
                        &[count, Literal(self.cx.target.wave_size())],
                    );
                    self.b.salu_into(ops.choose, exec, &[ALL_LANES, some]);
                }
                Op::Target(TargetOp::Lanes(LaneOp::StartHelpers)) => has_helpers = true,
                _ => {}
            }
        }
        if has_helpers {
            self.live = self.b.salu(ops.mov, &[exec]);
            self.b.salu_into(ops.whole_quads, exec, &[exec]);
        }
    }

    pub(super) fn lane_operation(&mut self, value: Value, op: LaneOp) -> Result {
        let (ops, exec, args) = (self.b.masks, self.b.exec(), self.body.args(value));
        match op {
            LaneOp::StartWith | LaneOp::StartWithCount(_) | LaneOp::StartHelpers => {}
            // Outside a strict computation, inactive lanes have no say.
            LaneOp::WithHelpers { .. } | LaneOp::SetInactive => self.pass_on(value, args[0]),
            LaneOp::QuadVote => {
                let votes = self.active_mask(args[0]);
                let mask = self.b.salu(ops.whole_quads, &[votes]);
                self.define(value, mask);
            }
            LaneOp::IsLive => {
                let mask = self.b.new_mask();
                self.b.push(Inst::copy(mask, self.live));
                self.define(value, mask);
            }
            LaneOp::Retire => {
                let stays = self.mask(args[0]);
                let leaving = self.b.salu(ops.and_not, &[exec, stays]);
                self.b.salu_into(ops.and_not, self.live, &[self.live, leaving]);
                // Only the next turn of a loop may read it.
                self.b.last().memory = Memory::Ordered;
                let mask = self.b.salu(ops.whole_quads, &[self.live]);
                self.define(value, mask);
            }
            LaneOp::StopHelpers => self.b.salu_into(ops.and, exec, &[exec, self.live]),
            LaneOp::Discard => self.b.salu_into(ops.mov, exec, &[NO_LANES]),
            LaneOp::Import => self.import(value, args[0]),
            LaneOp::Widen { by_quads } => {
                self.b.forget();
                (self.b.is_strict, self.strict_block) = (true, self.b.current_block());
                let saved = match by_quads {
                    true => self.b.salu(ops.mov, &[exec]),
                    false => self.b.salu(ops.or_save_exec, &[ALL_LANES]),
                };
                if by_quads {
                    self.b.salu_into(ops.whole_quads, exec, &[exec]);
                }
                self.b.last().memory = Memory::Ordered;
                self.define(value, saved);
            }
            LaneOp::Narrow => return self.narrow(value),
            LaneOp::Kill | LaneOp::Demote | LaneOp::Strict { .. } => {
                unreachable!("`modes` leaves none")
            }
        }
        Ok(())
    }

    fn pass_on(&mut self, value: Value, arg: Value) {
        if self.body[value].ty == Type::I1 {
            let mask = self.mask(arg);
            return self.define_mask(value, mask, Lanes::Loose);
        }
        self.alias(value, 0);
    }

    fn import(&mut self, value: Value, arg: Value) {
        let is_mask = self.body[value].ty == Type::I1;
        let parts = if is_mask { Parts::new() } else { self.all_parts(arg) };
        if !parts.iter().any(|part| part.is_vector()) {
            return self.pass_on(value, arg);
        }
        self.b.is_strict = self.class(value) == Class::Divergent;
        let copy = self.b.join(&parts, self.file(value));
        self.b.is_strict = false;
        self.define(value, copy);
    }

    fn narrow(&mut self, value: Value) -> Result {
        let [saved, result] = self.args(value);
        if self.b.current_block() != self.strict_block {
            let cause = "a descriptor that differs by lane cannot be used in a strict computation";
            return Err(wavec_ir::Error::at(self.body[value].line, cause));
        }
        let saved = self.mask(saved);
        self.b.salu_into(self.b.masks.mov, self.b.exec(), &[saved]);
        self.b.forget();
        self.b.is_strict = false;
        if self.body[value].ty == Type::I1 {
            let mask = self.mask(result);
            self.define(value, mask);
            return Ok(());
        }
        let mut parts = self.all_parts(result);
        for part in parts.iter_mut().filter(|part| part.is_vector()) {
            *part = self.b.join(&[*part], RegFile::Vector);
        }
        self.define_parts(value, &parts);
        Ok(())
    }
}
