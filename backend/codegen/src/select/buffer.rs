//! Accesses through a buffer descriptor.

use super::values::Parts;
use super::{Result, Selector};
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::{Inst, Memory, RegFile};
use smallvec::SmallVec;
use wavec_ir::{Access, BufferAccess, Error, Op, Type, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{Feature, Flags, Reg, Unit};

impl Selector<'_> {
    /// What is left of `offset` for a register, and what the instruction's own field can hold.
    fn buffer_offset(&mut self, offset: Value, most: i32) -> (Operand, i32) {
        let range = 0..=i64::from(most);
        if let Literal(constant @ ..0x8000_0000) = self.dword(offset) {
            let (rest, immediate) = Self::split(constant.into(), &range);
            return (if rest == 0 { Operand::None } else { Literal(rest as u32) }, immediate);
        }
        if self.body[offset].op == Op::Add
            && let [base, constant] = self.args(offset)
            && let Some(constant @ 0..) = self.body.as_signed(constant)
        {
            let (rest, immediate) = Self::split(constant, &range);
            return (self.displaced_dword(base, rest), immediate);
        }
        (self.dword(offset), 0)
    }

    /// `offset`, which is in an SGPR or inline, as a buffer access can name it.
    fn scalar_offset(&mut self, offset: Operand) -> Operand {
        match offset {
            _ if !self.cx.target.has(Feature::BufferOffsetInRegister)
                || offset.file().is_some() =>
            {
                offset
            }
            _ if offset == Operand::integer(0) => Operand::physical(Reg::NULL, 1),
            _ => self.b.in_register(offset, RegFile::Scalar),
        }
    }

    pub(super) fn set_policy(&mut self, cache: u8, opcode: Opcode) {
        let target = self.cx.target;
        for flag in target.cache_policy().flags(cache) {
            let asks_for_result =
                opcode.info().atomic() && [Flags::GLC, Flags::th(1)].contains(&flag);
            if target.holds_flag(opcode, flag) && !asks_for_result {
                self.b.last().mods.flags |= flag;
            }
        }
    }

    /// For the instruction that comes next. Nothing is scheduled across it.
    pub(super) fn set_m0(&mut self, scalar: Operand) {
        self.b.salu_into(s_mov_b32, Operand::physical(Reg::M0, 1), &[scalar]);
    }

    /// A global load that writes LDS. Its immediate applies there too, so it takes no part of the pointer.
    pub(super) fn load_into_lds(&mut self, value: Value, opcode: u16, cache: u8) {
        let (opcode, [pointer, lds, immediate]) =
            (Opcode::ALL[usize::from(opcode)], self.args(value));
        let at = self.global_segment_address(pointer, 0);
        let mut inst = Inst::machine(opcode, &[], &[at.vector, at.scalar]);
        inst.mods.offset =
            self.body.as_constant(immediate).expect("an immediate is constant") as i32;
        inst.mods.flags.set(Flags::LDS, true);
        inst.memory = Memory::Ordered;
        let lds = self.scalar_dword(lds);
        self.set_m0(lds);
        self.b.push(inst);
        self.set_policy(cache, opcode);
    }

    pub(super) fn buffer(&mut self, value: Value, access: BufferAccess) -> Result {
        let opcode = Opcode::ALL[usize::from(access.opcode)];
        let info = opcode.info();
        let can_drop_result = info.atomic() && !info.always_returns();
        let has_result =
            self.body[value].ty != Type::VOID && (self.slots[value].uses > 0 || !can_drop_result);
        let result = if has_result { self.new_register(value) } else { Operand::None };
        self.define(value, result);
        if self.class(value) == Class::Scalar {
            self.scalar_buffer_load(value, access, result);
            return Ok(());
        }
        let target = self.cx.target;
        if has_result && !target.atomic_can_return(opcode) {
            let cause = format!(
                "on {}, `{}` cannot give the old value",
                target.name(),
                target.mnemonic(opcode)
            );
            return Err(Error::at(self.body[value].line, cause));
        }
        let (&[descriptor, index, offset, scalar_offset], data) =
            self.body.args(value).split_first_chunk().expect("a buffer access has its place");

        // A scalar load whose place differs by lane is made of vector loads.
        let dwords = result.dword_count();
        let pieces = if info.unit == Unit::Smem { dwords.div_ceil(4) } else { 1 };
        let opcode = match (info.unit, dwords) {
            (Unit::Smem, 1) => buffer_load_dword,
            (Unit::Smem, 2) => buffer_load_dwordx2,
            (Unit::Smem, _) => buffer_load_dwordx4,
            _ => opcode,
        };
        let most = self.cx.target.offset_range(opcode).end() - 16 * i32::from(pieces - 1);
        let mut uniform = SmallVec::<[Value; 3]>::from_slice(&[descriptor, scalar_offset]);
        let mut flags = Flags::NONE;
        let ((offset, immediate), data) = match *data {
            // The immediate applies in LDS too, so it can take no part of the offset.
            [lds, immediate] if !has_result && !info.store() => {
                uniform.push(lds);
                flags |= Flags::LDS;
                let immediate = self.body.as_constant(immediate).expect("an immediate is constant");
                let offset = Some(self.dword(offset)).filter(|&offset| offset != Literal(0));
                ((offset.unwrap_or_default(), immediate as i32), &[][..])
            }
            _ => (self.buffer_offset(offset, most), data),
        };
        flags.set(Flags::TFE, !info.store() && !data.is_empty());
        flags.set(Flags::IDXEN, access.indexed);
        flags.set(Flags::OFFEN, offset != Operand::None);
        let is_ordered = access.volatile || info.atomic() || flags.has(Flags::LDS);
        let mut address = Parts::new();
        address.extend(access.indexed.then(|| self.dword(index)));
        address.extend((offset != Operand::None).then_some(offset));
        let data: Parts = data.iter().map(|&dword| self.dword(dword)).collect();
        let [address, data] = [address, data].map(|parts| {
            if parts.is_empty() { Operand::None } else { self.b.gather(&parts, RegFile::Vector) }
        });

        let order = Access { volatile: access.volatile, ..<_>::default() };
        self.with_scalars(&uniform, |this, scalars| {
            if let &[_, _, lds] = scalars {
                this.set_m0(lds);
            }
            let scalar_offset = this.scalar_offset(scalars[1]);
            for piece in 0..pieces {
                let result = if pieces > 1 { result.slice(4 * piece, 4) } else { result };
                let mut inst =
                    Inst::machine(opcode, &[result], &[address, scalars[0], data, scalar_offset]);
                inst.mods.offset = immediate + 16 * i32::from(piece);
                inst.mods.offset1 = access.format;
                inst.mods.flags = flags;
                inst.memory = match (is_ordered, access.is_constant) {
                    (true, _) => Memory::Ordered,
                    (_, true) => Memory::Invariant,
                    _ => Memory::Plain,
                };
                this.b.push(inst);
                this.set_policy(access.cache, opcode);
                if !info.atomic() {
                    this.set_cache_bits(
                        order,
                        Unit::Buffer,
                        if info.store() { |rule| rule.store } else { |rule| rule.load },
                    );
                }
            }
        });
        if access.volatile && !info.atomic() {
            self.finish_volatile(info.store());
        }
        Ok(())
    }

    fn scalar_buffer_load(&mut self, value: Value, access: BufferAccess, result: Operand) {
        let opcode = Opcode::ALL[usize::from(access.opcode)];
        let (descriptor, offset) = (self.body.arg(value, 0), self.body.arg(value, 2));
        let descriptor = self.in_registers(descriptor, RegFile::Scalar);
        let most = *self.cx.target.offset_range(opcode).end() as u32;
        let (offset, immediate) = match self.dword(offset) {
            Literal(constant) if constant <= most && constant.is_multiple_of(4) => {
                (Operand::None, constant)
            }
            offset => (self.b.in_register(offset, RegFile::Scalar), 0),
        };
        self.b.push(Inst::machine(opcode, &[result], &[descriptor, offset]));
        self.b.last().mods.offset = immediate as i32;
        self.b.last().memory = Memory::Invariant;
        self.set_policy(access.cache, opcode);
    }
}
