//! The parts that hold each IR value, and ways to read them.

use super::Selector;
use super::builder::{Key, Source};
use crate::classify::Class;
use crate::mir::{self, Inst, Operand, RegFile};
use smallvec::SmallVec;
use wavec_ir::{Op, Space, SymbolId, TargetOp, Type, Value};

pub(super) type Parts = SmallVec<[Operand; 4]>;

impl Selector<'_> {
    #[inline]
    pub(super) fn class(&self, value: Value) -> Class {
        self.classes.values[value]
    }

    /// The file in which a new register for `value` belongs.
    #[inline]
    pub(super) fn file(&self, value: Value) -> RegFile {
        if self.class(value) == Class::Scalar { RegFile::Scalar } else { RegFile::Vector }
    }

    #[inline]
    pub(super) fn dwords(&self, value: Value) -> u8 {
        self.body[value].ty.bits().div_ceil(32) as u8
    }

    #[inline]
    pub(super) fn args<const N: usize>(&self, value: Value) -> [Value; N] {
        self.body.args(value).try_into().expect("an operation has its number of arguments")
    }

    /// A new register of the file and size that `value` needs.
    pub(super) fn new_register(&mut self, value: Value) -> Operand {
        match self.body[value].ty {
            Type::I1 => self.b.new_mask(),
            _ => self.b.new_register(self.file(value), self.dwords(value)),
        }
    }

    /// Lets one register, or a constant dword, hold all of `value`.
    #[inline]
    pub(super) fn define(&mut self, value: Value, whole: Operand) {
        self.slots[value].first_part = self.parts.len() as u32;
        match whole {
            Operand::Virtual(register) if register.len > 1 && self.body[value].ty != Type::I1 => {
                self.parts.extend((0..register.len).map(|at| Operand::from(register.slice(at, 1))));
            }
            _ => self.parts.push(whole),
        }
    }

    pub(super) fn define_parts(&mut self, value: Value, parts: &[Operand]) {
        self.slots[value].first_part = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
    }

    /// Lets `value` be its argument's parts from `first` on.
    pub(super) fn alias(&mut self, value: Value, first: u32) {
        let arg = self.body.arg(value, 0);
        match self.slots[arg].first_part {
            u32::MAX => {
                let parts = self.all_parts(arg);
                self.define_parts(value, &parts[first as usize..]);
            }
            start => self.slots[value].first_part = start + first,
        }
    }

    /// Undefined parts must read the same at each use from here on.
    pub(super) fn freeze(&mut self, value: Value) {
        let arg = self.body.arg(value, 0);
        if self.body[value].ty == Type::I1 {
            let mask = self.mask(arg);
            return self.define(value, mask);
        }
        let settle = |part| if part == Operand::None { Operand::Literal(0) } else { part };
        let parts: Parts = self.all_parts(arg).into_iter().map(settle).collect();
        self.define_parts(value, &parts);
    }

    pub(super) fn pack(&mut self, value: Value) {
        let parts: Parts = self.body.args(value).iter().map(|&arg| self.dword(arg)).collect();
        self.define_parts(value, &parts);
    }

    /// One dword of `value`: a register, a `Literal` whatever its bits, or `None` if undefined.
    #[inline]
    pub(super) fn part(&mut self, value: Value, index: u8) -> Operand {
        match self.slots[value].first_part {
            u32::MAX => self.constant_part(value, index),
            first => self.parts[first as usize + usize::from(index)],
        }
    }

    fn constant_part(&mut self, value: Value, index: u8) -> Operand {
        match self.body[value].op {
            Op::Const(bits) => {
                Operand::Literal(bits.checked_shr(32 * u32::from(index)).unwrap_or(0) as u32)
            }
            Op::ConstList => self.constant_part(self.body.arg(value, index.into()), 0),
            Op::Global(id) if self.body[value].ty.space() == Some(Space::LOCAL) => {
                self.lds_address(SymbolId::Global(id))
            }
            Op::Global(id) => self.symbol_address(SymbolId::Global(id), 0).slice(index, 1).into(),
            Op::Function(id) => {
                self.symbol_address(SymbolId::Function(id), 0).slice(index, 1).into()
            }
            Op::Undef => Operand::None,
            op => unreachable!("{op:?} is read before it is selected"),
        }
    }

    /// The address of a variable that the loader places.
    fn lds_address(&mut self, id: SymbolId) -> Operand {
        self.b.recall(Key::Symbol(id, 0)).unwrap_or_else(|| {
            let address = self.b.new_register(RegFile::Scalar, 1);
            self.b.push(Inst::new(mir::Op::Absolute(id), &[address], &[]));
            self.b.remember(Key::Symbol(id, 0), address)
        })
    }

    #[inline]
    pub(super) fn dword(&mut self, value: Value) -> Operand {
        self.part(value, 0)
    }

    #[inline]
    pub(super) fn halves(&mut self, value: Value) -> [Operand; 2] {
        [self.part(value, 0), self.part(value, 1)]
    }

    pub(super) fn all_parts(&mut self, value: Value) -> Parts {
        (0..self.dwords(value)).map(|index| self.part(value, index)).collect()
    }

    /// `value` in consecutive registers of `file`.
    pub(super) fn in_registers(&mut self, value: Value, file: RegFile) -> Operand {
        let parts = self.all_parts(value);
        if let [part] = parts[..] {
            return self.b.in_register(part, file);
        }
        if let Some(whole) = self.b.as_whole(&parts).filter(|whole| whole.file() == Some(file)) {
            return whole;
        }
        if parts.len() <= 4 && !parts.iter().any(|part| part.is_vector()) {
            return self.b.shared(&parts, file);
        }
        let key = Key::Joined(value, file);
        self.b.recall(key).unwrap_or_else(|| {
            let whole = self.b.join(&parts, file);
            self.b.remember(key, whole)
        })
    }

    /// `value` as one operand of an arithmetic instruction, wherever it is cheapest.
    #[inline]
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if self.dwords(value) == 1 {
            return self.dword(value);
        }
        let parts = self.halves(value);
        self.b.pair(parts).unwrap_or_else(|| {
            let vector = parts.iter().any(|part| part.is_vector());
            self.in_registers(value, if vector { RegFile::Vector } else { RegFile::Scalar })
        })
    }

    /// `value` as a float operand, with its changes of sign as modifiers.
    pub(super) fn signed(&mut self, value: Value) -> Source {
        let (value, neg, abs) = self.strip_sign(value);
        Source { operand: self.operand(value), neg, abs }
    }

    /// The value under `FNeg` and `FAbs`, whether it is negated, and whether it is first made
    /// positive.
    pub(super) fn strip_sign(&self, mut value: Value) -> (Value, bool, bool) {
        let (mut neg, mut abs) = (false, false);
        for _ in 0..3 {
            match self.body[value].op {
                Op::FNeg => neg ^= !abs,
                Op::FAbs => abs = true,
                _ => break,
            }
            value = self.body.arg(value, 0);
        }
        (value, neg, abs)
    }

    /// Whether the instruction being selected may take over the work of `value` at no extra cost:
    /// nothing else needs it, and it runs as often.
    #[inline]
    pub(super) fn absorbs(&self, value: Value) -> bool {
        let slot = &self.slots[value];
        slot.uses == 1 && slot.block == self.block
    }

    /// The arguments of `value`, if it is an `op` on the user's own unit that can be absorbed.
    #[inline]
    pub(super) fn absorbed(&self, value: Value, op: Op, user: Value) -> Option<[Value; 2]> {
        (self.body[value].op == op && self.absorbs(value) && self.file(value) == self.file(user))
            .then(|| self.args(value))
    }

    /// `x`, if `value` is `x` with all bits flipped.
    pub(super) fn complement_of(&self, value: Value) -> Option<Value> {
        let flips = self.body[value].op == Op::Xor
            && self.body.as_signed(self.body.arg(value, 1)) == Some(-1);
        flips.then(|| self.body.arg(value, 0))
    }

    /// `x`, if `value` is the dword `x` with zeros above it.
    pub(super) fn zero_extension_of(&self, value: Value) -> Option<Value> {
        let extends = self.body[value].op == Op::Target(TargetOp::Pack)
            && self.body.as_constant(self.body.arg(value, 1)) == Some(0);
        extends.then(|| self.body.arg(value, 0))
    }

    /// Copies `value` to the register `to`, of its size.
    pub(super) fn copy_into(&mut self, to: Operand, value: Value) {
        if self.body[value].ty == Type::I1 {
            let mask = self.mask(value);
            return self.b.push(Inst::copy(to, mask));
        }
        let parts = self.all_parts(value);
        self.b.copy_parts(to, &parts);
    }
}
