//! Lane masks: every `i1` is one, with a bit for each lane.
//!
//! The bits of inactive lanes mean nothing in general. [`Lanes`] notes where more is known, which
//! saves the `and` with EXEC before a mask is tested or merged.

use super::Selector;
use super::builder::Scc;
use crate::classify::Class;
use crate::mir::Condition;
use crate::mir::Operand::{self, Literal};
use wavec_ir::{Op, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::OperandType;

/// The scalar instructions of the wave's width.
pub(super) struct MaskOps {
    pub dwords: u8,
    pub mov: Opcode,
    pub not: Opcode,
    pub and: Opcode,
    pub and_not: Opcode,
    pub or: Opcode,
    pub or_not: Opcode,
    pub xor: Opcode,
    pub choose: Opcode,
    pub and_save_exec: Opcode,
    pub or_save_exec: Opcode,
    pub whole_quads: Opcode,
}

impl MaskOps {
    pub fn of(wave_size: u32) -> &'static Self {
        match wave_size {
            32 => &Self {
                dwords: 1,
                mov: s_mov_b32,
                not: s_not_b32,
                and: s_and_b32,
                and_not: s_andn2_b32,
                or: s_or_b32,
                or_not: s_orn2_b32,
                xor: s_xor_b32,
                choose: s_cselect_b32,
                and_save_exec: s_and_saveexec_b32,
                or_save_exec: s_or_saveexec_b32,
                whole_quads: s_wqm_b32,
            },
            _ => &Self {
                dwords: 2,
                mov: s_mov_b64,
                not: s_not_b64,
                and: s_and_b64,
                and_not: s_andn2_b64,
                or: s_or_b64,
                or_not: s_orn2_b64,
                xor: s_xor_b64,
                choose: s_cselect_b64,
                and_save_exec: s_and_saveexec_b64,
                or_save_exec: s_or_saveexec_b64,
                whole_quads: s_wqm_b64,
            },
        }
    }
}

/// What a mask holds for lanes that were inactive where it was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    Loose,
    /// Zeros.
    Active,
    /// The same as for every other lane.
    Whole,
}

pub(super) const ALL_LANES: Operand = Literal(u32::MAX);
pub(super) const NO_LANES: Operand = Literal(0);

impl Selector<'_> {
    /// The mask of an `i1`.
    pub(super) fn mask(&mut self, value: Value) -> Operand {
        match self.body[value].op {
            Op::Const(1) => self.b.encodable(ALL_LANES, OperandType::B32),
            Op::Const(_) | Op::Undef => self.b.encodable(NO_LANES, OperandType::B32),
            _ => self.dword(value),
        }
    }

    /// What the mask of `value` holds for the lanes that are inactive now.
    pub(super) fn lanes(&self, value: Value) -> Lanes {
        let slot = &self.slots[value];
        match slot.lanes {
            Lanes::Active if slot.block != self.block => Lanes::Loose,
            lanes => lanes,
        }
    }

    pub(super) fn define_mask(&mut self, value: Value, mask: Operand, lanes: Lanes) {
        self.define(value, mask);
        self.slots[value].lanes = lanes;
    }

    /// The active lanes for which `value` holds.
    pub(super) fn active_mask(&mut self, value: Value) -> Operand {
        let mask = self.mask(value);
        match self.lanes(value) {
            Lanes::Active => mask,
            _ => self.b.salu(self.b.masks.and, &[mask, self.b.exec()]),
        }
    }

    pub(super) fn mask_logic(&mut self, value: Value) {
        let ops = self.b.masks;
        let constant = |arg| self.body.as_constant(arg);
        let (op, a, b) = match (self.body[value].op, self.body.args(value)) {
            (Op::Select, &[condition, yes, no]) => match (constant(yes), constant(no)) {
                (Some(1), _) => (Op::Or, condition, no),
                (_, Some(0)) => (Op::And, condition, yes),
                _ => return self.choose_mask(value),
            },
            (op, args) => (op, args[0], args[1]),
        };
        let (a, b) = if self.complement_of(a).is_some() { (b, a) } else { (a, b) };
        let (opcode, b) = match (op, self.complement_of(b)) {
            (Op::And, Some(flipped)) => (ops.and_not, flipped),
            (Op::And, None) => (ops.and, b),
            (Op::Or, Some(flipped)) => (ops.or_not, flipped),
            (Op::Or, None) => (ops.or, b),
            _ if constant(b) == Some(1) => (ops.not, a),
            _ => (ops.xor, b),
        };
        let lanes = match (self.lanes(a), self.lanes(b)) {
            (Lanes::Whole, Lanes::Whole) => Lanes::Whole,
            (Lanes::Active, _) if op == Op::And => Lanes::Active,
            (_, Lanes::Active) if opcode == ops.and => Lanes::Active,
            (Lanes::Active, Lanes::Active) if opcode == ops.or || opcode == ops.xor => {
                Lanes::Active
            }
            _ => Lanes::Loose,
        };
        let srcs = [self.mask(a), self.mask(b)];
        let mask = self.b.salu(opcode, &srcs[..if opcode == ops.not { 1 } else { 2 }]);
        if lanes != Lanes::Loose && self.class(value) != Class::Divergent {
            self.b.scc = Scc::Truth(value, Condition::SccSet);
        }
        self.define_mask(value, mask, lanes);
    }

    fn choose_mask(&mut self, value: Value) {
        let ops = self.b.masks;
        let [condition, yes, no] = self.args(value);
        let [chooser, where_set, where_clear] = [condition, yes, no].map(|arg| self.mask(arg));
        let mask = match (self.body.as_constant(yes), self.body.as_constant(no)) {
            (Some(0), _) => self.b.salu(ops.and_not, &[where_clear, chooser]),
            (_, Some(1)) => self.b.salu(ops.or_not, &[where_set, chooser]),
            _ => {
                let set = self.b.salu(ops.and, &[where_set, chooser]);
                let clear = self.b.salu(ops.and_not, &[where_clear, chooser]);
                self.b.salu(ops.or, &[set, clear])
            }
        };
        self.define(value, mask);
    }

    /// Sets the active lanes' bits of `carrier` to `value`, and keeps the others.
    pub(super) fn merge_mask(&mut self, carrier: Operand, value: Value) {
        let (ops, exec) = (self.b.masks, self.b.exec());
        match self.body[value].op {
            Op::Undef => {}
            Op::Const(1) => self.b.salu_into(ops.or, carrier, &[carrier, exec]),
            Op::Const(_) => self.b.salu_into(ops.and_not, carrier, &[carrier, exec]),
            _ => {
                let active = self.active_mask(value);
                self.b.salu_into(ops.and_not, carrier, &[carrier, exec]);
                self.b.salu_into(ops.or, carrier, &[carrier, active]);
            }
        }
    }
}
