//! Loads and stores.

use super::address::Address;
use super::{Result, Selector};
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::{Inst, Memory, RegFile};
use wavec_ir::{Access, Error, Flags, Op, Space, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{Feature, Unit};

/// A kind of access, as the rows of the tables below list them.
#[derive(Clone, Copy)]
enum Width {
    Byte,
    Short,
    /// For a load, sign-extended; for a store, from the high half of the dword.
    OtherByte,
    OtherShort,
    Dwords(u8),
}

/// Columns: global, flat, scratch, buffer and LDS.
const LOADS: [[Opcode; 5]; 8] = [
    [global_load_ubyte, flat_load_ubyte, scratch_load_ubyte, buffer_load_ubyte, ds_read_u8],
    [global_load_ushort, flat_load_ushort, scratch_load_ushort, buffer_load_ushort, ds_read_u16],
    [global_load_sbyte, flat_load_sbyte, scratch_load_sbyte, buffer_load_sbyte, ds_read_i8],
    [global_load_sshort, flat_load_sshort, scratch_load_sshort, buffer_load_sshort, ds_read_i16],
    [global_load_dword, flat_load_dword, scratch_load_dword, buffer_load_dword, ds_read_b32],
    [
        global_load_dwordx2,
        flat_load_dwordx2,
        scratch_load_dwordx2,
        buffer_load_dwordx2,
        ds_read_b64,
    ],
    [
        global_load_dwordx3,
        flat_load_dwordx3,
        scratch_load_dwordx3,
        buffer_load_dwordx3,
        ds_read_b96,
    ],
    [
        global_load_dwordx4,
        flat_load_dwordx4,
        scratch_load_dwordx4,
        buffer_load_dwordx4,
        ds_read_b128,
    ],
];

const STORES: [[Opcode; 5]; 8] = [
    [global_store_byte, flat_store_byte, scratch_store_byte, buffer_store_byte, ds_write_b8],
    [global_store_short, flat_store_short, scratch_store_short, buffer_store_short, ds_write_b16],
    [
        global_store_byte_d16_hi,
        flat_store_byte_d16_hi,
        scratch_store_byte_d16_hi,
        buffer_store_byte_d16_hi,
        ds_write_b8_d16_hi,
    ],
    [
        global_store_short_d16_hi,
        flat_store_short_d16_hi,
        scratch_store_short_d16_hi,
        buffer_store_short_d16_hi,
        ds_write_b16_d16_hi,
    ],
    [global_store_dword, flat_store_dword, scratch_store_dword, buffer_store_dword, ds_write_b32],
    [
        global_store_dwordx2,
        flat_store_dwordx2,
        scratch_store_dwordx2,
        buffer_store_dwordx2,
        ds_write_b64,
    ],
    [
        global_store_dwordx3,
        flat_store_dwordx3,
        scratch_store_dwordx3,
        buffer_store_dwordx3,
        ds_write_b96,
    ],
    [
        global_store_dwordx4,
        flat_store_dwordx4,
        scratch_store_dwordx4,
        buffer_store_dwordx4,
        ds_write_b128,
    ],
];

/// The most dwords of one vector access.
const WIDEST: u8 = 4;

impl Width {
    fn of(bits: u32, other: bool) -> Self {
        match (bits, other) {
            (8, false) => Self::Byte,
            (8, true) => Self::OtherByte,
            (16, false) => Self::Short,
            (16, true) => Self::OtherShort,
            _ => Self::Dwords((bits / 32) as u8),
        }
    }

    fn opcode(self, table: &[[Opcode; 5]; 8], unit: Unit) -> Opcode {
        let row = match self {
            Self::Byte => 0,
            Self::Short => 1,
            Self::OtherByte => 2,
            Self::OtherShort => 3,
            Self::Dwords(count) => 3 + usize::from(count),
        };
        table[row][match unit {
            Unit::Global => 0,
            Unit::Flat => 1,
            Unit::Scratch => 2,
            Unit::Buffer => 3,
            _ => 4,
        }]
    }
}

impl Selector<'_> {
    /// The unit whose instructions do the work of `unit`'s.
    pub(super) fn serving(&self, unit: Unit) -> Unit {
        let target = self.cx.target;
        match unit {
            Unit::Global if target.supports(global_load_dword) => unit,
            Unit::Global if target.has(Feature::FlatAddressSpace) => Unit::Flat,
            Unit::Global => Unit::Buffer,
            _ => unit,
        }
    }

    /// The unit that the access `value` belongs to. Another may be [`Self::serving`] for it.
    pub(super) fn unit(&mut self, value: Value) -> Result<Unit> {
        let space = self.body[self.body.arg(value, 0)].ty.space().expect("an access has a pointer");
        Ok(match space {
            Space::GLOBAL | Space::CONSTANT => Unit::Global,
            Space::LOCAL => Unit::Lds,
            Space::PRIVATE if self.cx.plan.scratch.descriptor.is_some() => Unit::Buffer,
            Space::PRIVATE => Unit::Scratch,
            Space::FLAT if !self.cx.target.has(Feature::FlatAddressSpace) => {
                let cause =
                    "this processor has no flat addresses: the pointer needs an address space";
                return Err(Error::at(self.body[value].line, cause));
            }
            Space::FLAT => {
                self.b.function.frame.flat_access |=
                    !self.body[value].flags.has(Flags::NOT_PRIVATE);
                Unit::Flat
            }
            Space(number) => {
                let cause = format!("an access to address space {number} is not supported");
                return Err(Error::at(self.body[value].line, cause));
            }
        })
    }

    pub(super) fn address(&mut self, unit: Unit, pointer: Value) -> Address {
        match unit {
            Unit::Global => self.global_address(pointer, 0),
            Unit::Flat => self.flat_address(pointer),
            Unit::Lds => {
                let last = *self.cx.target.offset_range(ds_read_b32).end();
                self.local_address(pointer, 0..=last.into(), 1)
            }
            _ => self.private_address(pointer),
        }
    }

    /// Appends a vector memory instruction for the access `value`.
    pub(super) fn access(
        &mut self,
        value: Value,
        opcode: Opcode,
        result: Operand,
        at: Address,
        data: [Operand; 2],
    ) {
        let unit = opcode.info().unit;
        let srcs = match unit {
            Unit::Lds => [at.vector, data[0], data[1], Operand::None],
            _ => [at.vector, at.scalar, data[0], at.scalar_offset],
        };
        let mut inst = Inst::machine(opcode, &[result], &srcs);
        inst.mods.offset = at.offset;
        for (flag, dwords) in [(wavec_target::Flags::OFFEN, 1), (wavec_target::Flags::ADDR64, 2)] {
            inst.mods.flags.set(flag, unit == Unit::Buffer && at.vector.dword_count() == dwords);
        }
        let space = self.body[self.body.arg(value, 0)].ty.space();
        inst.is_global = unit == Unit::Flat && space != Some(Space::FLAT);
        inst.memory = match self.body[value].op {
            Op::Load(access) | Op::Store(access) if access.is_simple() => match space {
                Some(Space::PRIVATE) => Memory::Private,
                Some(Space::CONSTANT) => Memory::Invariant,
                _ if self.body[value].flags.has(Flags::INVARIANT) => Memory::Invariant,
                _ => Memory::Plain,
            },
            _ => Memory::Ordered,
        };
        self.b.push(inst);
    }

    /// The address of an LDS access of two or four dwords that must go in halves: it is aligned only to
    /// that, or no instruction moves it whole.
    fn paired_address(&mut self, value: Value, access: Access, dwords: u8) -> Option<Address> {
        let half = 2 * i64::from(dwords);
        let is_too_wide = dwords == 4 && !self.cx.target.supports(ds_read_b128);
        if !(is_too_wide || matches!(dwords, 2 | 4) && access.align() == half as u64) {
            return None;
        }
        let last = i64::from(*self.cx.target.offset_range(ds_read2_b32).end()) - 1;
        let address = self.local_address(self.body.arg(value, 0), 0..=last * half, half);
        Some(Address { offset: address.offset / half as i32, ..address })
    }

    /// Whether a narrow load leaves its result sign-extended or zero-extended, if it does either.
    pub(super) fn loaded_extended(&self, value: Value) -> Option<bool> {
        let extends =
            matches!(self.body[value].op, Op::Load(_)) && self.class(value) != Class::Scalar;
        extends.then_some(!self.slots[value].plain_use)
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Result {
        let result = self.new_register(value);
        self.define(value, result);
        if self.class(value) == Class::Scalar {
            self.scalar_load(value, result);
            return Ok(());
        }
        let (unit, dwords) = (self.unit(value)?, self.dwords(value));
        self.before_access(value, access, unit);
        let none = [Operand::None; 2];
        if unit == Unit::Lds
            && let Some(address) = self.paired_address(value, access, dwords)
        {
            self.access(
                value,
                if dwords == 2 { ds_read2_b32 } else { ds_read2_b64 },
                result,
                address,
                none,
            );
            self.b.last().mods.offset1 = address.offset as u8 + 1;
        } else {
            let lacks_form = dwords == 3 && !self.cx.target.has(Feature::ThreeDwordAccess);
            let (pointer, step) = (self.body.arg(value, 0), if lacks_form { 2 } else { WIDEST });
            for first in (0..dwords).step_by(step.into()) {
                let bits =
                    (self.body[value].ty.bits() - 32 * u32::from(first)).min(32 * u32::from(step));
                let width = Width::of(bits, !self.slots[value].plain_use);
                let opcode = width.opcode(&LOADS, self.serving(unit));
                let part = result.slice(first, bits.div_ceil(32) as u8);
                // Only a load that the scalar unit might have made comes in several pieces.
                let address = match first {
                    0 => self.address(unit, pointer),
                    _ => self.global_address(pointer, 4 * i64::from(first)),
                };
                self.access(value, opcode, part, address, none);
                self.set_cache_bits(access, unit, |rule| rule.load);
                self.set_reuse_hint(value, access, unit, |rule| rule.load);
            }
        }
        self.after_access(value, access, unit);
        Ok(())
    }

    fn scalar_load(&mut self, value: Value, result: Operand) {
        let dwords = result.dword_count();
        let last_piece = dwords & (dwords - 1);
        let address = self.scalar_address(self.body.arg(value, 0), 4 * i32::from(last_piece));
        let mut first = 0;
        while first < dwords {
            let log2 = (dwords - first).ilog2();
            let opcodes =
                [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16];
            let (part, srcs) =
                (result.slice(first, 1 << log2), [address.scalar, address.scalar_offset]);
            let mut inst = Inst::machine(opcodes[log2 as usize], &[part], &srcs);
            inst.mods.offset = address.offset + 4 * i32::from(first);
            inst.memory = Memory::Invariant;
            self.b.push(inst);
            first += 1 << log2;
        }
    }

    pub(super) fn store(&mut self, value: Value, access: Access) -> Result {
        let [pointer, stored] = self.args(value);
        let (unit, dwords) = (self.unit(value)?, self.dwords(stored));
        if unit == Unit::Lds
            && let Some(address) = self.paired_address(value, access, dwords)
        {
            let parts = self.all_parts(stored);
            let (low, high) = parts.split_at(parts.len() / 2);
            let data = [low, high].map(|half| self.b.gather(half, RegFile::Vector));
            self.before_access(value, access, unit);
            self.access(
                value,
                if dwords == 2 { ds_write2_b32 } else { ds_write2_b64 },
                Operand::None,
                address,
                data,
            );
            self.b.last().mods.offset1 = address.offset as u8 + 1;
        } else {
            let bits = self.body[stored].ty.bits();
            let high =
                self.high_half_of(stored).filter(|_| self.cx.target.supports(ds_write_b16_d16_hi));
            let address = self.address(unit, pointer);
            let data = self.in_registers(high.unwrap_or(stored), RegFile::Vector);
            self.before_access(value, access, unit);
            let opcode = Width::of(bits, high.is_some()).opcode(&STORES, self.serving(unit));
            self.access(value, opcode, Operand::None, address, [data, Operand::None]);
            self.set_cache_bits(access, unit, |rule| rule.store);
            self.set_reuse_hint(value, access, unit, |rule| rule.store);
        }
        self.after_access(value, access, unit);
        Ok(())
    }

    /// The dword whose upper half the narrow `value` starts at.
    fn high_half_of(&mut self, value: Value) -> Option<Value> {
        let shifted = (self.body[value].op == Op::Trunc).then(|| self.body.arg(value, 0))?;
        if !matches!(self.body[shifted].op, Op::LShr | Op::AShr) {
            return None;
        }
        let [source, amount] = self.args(shifted);
        (self.dword(amount) == Literal(16)).then_some(source)
    }
}
