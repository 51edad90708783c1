//! Appends machine instructions, making their operands legal.
//!
//! Callers pass any constant as a `Literal`. Here it becomes an inline constant, stays a literal or
//! goes to a register, and SGPRs beyond what the constant bus carries go to VGPRs.

mod arithmetic;
mod reuse;

use super::mask::MaskOps;
use crate::allocate::constraints::alignment;
use crate::mir::{self, BlockData, Condition, Exit, Inst, Op, Operand, RegFile, Virtual};
pub(super) use arithmetic::Source;
pub(super) use reuse::Key;
use reuse::{Hoisting, REMEMBERED, Remembered};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavec_ir::Value;
use wavec_target::{Feature, Form, Opcode, OperandType, Reg, Target};

/// What SCC is known to tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scc {
    Unknown,
    /// The `i1` is true under the condition.
    Truth(Value, Condition),
    /// It is set if the value is not zero.
    NonZero(Value),
}

pub(super) struct Builder {
    pub target: Target,
    pub masks: &'static MaskOps,
    pub function: mir::Function,
    pub scc: Scc,
    /// An instruction that was appended though the processor lacks it.
    pub lacking: Option<Opcode>,
    pub line: crate::mir::Line,
    /// Whether a strict computation is under way. It shares no register with other code.
    pub is_strict: bool,
    insts: Vec<Inst>,
    count: u32,
    /// Advances whenever what was remembered stops being available.
    epoch: u32,
    remembered: Box<[Option<Remembered>; REMEMBERED]>,
    hoisting: Option<Hoisting>,
    /// The pairs that were made in the first block, by their halves.
    early_pairs: FxHashMap<[Operand; 2], Operand>,
}

impl Builder {
    pub fn new(target: Target, values: usize) -> Self {
        let mut function = mir::Function::default();
        function.dwords.reserve(2 * values);
        Self {
            target,
            masks: MaskOps::of(target.wave_size()),
            function,
            scc: Scc::Unknown,
            lacking: None,
            line: Default::default(),
            is_strict: false,
            insts: Vec::new(),
            count: 0,
            epoch: 0,
            remembered: Box::new([None; REMEMBERED]),
            hoisting: None,
            early_pairs: FxHashMap::default(),
        }
    }

