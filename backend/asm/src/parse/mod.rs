//! From the text of one instruction to an [`Inst`]: the inverse of the printer.
//!
//! The parser reads what is written and picks a form. The encoder judges whether the result is legal.

mod buffer;
mod constant;
pub(crate) mod cursor;
mod export;
pub(crate) mod expression;
mod flags;
mod image;
mod immediate;
mod memory;
pub(crate) mod mnemonic;
mod modifier;
pub(crate) mod operand;
mod placed;
pub(crate) mod register;
mod scalar;
mod swizzle;
mod vector;

use wavec_target::{Feature, Form, Inst, Opcode, OperandType, Target, Unit};

pub(crate) use cursor::{Cursor, Result, fault};
use expression::{Expression, Scope};
use mnemonic::{Mnemonics, Suffix};

/// The literal of an instruction whose expression has no value yet.
const PLACEHOLDER: u32 = 0;

/// A part of an instruction that is filled in when every symbol is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pending {
    Literal(Expression),
    /// Where a branch goes.
    Branch(Expression),
}

/// One instruction, the two halves of a dual-issue pair, or a load of scales and the matrix instruction that uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub first: Inst,
    pub second: Option<Inst>,
    spelling: Spelling,
}

/// How an instruction was written, where that changes its text or its bytes but not what it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Spelling {
    /// The number in `lit(..)`.
    literal: Option<u64>,
    /// A 16-bit literal, together with the half that is not read.
    whole_dword: Option<u32>,
    /// Its 16-bit operands have no `.l` or `.h`.
    whole_registers: bool,
}

impl Instruction {
    pub fn new(first: Inst, second: Option<Inst>) -> Instruction {
        Instruction { first, second, spelling: Spelling::default() }
    }

    /// The instruction at the start of `bytes`, and its length.
    pub fn decode(target: &Target, bytes: &[u8]) -> Option<(Instruction, usize)> {
        if let Some(([first, second], length)) = target.decode_dual(bytes) {
            return Some((Instruction::new(first, Some(second)), length));
        }
        let (first, length) = target.decode(bytes)?;
        let scales = first.opcode == Opcode::v_mfma_ld_scale_b32
            && first.srcs[..2].iter().all(|it| it.is_vgpr());
        match scales
            .then(|| target.decode(&bytes[length..]))
            .flatten()
            .filter(|it| it.0.is_scaled())
        {
            Some((matrix, more)) => Some((Instruction::new(first, Some(matrix)), length + more)),
            None => Some((Instruction::new(first, None), length)),
        }
    }

    pub fn encode(
        &self,
        target: &Target,
        out: &mut Vec<u8>,
    ) -> std::result::Result<(), wavec_target::EncodeError> {
        match &self.second {
            Some(matrix) if matrix.form != Form::Vopd => {
                target.check(matrix)?;
                [&self.first, matrix].into_iter().try_for_each(|inst| target.encode(inst, out))
            }
            Some(second) => target.encode_dual(&self.first, second, out),
            None => {
                target.encode(&self.first, out)?;
                if let (Some(dword), Some(literal)) =
                    (self.spelling.whole_dword, out.last_chunk_mut())
                {
                    *literal = dword.to_le_bytes();
                }
                Ok(())
            }
        }
    }

    /// Appends its text, with `symbol` in place of its branch target or literal.
    pub fn print(&self, target: &Target, symbol: Option<&str>, out: &mut String) {
        let spelled = self.spelling.literal.map(|bits| format!("lit({bits:#x})"));
        let halves = target.has(Feature::True16) && !self.spelling.whole_registers;
        let target = &target.with_feature(Feature::True16, halves);
        match (&self.second, symbol.or(spelled.as_deref())) {
            (Some(matrix), _) if matrix.form != Form::Vopd => {
                crate::print::print_scaled(target, &self.first, matrix, out)
            }
            (Some(second), _) => crate::print_dual(target, &self.first, second, out),
            (None, Some(symbol)) => crate::print_with(target, &self.first, symbol, out),
            (None, None) => crate::print(target, &self.first, out),
        }
    }
}

/// Reads one statement, whose text lives for `'a`.
pub(crate) struct Parser<'a, 's> {
    pub target: Target,
    pub cursor: Cursor<'a>,
    scope: &'s mut dyn Scope,
    /// With where its expression is written.
    pub pending: Option<(usize, Pending)>,
    /// Where the mnemonic is, for a fault of the whole instruction.
    start: usize,
    has_operands: bool,
    spelling: Spelling,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(target: Target, cursor: Cursor<'a>, scope: &'s mut dyn Scope) -> Parser<'a, 's> {
        Parser {
            target,
            cursor,
            scope,
            pending: None,
            start: cursor.at(),
            has_operands: false,
            spelling: Spelling::default(),
        }
    }

    /// Reads the rest of the line, and appends the instruction's bytes to `out`.
    pub fn instruction(&mut self, mnemonics: &Mnemonics, out: &mut Vec<u8>) -> Result<Instruction> {
        let start = self.cursor.at();
        let mut instruction = self.single(mnemonics)?;
        if instruction.first.form == Form::Vopd {
            self.cursor.expect("::")?;
            match self.single(mnemonics)?.first {
                second if second.form == Form::Vopd => instruction.second = Some(second),
                _ => return fault(self.start, "expected a `v_dual_` instruction"),
            }
        }
        instruction.spelling = self.spelling;
        self.cursor.finish()?;
        instruction.encode(&self.target, out).or_else(|error| self.illegal(start, error))?;
        Ok(instruction)
    }

    fn illegal<T>(&self, at: usize, error: wavec_target::EncodeError) -> Result<T> {
        fault(at, format_args!("`{}`: {}", self.target.mnemonic(error.opcode), error.cause))
    }

    /// What one mnemonic stands for.
    fn single(&mut self, mnemonics: &Mnemonics) -> Result<Instruction> {
        (self.start, self.has_operands) = (self.cursor.at(), false);
        let Some(name) = self.cursor.name() else { return self.cursor.expected("an instruction") };
        let (opcode, suffix) = mnemonics.find(name).or_else(|cause| fault(self.start, cause))?;
        let form = self.target.native_form(opcode).unwrap_or_default();
        let mut inst = Inst { form, ..Inst::new(opcode, &[], &[]) };
        let info = opcode.info();
        if info.unit != Unit::Valu && !matches!(suffix, Suffix::None | Suffix::Short) {
            return fault(self.start, "only a vector ALU instruction has a choice of forms");
        }
        match info.unit {
            Unit::Salu => self.scalar(&mut inst)?,
            Unit::Valu if suffix == Suffix::Scaled => {
                return Ok(Instruction::new(self.scaled(&mut inst)?, Some(inst)));
            }
            Unit::Valu => self.vector(&mut inst, suffix)?,
            Unit::Smem => self.scalar_memory(&mut inst)?,
            Unit::Lds => self.lds(&mut inst)?,
            Unit::Buffer => self.buffer(&mut inst)?,
            Unit::Flat | Unit::Global | Unit::Scratch => self.flat(&mut inst)?,
            Unit::Image => self.image(&mut inst)?,
            Unit::LdsDirect => self.lds_direct(&mut inst)?,
            Unit::Export => self.export(&mut inst)?,
        }
        tie(&mut inst);
        Ok(Instruction::new(inst, None))
    }
}

/// Fills in the operands that assembly leaves out because they are in another's registers.
fn tie(inst: &mut Inst) {
    let info = inst.opcode.info();
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = inst.defs[0];
    }
    if !matches!(info.defs[1], OperandType::None | OperandType::Mask) {
        inst.defs[1] = inst.srcs[0];
    }
}
