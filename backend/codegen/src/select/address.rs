//! Address modes: how a pointer becomes the operands and the offset of a memory instruction.

use super::builder::Key;
use super::{Result, Selector};
use crate::classify::Class;
use crate::edit::KnownAlignment;
use crate::mir::Operand::{self, Literal};
use crate::mir::{self, Inst, RegFile, Virtual};
use std::ops::RangeInclusive;
use wavec_ir::{Body, Error, Flags, Op, SymbolId, TargetOp, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{Feature, OperandType, Reg, Unit};

/// A memory instruction's operands, but for its data.
#[derive(Clone, Copy, Default)]
pub(super) struct Address {
    pub vector: Operand,
    pub scalar: Operand,
    /// A scalar load's, or a buffer access's, offset in an SGPR.
    pub scalar_offset: Operand,
    pub offset: i32,
}

impl Selector<'_> {
    /// The pointer under `pointer`'s constant offsets, and their sum. With `in_bounds`, only as far
    /// as that pointer is itself known to be a good address.
    fn strip_offset(&self, mut pointer: Value, in_bounds: bool) -> (Value, i64) {
        let mut sum = 0i64;
        for _ in 0..4 {
            let inst = &self.body[pointer];
            if inst.op != Op::PtrAdd || in_bounds && !self.stays_in_bounds(pointer) {
                break;
            }
            let [base, offset] = self.args(pointer);
            let Some(offset) = self.body.as_signed(offset) else { break };
            (pointer, sum) = (base, sum.wrapping_add(offset));
        }
        (pointer, sum)
    }

    fn stays_in_bounds(&self, sum: Value) -> bool {
        self.body[sum].flags & (Flags::INBOUNDS | Flags::NUW) != Flags::NONE
    }

    /// The offsets that an access may have when its last part starts `extent` bytes after its first.
    fn offsets(&self, opcode: Opcode, extent: i32) -> RangeInclusive<i64> {
        let range = self.cx.target.offset_range(opcode);
        let may_be_negative = opcode.info().unit == Unit::Global;
        i64::from(if may_be_negative { *range.start() } else { 0 })
            ..=i64::from(range.end() - extent)
    }

    /// A scalar base and an unsigned dword that `pointer` is the sum of.
    fn base_and_index(&self, pointer: Value) -> Option<(Value, Value)> {
        if self.body[pointer].op != Op::PtrAdd {
            return None;
        }
        let [base, offset] = self.args(pointer);
        (self.class(base) == Class::Scalar).then_some((base, self.zero_extension_of(offset)?))
    }

    /// Splits `offset` into what must be added to the base, which neighbours share, and the rest.
    pub(super) fn split(offset: i64, range: &RangeInclusive<i64>) -> (i64, i32) {
        let step = (range.end() + 1) as u64;
        let rest =
            if range.contains(&offset) { offset } else { offset & ((1 << step.ilog2()) - 1) };
        (offset.wrapping_sub(rest), rest as i32)
    }

    /// `base + displacement`, 64 bits wide, in `file`.
    fn displaced(&mut self, base: Value, displacement: i64, file: RegFile) -> Operand {
        if displacement == 0 {
            return self.in_registers(base, file);
        }
        let key = Key::Displaced(base, displacement, file);
        self.b.recall(key).unwrap_or_else(|| {
            let constant = [displacement as u32, (displacement >> 32) as u32].map(Literal);
            let halves = self.halves(base);
            let sum = self.add_wide(file, halves, constant, false);
            self.b.remember(key, sum)
        })
    }

    /// The dword `base + displacement`, which neighbours share.
    pub(super) fn displaced_dword(&mut self, base: Value, displacement: i64) -> Operand {
        let (dword, key) = (self.dword(base), Key::Displaced(base, displacement, RegFile::Vector));
        match dword {
            _ if displacement == 0 => dword,
            Literal(bits) => Literal(bits.wrapping_add(displacement as u32)),
            _ => self.b.recall(key).unwrap_or_else(|| {
                let sum = self.add(Literal(displacement as u32), dword);
                self.b.remember(key, sum)
            }),
        }
    }

    pub(super) fn scalar_address(&mut self, pointer: Value, extent: i32) -> Address {
        let (base, offset) = match self.strip_offset(pointer, false) {
            // The offset field may count in dwords.
            (base, offset) if offset % 4 == 0 => (base, offset),
            _ => (pointer, 0),
        };
        let (displacement, offset) = Self::split(offset, &self.offsets(s_load_dword, extent));
        let takes_register =
            offset == 0 && extent == 0 || self.cx.target.has(Feature::SmemOffsetWithRegister);
        // The hardware drops the low two bits of each term, not of the sum.
        if let (Some((base, index)), 0, true) =
            (self.base_and_index(base), displacement, takes_register)
            && self.alignment.get_or_init(|| KnownAlignment::new(self.body, |_| 0)).log2(index) >= 2
        {
            let [scalar, scalar_offset] =
                [base, index].map(|it| self.in_registers(it, RegFile::Scalar));
            return Address { scalar, scalar_offset, offset, ..<_>::default() };
        }
        let known = self.widened_parameter(base).filter(|_| displacement == 0);
        let scalar = known.unwrap_or_else(|| self.displaced(base, displacement, RegFile::Scalar));
        Address { scalar, offset, ..<_>::default() }
    }

    /// The pair that holds `pointer` throughout the function, if that is a 32-bit parameter under a constant.
    fn widened_parameter(&mut self, pointer: Value) -> Option<Operand> {
        let body = self.body;
        let uncast =
            |value| if matches!(body[value].op, Op::Bitcast) { body.arg(value, 0) } else { value };
        let pair = uncast(pointer);
        let (Op::Target(TargetOp::Pack), &[low, high]) = (body[pair].op, body.args(pair)) else {
            return None;
        };
        let (Op::Param(_), Op::Const(_)) = (body[uncast(low)].op, body[high].op) else {
            return None;
        };
        let parts = self.halves(pair);
        self.b.joined_at_start(parts)
    }

    /// The address `further` bytes after `pointer`, for the unit that serves global memory.
    pub(super) fn global_address(&mut self, pointer: Value, further: i64) -> Address {
        let (base, offset) = self.strip_offset(pointer, false);
        let offset = offset.wrapping_add(further);
        match self.serving(Unit::Global) {
            Unit::Global => self.global_segment_address(base, offset),
            Unit::Buffer => self.global_buffer_address(base, offset),
            _ => {
                let (base, offset) = if further == 0 { (pointer, 0) } else { (base, offset) };
                Address { vector: self.displaced(base, offset, RegFile::Vector), ..<_>::default() }
            }
        }
    }

    /// The descriptor has the part of the address that is in SGPRs, and a VGPR pair any other.
    fn global_buffer_address(&mut self, base: Value, offset: i64) -> Address {
        let (displacement, offset) = Self::split(offset, &self.offsets(buffer_load_dword, 0));
        let is_scalar = |value| self.class(value) == Class::Scalar;
        let (scalar, vector) = match self.body.args(base) {
            _ if is_scalar(base) => (Some(base), None),
            &[start, index] if self.body[base].op == Op::PtrAdd && is_scalar(start) => {
                (Some(start), Some(index))
            }
            _ => (None, Some(base)),
        };
        // The offset in an SGPR is unsigned.
        let (ahead, displacement) = match i32::try_from(displacement) {
            Ok(ahead @ 0..) => (ahead as u32, 0),
            _ => (0, displacement),
        };
        let start = match (scalar, vector) {
            (Some(scalar), None) if displacement != 0 => {
                let sum = self.displaced(scalar, displacement, RegFile::Scalar);
                [sum.slice(0, 1), sum.slice(1, 1)]
            }
            (Some(scalar), _) => self.halves(scalar),
            (None, _) => [Literal(0); 2],
        };
        Address {
            vector: vector
                .map_or(Operand::None, |it| self.displaced(it, displacement, RegFile::Vector)),
            scalar: self.b.descriptor(start),
            scalar_offset: self.b.without_literal(Literal(ahead)),
            offset,
        }
    }

    pub(super) fn global_segment_address(&mut self, base: Value, offset: i64) -> Address {
        let (displacement, offset) = Self::split(offset, &self.offsets(global_load_dword, 0));
        let (scalar, vector) = if let Some((base, index)) = self.base_and_index(base) {
            let scalar = self.displaced(base, displacement, RegFile::Scalar);
            (scalar, self.in_registers(index, RegFile::Vector))
        } else if self.class(base) == Class::Scalar {
            let scalar = self.displaced(base, displacement, RegFile::Scalar);
            (scalar, self.b.in_register(Literal(0), RegFile::Vector))
        } else {
            (Operand::None, self.displaced(base, displacement, RegFile::Vector))
        };
        Address { vector, scalar, offset, ..<_>::default() }
    }

    /// The hardware picks the segment before it adds the offset.
    pub(super) fn flat_address(&mut self, pointer: Value) -> Address {
        let (mut base, mut offset) = self.strip_offset(pointer, true);
        if !self.offsets(flat_load_dword, 0).contains(&offset)
            || self.cx.target.has(Feature::FlatSegmentOffsetBug)
        {
            (base, offset) = (pointer, 0);
        }
        let vector = self.in_registers(base, RegFile::Vector);
        Address { vector, offset: offset as i32, ..<_>::default() }
    }

    /// `range` is that of the offset, in bytes, which must be a multiple of `unit`.
    pub(super) fn local_address(
        &mut self,
        pointer: Value,
        range: RangeInclusive<i64>,
        unit: i64,
    ) -> Address {
        let in_bounds = self.cx.target.has(Feature::LdsOffsetNeedsPositiveBase);
        let (base, offset) = self.strip_offset(pointer, in_bounds);
        let constant = if let Literal(bits) = self.dword(base) { i64::from(bits) } else { 0 };
        let (base, offset) = match offset + constant {
            whole @ 0..=0x7fff_ffff if whole % unit == 0 => {
                let (displacement, offset) = Self::split(whole, &range);
                (self.displaced_dword(base, displacement - constant), offset)
            }
            _ => (self.dword(pointer), 0),
        };
        let vector = self.b.in_register(base, RegFile::Vector);
        Address { vector, offset, ..<_>::default() }
    }

    /// The spare bytes that an alloca needs because it wants more alignment than its frame has.
    fn slack(&self, align_log2: u8) -> u64 {
        let plan = self.cx.plan;
        let given = if plan.is_entry { u64::MAX } else { plan.convention.stack_alignment.into() };
        (1u64 << align_log2).saturating_sub(given)
    }

    fn alloca_offset(&self, alloca: Value) -> Option<u32> {
        Some(self.allocas[self.allocas.binary_search_by_key(&alloca, |pair| pair.0).ok()?].1)
    }

    /// Where a pointer to the stack points: a register, unless from address 0, and an offset.
    fn frame_place(&self, pointer: Value) -> Option<(Option<Reg>, u32)> {
        let base = self.b.function.frame.base;
        match self.body[pointer].op {
            Op::Alloca { align_log2, .. } if self.slack(align_log2) == 0 => {
                Some((base, self.alloca_offset(pointer)?))
            }
            Op::Target(TargetOp::IncomingStack) => Some((base, 0)),
            Op::Target(TargetOp::OutgoingStack) => {
                Some((Some(self.cx.plan.convention.stack_pointer), 0))
            }
            Op::Const(address) => Some((None, address as u32)),
            _ => None,
        }
    }

    pub(super) fn private_address(&mut self, pointer: Value) -> Address {
        let physical =
            |reg: Option<Reg>| reg.map_or(Operand::None, |reg| Operand::Physical { reg, len: 1 });
        let descriptor = self.cx.plan.scratch.descriptor;
        let range = self.offsets(descriptor.map_or(scratch_load_dword, |_| buffer_load_dword), 0);
        // A buffer access wraps around as a pointer does, unless its range is checked. A scratch
        // instruction takes each part of its address as unsigned.
        let is_buffer = descriptor.is_some();
        let wraps = is_buffer && !self.cx.target.has(Feature::PrivateRangeChecked);
        let (base, offset) = self.strip_offset(pointer, false);
        let (frame, index, offset) = match self.frame_place(base) {
            Some((frame, at)) => (frame, None, offset + i64::from(at)),
            None => {
                let (base, offset) = self.strip_offset(pointer, !wraps);
                let indexed =
                    self.body[base].op == Op::PtrAdd && (wraps || self.stays_in_bounds(base));
                match indexed.then(|| self.frame_place(self.body.arg(base, 0))).flatten() {
                    Some((frame, at)) if is_buffer || frame.is_none() => {
                        (frame, Some(self.body.arg(base, 1)), offset + i64::from(at))
                    }
                    _ => (None, Some(base), offset),
                }
            }
        };
        let addressless = is_buffer || self.cx.target.has(Feature::ScratchWithoutAddress);
        let fits = range.contains(&offset) && (addressless || frame.is_some() || index.is_some());
        let (frame, index, offset) =
            if fits { (frame, index, offset as i32) } else { (None, Some(pointer), 0) };
        let index = index.map_or(Operand::None, |index| self.dword(index));
        let mut address = Address { offset, ..<_>::default() };
        if let Some(reg) = descriptor {
            address.scalar = Operand::Physical { reg, len: 4 };
            address.scalar_offset = self.b.encodable(physical(frame), OperandType::B32);
        } else {
            address.scalar = physical(frame);
        }
        match index {
            Operand::None if fits => {}
            _ if is_buffer || index.is_vector() => {
                address.vector = self.b.in_register(index, RegFile::Vector)
            }
            _ => address.scalar = self.b.in_register(index, RegFile::Scalar),
        }
        address
    }

    /// Gives each alloca its place.
    pub(super) fn lay_out_frame(&mut self) -> Result {
        let (plan, target) = (self.cx.plan, self.cx.target);
        let limit = u64::from(target.limits().scratch_bytes_per_wave / target.wave_size());
        let mut size = u64::from(plan.stack_arguments);
        for &value in &self.body.blocks[Body::ENTRY].insts {
            let Op::Alloca { size: each, align_log2, .. } = self.body[value].op else { continue };
            let fault = |cause: String| Error::at(self.body[value].line, cause);
            let count = self
                .body
                .args(value)
                .first()
                .map_or(Some(1), |&count| self.body.as_constant(count));
            let count =
                count.ok_or_else(|| fault("an alloca of variable size is not supported".into()))?;
            let slack = self.slack(align_log2);
            size = size.next_multiple_of((1 << align_log2) - slack) + slack;
            self.allocas.push((value, size as u32));
            size = size.saturating_add(count.saturating_mul(each.into()));
            if size > limit {
                return Err(fault(format!(
                    "the stack needs {size} bytes a lane, but the limit is {limit}"
                )));
            }
        }
        self.allocas.sort_unstable();
        let frame = &mut self.b.function.frame;
        frame.size = size as u32;
        let convention = plan.convention;
        let base =
            if frame.has_calls { convention.frame_pointer } else { convention.stack_pointer };
        frame.base = (!plan.is_entry).then_some(base);
        Ok(())
    }

    /// The pointer to a place on the stack, as a value.
    pub(super) fn frame_pointer(&mut self, value: Value) -> Result {
        let mut alignment = None;
        let (base, offset) =
            match (self.frame_place(value), self.body[value].op, self.alloca_offset(value)) {
                (Some(place), ..) => place,
                (_, Op::Alloca { align_log2, .. }, Some(offset)) => {
                    alignment = Some(Literal(u32::MAX << align_log2));
                    (self.b.function.frame.base, offset)
                }
                _ => {
                    let cause = "an alloca outside the entry block is not supported";
                    return Err(Error::at(self.body[value].line, cause));
                }
            };
        let Some(reg) = base else {
            self.define(value, Literal(offset));
            return Ok(());
        };
        let mut pointer = Operand::Physical { reg, len: 1 };
        if self.cx.plan.scratch.descriptor.is_some() {
            pointer =
                self.b.salu(s_lshr_b32, &[pointer, Literal(self.cx.target.wave_size().ilog2())]);
        }
        if offset != 0 || pointer.as_virtual().is_none() {
            pointer = self.b.salu(s_add_i32, &[pointer, Literal(offset)]);
        }
        if let Some(mask) = alignment {
            pointer = self.b.salu(s_and_b32, &[pointer, mask]);
        }
        self.define(value, pointer);
        Ok(())
    }

    /// A symbol's address, plus `offset`. One that the loader may bind elsewhere is looked up.
    pub(super) fn symbol_address(&mut self, id: SymbolId, offset: i32) -> Virtual {
        let key = Key::Symbol(id, offset);
        let known = self.b.recall(key);
        let address = known.unwrap_or_else(|| {
            let mut address = self.b.new_register(RegFile::Scalar, 2);
            let is_absolute = self.cx.plans.abi.os.absolute_addresses;
            if !is_absolute && crate::emit::is_reached_directly(self.cx.module.symbol(id)) {
                self.b.push(Inst::new(mir::Op::Address(id), &[address], &[]));
                self.b.last().mods.offset = offset;
            } else {
                if is_absolute {
                    self.b.push(Inst::new(mir::Op::Absolute(id), &[address], &[]));
                } else {
                    let entry = self.b.new_register(RegFile::Scalar, 2);
                    self.b.push(Inst::new(mir::Op::TableEntry(id), &[entry], &[]));
                    self.b.push(Inst::machine(s_load_dwordx2, &[address], &[entry]));
                    self.b.last().memory = mir::Memory::Invariant;
                }
                if offset != 0 {
                    let halves = [address.slice(0, 1), address.slice(1, 1)];
                    let offset = [Literal(offset as u32), Literal((offset >> 31) as u32)];
                    address = self.add_wide(RegFile::Scalar, halves, offset, false);
                }
            }
            self.b.remember(key, address)
        });
        address.as_virtual().expect("an address is in a virtual register")
    }
}
