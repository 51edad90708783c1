//! Appends machine instructions, making their operands legal.
//!
//! Callers pass any constant as a `Literal`. Here it becomes an inline constant, stays a literal or
//! goes to a register, and SGPRs beyond what the constant bus carries go to VGPRs. Such helper
//! registers are reused nearby, and made before an innermost loop rather than in it.

use super::mask::MaskOps;
use crate::allocate::constraints::alignment;
use crate::mir::{self, BlockData, Condition, Dword, Exit, Inst, Op, Operand, RegFile, Virtual};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use wavec_ir::{SymbolId, Value};
use wavec_target::{Feature, Form, Opcode, OperandType, Reg, Target};

/// An operand of a vector instruction, with its float modifiers.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub operand: Operand,
    pub neg: bool,
    pub abs: bool,
}

impl Source {
    pub fn negated(self) -> Self {
        Self { neg: !self.neg, ..self }
    }
}

impl From<Operand> for Source {
    #[inline]
    fn from(operand: Operand) -> Self {
        Self { operand, neg: false, abs: false }
    }
}

/// What a reusable register holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Copy(Operand, RegFile),

    Joined(Value, RegFile),
    /// A pointer plus a constant that no instruction's offset field holds.
    Displaced(Value, i64, RegFile),
    /// Up to four dwords, none of them a VGPR, and their number.
    Tuple([Operand; 4], u8, RegFile),
    Symbol(SymbolId, i32),
}

#[derive(Clone, Copy)]
struct Remembered {
    key: Key,
    register: Operand,
    /// The instruction count at its last use; `HOISTED` for one that serves the whole loop.
    last_use: u32,
    epoch: u32,
}

const HOISTED: u32 = u32::MAX;
/// Past this many instructions, making a value again is better than holding an SGPR, or a VGPR, for it.
const REUSE_DISTANCE: [u32; 2] = [320, 96];
const REMEMBERED: usize = 128;

