//! What each instruction means, and whether a processor has it.

use std::fmt;

use crate::layout::{FORMATS, Format};
use crate::processor::GENERATIONS;
use crate::{CostClass, Feature, Form, Inst, OperandType, Target};

wavec_codegen_macros::instructions!();

/// The part of the processor that runs an instruction. It fixes the order of the operands: see [`crate::Inst`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// Scalar ALU and program control.
    Salu,
    Smem,
    Valu,
    Lds,
    Buffer,
    Flat,
    Global,
    Scratch,
    Export,
    Image,
    /// The loads from LDS that serve pixel shaders. They count on the counter of exports.
    LdsDirect,
}

impl Unit {
    /// Whether this is buffer, image, flat, global or scratch memory.
    #[inline]
    pub const fn is_vmem(self) -> bool {
        matches!(self, Unit::Buffer | Unit::Image | Unit::Flat | Unit::Global | Unit::Scratch)
    }

    /// Whether its instructions act on each active lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        !matches!(self, Unit::Salu | Unit::Smem)
    }
}

/// What may stand in an operand's position, in the most permissive form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accepts {
    Nothing,
    Any,
    /// A scalar register or a constant.
    Scalar,
    /// A scalar register, special ones included.
    Sgpr,
    /// A VGPR proper. Memory instructions also take an AGPR for their data, with `unified_vgprs`.
    Vgpr,
    Agpr,
    /// A VGPR or an AGPR. As a result, only an AGPR without `unified_vgprs`.
    Vector,
    /// A matrix instruction's C: in the result's file, or an inline constant.
    Accumulator,
    /// A constant, which is encoded as a literal whatever its value.
    Literal,
}

/// What `Modifiers::offset` means in a scalar instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    None,
    Number,
    /// A number that assembly leaves out when it is zero.
    Optional,
    Hex,
    /// Sign-extended to 32 bits.
    SignedHex,
    /// Signed dwords from the end of the instruction.
    Branch,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Message,
    /// Which operands VGPR indexing applies to.
    IndexMode,
}

/// What an instruction may have on one generation and lack on another.
#[derive(Clone, Copy)]
pub(crate) enum Lack {
    Vop3,
    Sdwa,
    Dpp,
    Clamp,
    Omod,
    OpSel,
}

/// What is true of an instruction on every processor. Its properties, such as `writes_scc()`, are methods.
#[derive(Debug)]
pub struct OpcodeInfo {
    pub unit: Unit,
    pub defs: [OperandType; 2],
    pub srcs: [OperandType; 4],
    pub def_accepts: [Accepts; 2],
    pub src_accepts: [Accepts; 4],
    /// The instruction that gives the same result with the first two sources exchanged. A processor may lack it.
    pub commuted: Option<Opcode>,
    /// The source that must be in the first result's register.
    pub tied: Option<u8>,
    pub cost: CostClass,
    pub immediate: Immediate,
    /// The bytes of memory that it accesses at each address.
    pub bytes: u8,
    pub(crate) dual: Option<u8>,
    needs: Option<Feature>,
    properties: u128,
}

impl OpcodeInfo {
    /// The positions of `defs` that are used.
    #[inline]
    pub fn def_count(&self) -> usize {
        self.defs.iter().rposition(|&ty| ty != OperandType::None).map_or(0, |last| last + 1)
    }

    /// The positions of `srcs` up to the last one that is used.
    #[inline]
    pub fn src_count(&self) -> usize {
        self.srcs.iter().rposition(|&ty| ty != OperandType::None).map_or(0, |last| last + 1)
    }

    /// Whether this is a vector compare.
    #[inline]
    pub fn is_compare(&self) -> bool {
        self.defs[0] == OperandType::Mask
    }

    /// Whether it may be half of a dual-issue pair.
    #[inline]
    pub fn is_dual(&self) -> bool {
        self.dual.is_some()
    }

    /// Whether its SDWA form can write a part of the result.
    #[inline]
    pub fn selects_result(&self) -> bool {
        !self.is_compare() && !self.reads_byte() && !self.reads_half()
    }

    /// Whether source `index` takes `neg`.
    #[inline]
    pub fn takes_neg(&self, index: usize) -> bool {
        let ty = self.srcs[index];
        let by_type = ty.is_float() || ty.is_tile() && index == 2;
        let by_property = index < 2 && (self.float_modifiers() || self.sign_selects());
        self.unit == Unit::Valu
            && !self.mfma()
            && !self.no_neg()
            && self.tied != Some(index as u8)
            && !self.src_accepts.contains(&Accepts::Literal)
            && (by_type && !self.sign_selects() || by_property)
    }

    /// Whether source `index` takes `abs`. A second result takes the place of those bits.
    #[inline]
    pub fn takes_abs(&self, index: usize) -> bool {
        self.takes_neg(index) && self.defs[1] == OperandType::None && !self.sign_selects()
    }

