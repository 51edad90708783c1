//! Accesses through a buffer descriptor, and exports.

use super::Selector;
use super::values::Parts;
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::{Inst, Memory, RegFile};
use wavec_ir::{Access, BufferAccess, Export, Op, Type, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{Flags, Unit};

/// The cache bits, in the order of an intrinsic's cache policy.
const POLICY: [Flags; 3] = [Flags::GLC, Flags::SLC, Flags::DLC];

impl Selector<'_> {
    /// What is left of `offset` for a register, and what the instruction's own field can hold.
    fn buffer_offset(&mut self, offset: Value, most: i32) -> (Operand, i32) {
        let fits =
            |constant: u32| i32::try_from(constant).ok().filter(|&constant| constant <= most);
        if let Literal(constant) = self.dword(offset)
            && let Some(constant) = fits(constant)
        {
            return (Operand::None, constant);
        }
        if self.body[offset].op == Op::Add
            && let [rest, constant] = self.args(offset)
            && let Some(constant) =
                self.body.as_constant(constant).and_then(|bits| fits(bits as u32))
        {
            return (self.dword(rest), constant);
        }
        (self.dword(offset), 0)
    }

    fn set_policy(&mut self, access: BufferAccess, opcode: Opcode) {
        for (bit, flag) in POLICY.into_iter().enumerate() {
            // An atomic's first bit says whether it gives a result.
            let applies = self.cx.target.holds_flag(opcode, flag)
                && (flag == Flags::SLC || !opcode.info().atomic());
            self.b.last().mods.flags.set(flag, applies && access.cache >> bit & 1 != 0);
        }
    }

    pub(super) fn buffer(&mut self, value: Value, access: BufferAccess) {
        let opcode = Opcode::ALL[usize::from(access.opcode)];
        let info = opcode.info();
        let has_result =
            self.body[value].ty != Type::VOID && (self.slots[value].uses > 0 || !info.atomic());
        let result = if has_result { self.new_register(value) } else { Operand::None };
        self.define(value, result);
        if self.class(value) == Class::Scalar {
            return self.scalar_buffer_load(value, access, result);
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
        let (offset, immediate) = self.buffer_offset(offset, most);
        let mut address = Parts::new();
        address.extend(access.indexed.then(|| self.dword(index)));
        address.extend((offset != Operand::None).then_some(offset));
        let data: Parts = data.iter().map(|&dword| self.dword(dword)).collect();
        let [address, data] = [address, data].map(|parts| {
            if parts.is_empty() { Operand::None } else { self.b.gather(&parts, RegFile::Vector) }
        });

        let order = Access { volatile: access.volatile, ..<_>::default() };
        self.with_scalars(&[descriptor, scalar_offset], |this, scalars| {
            for piece in 0..pieces {
                let result = if pieces > 1 { result.slice(4 * piece, 4) } else { result };
                let mut inst =
                    Inst::machine(opcode, &[result], &[address, scalars[0], data, scalars[1]]);
                inst.mods.offset = immediate + 16 * i32::from(piece);
                inst.mods.offset1 = access.format;
                inst.mods.flags.set(Flags::IDXEN, access.indexed);
                inst.mods.flags.set(Flags::OFFEN, offset != Operand::None);
                inst.memory =
                    if access.volatile || info.atomic() { Memory::Ordered } else { Memory::Plain };
                this.b.push(inst);
                this.set_policy(access, opcode);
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
        self.set_policy(access, opcode);
    }

    pub(super) fn export(&mut self, value: Value, export: Export) {
        let data = self.body.args(value);
        // A compressed export has two channels in each dword.
        let per_dword = 4 / data.len();
        let srcs: [Operand; 4] = std::array::from_fn(|index| {
            match u32::from(export.channels) >> (index * per_dword) & ((1 << per_dword) - 1) {
                0 => Operand::None,
                _ => self.in_registers(data[index], RegFile::Vector),
            }
        });
        let mut inst = Inst::machine(exp, &[], &srcs);
        inst.mods.offset = export.target.into();
        inst.mods.flags.set(Flags::DONE, export.done);
        inst.mods.flags.set(Flags::COMPR, per_dword == 2);
        inst.mods
            .flags
            .set(Flags::VM, export.valid_mask && self.cx.target.holds_flag(exp, Flags::VM));
        inst.memory = Memory::Ordered;
        self.b.push(inst);
    }
}