/// The innermost loop being selected.
struct Hoisting {
    preheader: mir::Block,
    /// Registers from this one on are defined in the loop.
    first_inside: Dword,
    /// How many more SGPRs and VGPRs may be held throughout it.
    room: [u8; 2],
    epoch: u32,
}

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

    /// Stops reusing the registers made so far, but those before the loop.
    pub fn forget(&mut self) {
        self.epoch += 1;
        self.scc = Scc::Unknown;
    }

    /// The block just ended is the preheader of a loop that holds no other.
    pub fn start_hoisting(&mut self) {
        self.hoisting = Some(Hoisting {
            preheader: (self.function.blocks.len() - 1).into(),
            first_inside: self.function.dwords.len().into(),
            room: [24, 8],
            epoch: self.epoch,
        });
    }

    pub fn stop_hoisting(&mut self) {
        self.hoisting = None;
    }

    #[inline]
    fn entry(&mut self, key: Key) -> &mut Option<Remembered> {
        &mut self.remembered[FxBuildHasher.hash_one(key) as usize % REMEMBERED]
    }

    pub fn recall(&mut self, key: Key) -> Option<Operand> {
        let (count, epoch) = (self.count, self.epoch);
        let loop_epoch =
            self.hoisting.as_ref().filter(|_| !self.is_strict).map(|hoisting| hoisting.epoch);
        let entry = self.entry(key).as_mut().filter(|entry| entry.key == key)?;
        if entry.last_use == HOISTED {
            return (Some(entry.epoch) == loop_epoch).then_some(entry.register);
        }
        let near = entry.epoch == epoch
            && count - entry.last_use <= REUSE_DISTANCE[usize::from(entry.register.is_vector())];
        near.then(|| {
            entry.last_use = count;
            entry.register
        })
    }

    pub fn remember(&mut self, key: Key, register: Operand) -> Operand {
        *self.entry(key) =
            Some(Remembered { key, register, last_use: self.count, epoch: self.epoch });
        register
    }

    /// A register that holds copies of `parts`: a recent one, or a new one, made before the loop if
    /// they are known there.
    fn materialize(&mut self, key: Key, parts: &[Operand], file: RegFile) -> Operand {
        if let Some(register) = self.recall(key) {
            return register;
        }
        let start = self.insts.len();
        let register = self.join(parts, file);
        let outside = |hoisting: &&mut Hoisting| {
            let known = |part: &Operand| match part {
                Operand::Virtual(source) => source.first < hoisting.first_inside,
                _ => true,
            };
            usize::from(hoisting.room[file as usize]) >= parts.len() && parts.iter().all(known)
        };
        let Some(hoisting) = self.hoisting.as_mut().filter(outside).filter(|_| !self.is_strict)
        else {
            return self.remember(key, register);
        };
        hoisting.room[file as usize] -= parts.len() as u8;
        self.function.blocks[hoisting.preheader].insts.extend(self.insts.drain(start..));
        let epoch = hoisting.epoch;
        *self.entry(key) = Some(Remembered { key, register, last_use: HOISTED, epoch });
        register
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

    /// Appends a scalar instruction.
    pub fn salu_into(&mut self, opcode: Opcode, result: Operand, srcs: &[Operand]) {
        let mut inst = Inst::machine(opcode, &[result], &[]);
        let mut literal = None;
        for (index, &src) in srcs.iter().enumerate() {
            inst.srcs[index] = match self.encodable(src, OperandType::B32) {
                Operand::Literal(bits) if *literal.get_or_insert(bits) != bits => {
                    self.in_register(src, RegFile::Scalar)
                }
                operand => operand,
            };
        }
        self.push(inst);
    }

    /// Appends a scalar instruction, and gives its result.
    pub fn salu(&mut self, opcode: Opcode, srcs: &[Operand]) -> Operand {
        if !self.target.supports(opcode)
            && let Some((last, srcs)) = self.scalar_substitute(opcode, srcs)
        {
            return self.salu(last, &srcs);
        }
        let len = opcode.info().defs[0].dwords(self.target.wave_size());
        let result = self.new_register(RegFile::Scalar, len);
        self.salu_into(opcode, result, srcs);
        result
    }

    /// Appends a vector instruction, and gives its first result.
    #[inline]
    pub fn valu<S: Into<Source>, const N: usize>(
        &mut self,
        opcode: Opcode,
        srcs: [S; N],
    ) -> Operand {
        self.valu_all(opcode, Operand::None, &srcs.map(Into::into))[0]
    }

    /// Appends a vector instruction, and gives both results. The first is `result`, unless that is
    /// `None`.
    pub fn valu_all(&mut self, opcode: Opcode, result: Operand, srcs: &[Source]) -> [Operand; 2] {
        if !self.target.supports(opcode)
            && let Some((last, srcs)) = self.vector_substitute(opcode, srcs)
        {
            return self.valu_all(last, result, &srcs);
        }
        let info = opcode.info();
        let mut inst = Inst::machine(opcode, &[result], &[]);
        let mut needs_bus = false;
        for (index, source) in srcs.iter().enumerate() {
            inst.srcs[index] = self.encodable(source.operand, info.srcs[index]);
            inst.mods.neg |= u8::from(source.neg) << index;
            inst.mods.abs |= u8::from(source.abs) << index;
            needs_bus |= !inst.srcs[index].is_vector();
        }
        if needs_bus {
            self.fit_constant_bus(opcode, &mut inst, srcs.len());
        }
        for (def, ty) in inst.defs.iter_mut().zip(info.defs) {
            *def = match ty {
                _ if *def != Operand::None => continue,
                OperandType::None => break,
                OperandType::Mask => self.new_mask(),
                _ => self.new_register(RegFile::Vector, ty.dwords(self.target.wave_size())),
            };
        }
        self.push(inst);
        inst.defs
    }

    pub fn fit_constant_bus(&mut self, opcode: Opcode, inst: &mut Inst, count: usize) {
        let info = opcode.info();
        let mut room = if info.wide_shift() { 1 } else { self.target.limits().constant_bus };
        let mut carried = [Operand::None; 4];
        let mut has_literal = false;
        // A lane mask can be nowhere else, and it is always last.
        for index in (0..count).rev() {
            let mut src = inst.srcs[index];
            if info.srcs[index] == OperandType::Mask && src.file().is_none() {
                let mask = self.new_mask();
                self.push(Inst::copy(mask, src));
                src = mask;
            }
            if !(src.is_vector() || matches!(src, Operand::Inline(_)) || carried.contains(&src)) {
                if room == 0 {
                    src = self.in_register(src, RegFile::Vector);
                } else {
                    room -= 1;
                    if let Operand::Literal(_) = src
                        && (std::mem::replace(&mut has_literal, true)
                            || !self.takes_literal(opcode, inst, index))
                    {
                        src = self.in_register(src, RegFile::Scalar);
                    }
                    carried[index] = src;
                }
            }
            inst.srcs[index] = src;
        }
    }

    /// Whether some form of `inst` holds a literal as source `index`, whatever its registers.
    fn takes_literal(&self, opcode: Opcode, inst: &Inst, index: usize) -> bool {
        let info = opcode.info();
        self.target.has(Feature::Vop3Literal)
            || (if index == 0 { Some(opcode) } else { info.commuted })
                .and_then(|opcode| self.target.native_form(opcode))
                .is_some_and(Form::is_short)
                && inst.mods == <_>::default()
                && inst.srcs[2] == Operand::None
                && !info.defs.contains(&OperandType::Mask)
                && (inst.srcs[1] == Operand::None || inst.srcs[1 - index].is_vector())
    }

    /// Whether one long instruction reads these dwords with no help.
    pub fn fits_one(&self, srcs: &[Operand]) -> bool {
        let (mut carried, mut literals) = (0, 0);
        for (index, &src) in srcs.iter().enumerate() {
            if !srcs[..index].contains(&src) {
                literals += u32::from(self.is_literal(src));
                carried += u32::from(self.is_literal(src) || src.file() == Some(RegFile::Scalar));
            }
        }
        carried <= self.target.limits().constant_bus
            && literals <= u32::from(self.target.has(Feature::Vop3Literal))
    }
}