    #[inline]
    pub fn takes_clamp(&self) -> bool {
        self.clamps() || self.defs[0].is_float() && !self.no_clamp() && !self.mfma()
    }

    #[inline]
    pub fn takes_omod(&self) -> bool {
        let single = self.defs[0].is_float() && !self.defs[0].is_pair();
        self.scales() || single && !self.no_omod() && !self.mfma()
    }
}

impl Opcode {
    #[inline]
    pub fn info(self) -> &'static OpcodeInfo {
        &INFOS[self as usize]
    }

    /// Its key in the description.
    pub fn name(self) -> &'static str {
        spelling(self as usize)
    }

    pub const ALL: &[Opcode] = &OPCODES;

    pub fn all() -> impl Iterator<Item = Opcode> {
        OPCODES.iter().copied()
    }

    /// The opcode with that key. This searches them all, so it is not for a pass.
    pub fn from_name(name: &str) -> Option<Opcode> {
        Opcode::all().find(|opcode| opcode.name() == name)
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn spelling(index: usize) -> &'static str {
    &SPELLINGS[SPELLING_BOUNDS[index] as usize..SPELLING_BOUNDS[index + 1] as usize]
}

#[inline]
fn word(table: &[u8], index: usize) -> u16 {
    u16::from_le_bytes([table[2 * index], table[2 * index + 1]])
}

/// The columns of `ENCODINGS`.
enum Column {
    Format,
    Code,
    Spelling,
}

impl Target {
    #[inline]
    pub fn supports(&self, opcode: Opcode) -> bool {
        self.encoding(opcode).is_some()
    }

    /// The instruction's name in this processor's assembly, without the suffix of a form.
    pub fn mnemonic(&self, opcode: Opcode) -> &'static str {
        spelling(self.column(opcode, Column::Spelling).into())
    }

    /// The other names that this processor's assembly has for its instructions.
    pub fn mnemonic_aliases(self) -> impl Iterator<Item = (&'static str, Opcode)> {
        let rows =
            ALIASES.chunks_exact(6).map(|row| [0, 1, 2].map(|it| usize::from(word(row, it))));
        rows.filter(move |row| row[0] == self.generation() && self.supports(OPCODES[row[1]]))
            .map(|[_, opcode, name]| (spelling(name), OPCODES[opcode]))
    }

    /// The type that a constant has as source `index` of `inst`.
    #[inline]
    pub fn constant_type(&self, inst: &Inst, index: usize) -> OperandType {
        let (info, ty) = (inst.opcode.info(), inst.source_type(index));
        match ty {
            OperandType::B16
                if info.last_source_was_dword() && !self.has(Feature::HalfRegisters) =>
            {
                OperandType::B32
            }
            OperandType::F16 if info.integer_constants() => OperandType::B16,
            OperandType::B16 if info.half_float_constants() => OperandType::F16,
            _ => ty,
        }
    }

    /// The form that the instruction's opcode belongs to; any others are derived from it.
    #[inline]
    pub fn native_form(&self, opcode: Opcode) -> Option<Form> {
        self.encoding(opcode).and_then(|(format, _)| Form::of(format))
    }

    /// Whether an instruction with a 16-bit result clears the high half of its register. If not, it keeps that half.
    pub fn zeroes_high_half(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        let accumulates = info.tied.is_some() || info.src_accepts.contains(&Accepts::Literal);
        let short = self.native_form(opcode).is_some_and(Form::is_short);
        !self.has(Feature::OpSel)
            || self.has(Feature::ShortFormsZeroHighHalf)
                && (short && !accumulates || info.no_op_sel())
    }

    #[inline]
    pub(crate) fn lacks(&self, opcode: Opcode, what: Lack) -> bool {
        opcode.lacks(what, self.generation())
    }

    #[inline]
    pub(crate) fn encoding(&self, opcode: Opcode) -> Option<(Format, u16)> {
        let format = *FORMAT_BY_INDEX.get(usize::from(self.column(opcode, Column::Format)))?;
        opcode
            .info()
            .needs
            .is_none_or(|it| self.has(it))
            .then(|| (format, self.column(opcode, Column::Code)))
    }

    /// The instruction with opcode field `code` in `format`.
    pub(crate) fn opcode_at(&self, format: Format, code: u32) -> Option<Opcode> {
        let index =
            word(&DECODINGS, DECODING_STARTS[self.generation()][format as usize] + code as usize);
        (index != ABSENT)
            .then(|| OPCODES[usize::from(index)])
            .filter(|&opcode| self.supports(opcode))
    }

    #[inline]
    fn column(&self, opcode: Opcode, column: Column) -> u16 {
        word(
            &ENCODINGS,
            3 * (self.generation() * Opcode::COUNT + opcode as usize) + column as usize,
        )
    }
}
