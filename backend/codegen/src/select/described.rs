//! The intrinsics that are a row of the description: each argument goes where its role says.

use super::builder::Source;
use super::controls::{WHOLE_MASK, modifiers};
use super::mask::{ALL_LANES, Lanes, NO_LANES};
use super::{Result, Selector};
use crate::mir::Operand::{self, Literal};
use crate::mir::{self, Inst, Memory, RegFile};
use wavec_ir::{Error, Nature, Op, Type, Value};
use wavec_target::{Accepts, Extension, Intrinsic, Opcode, OperandType, Reg, Role, Unit};
use wavec_target::{Attribute, Feature, Form, HwField, Modifiers};

impl Selector<'_> {
    pub(super) fn described(&mut self, value: Value, row: u16, nature: Nature) -> Result {
        let (row, body) = (Intrinsic(row), self.body);
        let fault = |cause: String| {
            Error::at(body[value].line, format!("`{}` {cause}", row.name().trim_end_matches(".*")))
        };
        let constant = |index| body.as_constant(body.arg(value, index));
        let mut inst = Inst::machine(row.opcode(), &[], &[]);
        inst.mods = modifiers(row, &self.cx.target, constant).map_err(fault)?;
        if row.opcode().info().unit == Unit::Valu {
            self.described_arithmetic(value, row, inst);
            return Ok(());
        }

        let (opcode, info) = (row.opcode(), row.opcode().info());
        let mut m0 = None;
        for (&role, &arg) in row.roles().iter().zip(body.args(value)) {
            match role {
                Role::Source(_) if info.names_barrier() => {
                    let barrier = self.dword(arg);
                    inst.srcs[0] = self.b.encodable(barrier, OperandType::B32);
                    if !matches!(inst.srcs[0], Operand::Inline(_)) {
                        return Err(fault("takes only a small constant".into()));
                    }
                }
                Role::Source(0) if info.unit == Unit::Lds && info.src_count() == 2 => {
                    (inst.srcs[0], inst.mods.offset) = self.lane_address(opcode, arg);
                }
                Role::Source(index) => {
                    let file =
                        if info.unit.is_vector() { RegFile::Vector } else { RegFile::Scalar };
                    inst.srcs[usize::from(index)] = self.in_registers(arg, file);
                }
                Role::Address => {
                    let at = self.address(info.unit, arg);
                    (inst.srcs[0], inst.srcs[1], inst.mods.offset) =
                        (at.vector, at.scalar, at.offset);
                }
                Role::M0 => m0 = Some(self.scalar_dword(arg)),
                _ => {}
            }
        }
        if let Some(m0) = m0 {
            self.set_m0(m0);
        }
        inst.memory = match nature {
            _ if info.attribute() => Memory::Invariant,
            _ if info.load() && !info.store() => Memory::Plain,
            Nature::Effect => Memory::Ordered,
            _ => Memory::Invariant,
        };
        if info.def_count() > 0 {
            inst.defs[0] = self.new_register(value);
            self.define(value, inst.defs[0]);
        }
        self.b.push(inst);
        if body[value].ty == Type::I1 {
            let mask = self.b.salu(self.b.masks.choose, &[ALL_LANES, NO_LANES]);
            self.define_mask(value, mask, Lanes::Whole);
        }
        Ok(())
    }

    /// A dword in an SGPR or a constant. One that differs by lane is the first active lane's.
    pub(super) fn scalar_dword(&mut self, value: Value) -> Operand {
        match self.dword(value) {
            dword if dword.is_vector() => self.b.in_register(dword, RegFile::Scalar),
            dword => self.b.encodable(dword, OperandType::B32),
        }
    }

    /// The register and the offset that name a lane to a permutation.
    fn lane_address(&mut self, opcode: Opcode, address: Value) -> (Operand, i32) {
        if let (Op::Add, &[rest, constant]) = (self.body[address].op, self.body.args(address))
            && let Some(offset) = self.body.as_signed(constant)
            && offset % 4 == 0
            && self.cx.target.holds_offset(opcode, offset)
        {
            return (self.in_registers(rest, RegFile::Vector), offset as i32);
        }
        (self.in_registers(address, RegFile::Vector), 0)
    }

    /// `inst` has its opcode and the modifiers of its controls.
    fn described_arithmetic(&mut self, value: Value, row: Intrinsic, mut inst: Inst) {
        let (opcode, info) = (row.opcode(), row.opcode().info());
        let mut old = Operand::None;
        for (&role, &arg) in row.roles().iter().zip(self.body.args(value)) {
            match role {
                Role::Source(index) => {
                    let source = self.described_source(&inst, index.into(), arg);
                    inst.srcs[usize::from(index)] = source.operand;
                    inst.mods.neg |= u8::from(source.neg) << index;
                    inst.mods.abs |= u8::from(source.abs) << index;
                }
                Role::Old => old = self.dword(arg),
                Role::M0 => {
                    let m0 = self.scalar_dword(arg);
                    self.set_m0(m0)
                }
                _ => {}
            }
        }
        let count = info.src_count() - usize::from(info.tied.is_some());
        if info.src_accepts[..count] == [Accepts::Scalar; 2] {
            self.fit_lane_select(&mut inst);
        } else {
            self.b.fit_constant_bus(opcode, &mut inst, count);
        }

        let keeps_old = match inst.mods.extension() {
            Extension::Dpp(dpp) => !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != WHOLE_MASK,
            _ => true,
        };
        if keeps_old && old != Operand::None {
            let tied = info.tied.map_or(Inst::KEPT_BY_DPP, usize::from);
            inst.srcs[tied] = match old {
                Literal(_) => self.b.encodable(old, OperandType::B32),
                _ => self.b.in_register(old, RegFile::Vector),
            };
        }
        inst.defs[0] =
            self.b.new_register(RegFile::Vector, info.defs[0].dwords(self.cx.target.wave_size()));
        if info.attribute() && self.cx.target.native_form(opcode) == Some(Form::Vop3) {
            self.interpolate_half(inst);
            return self.define(value, inst.defs[0]);
        }
        if info.defs[1] != OperandType::B32 {
            self.b.push(inst);
            return self.define(value, inst.defs[0]);
        }
        // A swap also writes its first source.
        let swapped = self.b.join(&inst.srcs[..1], RegFile::Vector);
        (inst.defs[1], inst.srcs[0]) = (swapped, swapped);
        self.b.push(inst);
        let second = self.b.join(&[swapped], RegFile::Vector);
        self.define_parts(value, &[inst.defs[0], second]);
    }

    /// The steps of a half's interpolation must round towards zero.
    fn interpolate_half(&mut self, mut inst: Inst) {
        const TOWARDS_ZERO: u32 = 3;
        if inst.opcode() == Some(Opcode::v_interp_p1ll_f16)
            && self.cx.target.has(Feature::FewLdsBanks)
        {
            let p0 = Attribute { parameter: Attribute::P0, high: false, ..inst.mods.attribute() };
            let both = self.b.new_register(RegFile::Vector, 1);
            self.b.push(Inst::machine(Opcode::v_interp_mov_f32, &[both], &[]));
            self.b.last().mods = Modifiers::NONE.with_attribute(p0);
            (inst.op, inst.srcs[1]) = (mir::Op::Machine(Opcode::v_interp_p1lv_f16), both);
        }
        let field = self.cx.target.hw_field(HwField::ModeRound1664).expect("a mode register");
        let round = |mode| {
            let set = Inst::machine(Opcode::s_setreg_imm32_b32, &[], &[Literal(mode)]);
            Inst { mods: Modifiers::offset(field.pack().into()), ..set }
        };
        [round(TOWARDS_ZERO), inst, round(0)].into_iter().for_each(|inst| self.b.push(inst));
    }

    /// `arg` as source `index` of the vector instruction `inst`.
    fn described_source(&mut self, inst: &Inst, index: usize, arg: Value) -> Source {
        let info = inst.opcode().expect("a machine instruction").info();
        let (ty, accepts) = (info.srcs[index], info.src_accepts[index]);
        if accepts == Accepts::Scalar {
            return self.scalar_dword(arg).into();
        }
        if accepts != Accepts::Any || inst.mods.has_extension() || self.dwords(arg) > 1 {
            return self.in_registers(arg, RegFile::Vector).into();
        }
        let is_signed = ty == OperandType::F32 && info.takes_abs(index) && !info.dot();
        let mut source = if is_signed { self.signed(arg) } else { self.dword(arg).into() };
        // Processors differ on which half of a register a narrow constant stands for.
        let is_whole =
            matches!(ty, OperandType::B32 | OperandType::F32) && inst.mods.op_sel & 3 == 0;
        source.operand = match source.operand {
            operand if operand.file().is_some() => operand,
            constant if is_whole => self.b.encodable(constant, ty),
            constant => self.b.in_register(constant, RegFile::Scalar),
        };
        source
    }

    /// Fits a scalar value and the number of a lane on the constant bus, where M0 takes no room.
    fn fit_lane_select(&mut self, inst: &mut Inst) {
        if let Literal(lane) = inst.srcs[1] {
            inst.srcs[1] = Operand::integer(lane % self.cx.target.wave_size());
        }
        inst.srcs[0] = self.b.without_literal(inst.srcs[0]);
        if !self.b.fits_one(&inst.srcs[..2]) {
            self.set_m0(inst.srcs[1]);
            inst.srcs[1] = Operand::physical(Reg::M0, 1);
        }
    }
}