    /// The block that is being filled.
    pub fn current_block(&self) -> mir::Block {
        self.function.blocks.len().into()
    }

    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
    }

    pub fn end_block(&mut self, exit: Exit, loop_depth: u32) -> &mut BlockData {
        self.forget();
        let insts = std::mem::take(&mut self.insts);
        let block =
            self.function.blocks.add(BlockData { insts, exit, loop_depth, ..<_>::default() });
        &mut self.function.blocks[block]
    }

    #[inline]
    pub fn new_register(&mut self, file: RegFile, len: u8) -> Operand {
        self.function.new_virtual(file, len).into()
    }

    pub fn new_mask(&mut self) -> Operand {
        self.new_register(RegFile::Scalar, self.masks.dwords)
    }

    pub fn exec(&self) -> Operand {
        Operand::Physical { reg: Reg::EXEC, len: self.masks.dwords }
    }

    #[inline]
    pub fn push(&mut self, mut inst: Inst) {
        inst.line = self.line;
        let clobbers_scc = match inst.op {
            Op::Machine(opcode) => {
                if !self.target.supports(opcode) {
                    self.lacking = Some(opcode);
                }
                opcode.info().writes_scc()
            }
            Op::Copy => false,
            _ => true,
        };
        if clobbers_scc {
            self.scc = Scc::Unknown;
        }
        self.count += 1;
        self.insts.push(Inst { is_strict: self.is_strict, ..inst });
    }

    /// The instruction just appended, for its modifiers.
    pub fn last(&mut self) -> &mut Inst {
        self.insts.last_mut().expect("an instruction was appended")
    }

    /// The instruction that wrote `register`, if that was lately.
    pub fn recent_definition(&mut self, register: Operand) -> Option<&mut Inst> {
        const SIGHT: usize = 32;
        self.insts.iter_mut().rev().take(SIGHT).find(|inst| inst.defs[0] == register)
    }

    /// Appends an instruction that has only an immediate.
    pub fn immediate(&mut self, opcode: Opcode, immediate: i32) {
        self.push(Inst::machine(opcode, &[], &[]));
        self.last().mods.offset = immediate;
    }

    #[inline]
    fn inline(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        match self.target.inline_constant(bits, ty)? {
            wavec_target::Operand::Inline(code) => Some(Operand::Inline(code)),
            _ => None,
        }
    }

    /// A dword as an instruction can name it, if it takes a literal.
    #[inline]
    pub fn encodable(&self, operand: Operand, ty: OperandType) -> Operand {
        match operand {
            // The dword that holds a 16-bit value may have anything in its other half.
            Operand::Literal(bits @ 0x1_0000..) if ty.is_16_bit() => {
                self.encodable(Operand::Literal(bits & 0xffff), ty)
            }
            Operand::Literal(bits) => self.inline(bits.into(), ty).unwrap_or(operand),
            Operand::None => self.inline(0, ty).expect("zero is an inline constant"),
            _ => operand,
        }
    }

    pub fn is_literal(&self, operand: Operand) -> bool {
        matches!(self.encodable(operand, OperandType::B32), Operand::Literal(_))
    }

    /// The one operand that `parts` already are, if any.
    #[inline]
    pub fn as_whole(&self, parts: &[Operand]) -> Option<Operand> {
        let first = parts[0].as_virtual()?;
        let whole = Virtual::new(first.first, parts.len() as u8, first.file);
        let info = self.function.dwords[first.first];
        let aligned = info.offset.is_multiple_of(alignment(&self.target, first.file, whole.len));
        let consecutive =
            (0..whole.len).zip(parts).all(|(at, &part)| part == whole.slice(at, 1).into());
        (aligned && consecutive && info.offset + whole.len <= info.len).then_some(whole.into())
    }

    /// Two dwords as a 64-bit operand, if that takes no copy of a register.
    pub fn pair(&mut self, parts: [Operand; 2]) -> Option<Operand> {
        let bits = |part| match part {
            Operand::Literal(bits) => Some(u64::from(bits)),
            Operand::None => Some(0),
            _ => None,
        };
        let Some((low, high)) = bits(parts[0]).zip(bits(parts[1])) else {
            return self.as_whole(&parts);
        };
        let bits = high << 32 | low;
        self.inline(bits, OperandType::F64)
            .or_else(|| Some(self.constant_pair(bits, RegFile::Scalar)))
    }

    fn constant_pair(&mut self, bits: u64, file: RegFile) -> Operand {
        self.shared(&[bits as u32, (bits >> 32) as u32].map(Operand::Literal), file)
    }

    /// A descriptor of all the bytes from the address `base` on, which is in SGPRs or constant.
    pub fn descriptor(&mut self, base: [Operand; 2]) -> Operand {
        let [.., size, format] = self.target.plain_descriptor().dwords.map(Operand::Literal);
        self.shared(&[base[0], base[1], size, format], RegFile::Scalar)
    }

    /// A register that holds `parts`, which are at most four and not in VGPRs, for all their uses nearby.
    pub fn shared(&mut self, parts: &[Operand], file: RegFile) -> Operand {
        let padded = std::array::from_fn(|index| parts.get(index).copied().unwrap_or_default());
        self.materialize(Key::Tuple(padded, parts.len() as u8, file), parts, file)
    }

    /// An SGPR pair that holds `parts`, which are known from the start, for the rest of the function.
    pub fn joined_at_start(&mut self, parts: [Operand; 2]) -> Option<Operand> {
        if self.is_strict || parts[0].file() != Some(RegFile::Scalar) {
            return None;
        }
        if let Some(&pair) = self.early_pairs.get(&parts) {
            return Some(pair);
        }
        let start = self.insts.len();
        let pair = self.join(&parts, RegFile::Scalar);
        if let Some(first) = self.function.blocks.first_mut() {
            first.insts.extend(self.insts.drain(start..));
        }
        self.early_pairs.insert(parts, pair);
        Some(pair)
    }

    /// A new register that holds `parts`.
    pub fn join(&mut self, parts: &[Operand], file: RegFile) -> Operand {
        let whole = self.new_register(file, parts.len() as u8);
        self.copy_parts(whole, parts);
        whole
    }

    /// `parts` in consecutive registers of `file`, which are new only if need be.
    pub fn gather(&mut self, parts: &[Operand], file: RegFile) -> Operand {
        match (parts, self.as_whole(parts)) {
            (&[part], _) | (_, Some(part)) => self.in_register(part, file),
            _ => self.join(parts, file),
        }
    }

    /// A dword that is in a register or an inline constant.
    pub fn without_literal(&mut self, operand: Operand) -> Operand {
        match self.encodable(operand, OperandType::B32) {
            Operand::Literal(_) => self.in_register(operand, RegFile::Scalar),
            operand => operand,
        }
    }

    /// Copies `parts` to `to`. An SGPR takes a VGPR's first active lane.
    pub fn copy_parts(&mut self, to: Operand, parts: &[Operand]) {
        let scalar = !to.is_vector();
        if let Some(whole) = self.as_whole(parts).filter(|whole| !(scalar && whole.is_vector())) {
            return self.push(Inst::copy(to, whole));
        }
        if let (true, &[Operand::Literal(low), Operand::Literal(high)]) = (scalar, parts)
            && let Some(inline) =
                self.inline(u64::from(high) << 32 | u64::from(low), OperandType::F64)
        {
            return self.push(Inst::copy(to, inline));
        }
        for (at, &part) in (0..).zip(parts) {
            let to = to.slice(at, 1);
            self.push(match part {
                Operand::Literal(_) => Inst::copy(to, self.encodable(part, OperandType::B32)),
                _ if scalar && part.is_vector() => {
                    Inst::machine(Opcode::v_readfirstlane_b32, &[to], &[part])
                }
                _ => Inst::copy(to, part),
            });
        }
    }

    /// A dword, or a whole register, in `file`.
    #[inline]
    pub fn in_register(&mut self, operand: Operand, file: RegFile) -> Operand {
        if operand.file() == Some(file) {
            return operand;
        }
        let parts: SmallVec<[Operand; 4]> = match operand.dword_count() {
            0 => [operand].into_iter().collect(),
            len => (0..len).map(|at| operand.slice(at, 1)).collect(),
        };
        // Which lane is first depends on where it is asked.
        if operand.is_vector() {
            return self.join(&parts, file);
        }
        self.materialize(Key::Copy(operand, file), &parts, file)
    }
}
