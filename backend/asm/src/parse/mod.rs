//! From the text of one instruction to an [`Inst`]: the inverse of the printer.
//!
//! The parser reads what is written and picks a form. The encoder judges whether the result is legal.

pub(crate) mod cursor;
pub(crate) mod expression;
mod immediate;
mod memory;
pub(crate) mod mnemonic;
mod modifier;
pub(crate) mod operand;
mod register;
mod vector;

use wavec_target::{Immediate, Inst, OperandType, Target, Unit};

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

/// One instruction, or the two halves of a dual-issue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub first: Inst,
    pub second: Option<Inst>,
}

impl Instruction {
    /// The instruction at the start of `bytes`, and its length.
    pub fn decode(target: &Target, bytes: &[u8]) -> Option<(Instruction, usize)> {
        match target.decode_dual(bytes) {
            Some(([first, second], length)) => Some((Instruction { first, second: Some(second) }, length)),
            None => target.decode(bytes).map(|(first, length)| (Instruction { first, second: None }, length)),
        }
    }

    pub fn encode(&self, target: &Target, out: &mut Vec<u8>) -> std::result::Result<(), wavec_target::EncodeError> {
        match &self.second {
            Some(second) => target.encode_dual(&self.first, second, out),
            None => target.encode(&self.first, out),
        }
    }

    /// Appends its text, with `symbol` in place of its branch target or literal.
    pub fn print(&self, target: &Target, symbol: Option<&str>, out: &mut String) {
        match (&self.second, symbol) {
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
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(target: Target, cursor: Cursor<'a>, scope: &'s mut dyn Scope) -> Parser<'a, 's> {
        Parser { target, cursor, scope, pending: None, start: cursor.at(), has_operands: false }
    }

    /// Reads the rest of the line, and appends the instruction's bytes to `out`.
    pub fn instruction(&mut self, mnemonics: &Mnemonics, out: &mut Vec<u8>) -> Result<Instruction> {
        let start = self.cursor.at();
        let (first, is_half) = self.single(mnemonics)?;
        let mut instruction = Instruction { first, second: None };
        if is_half {
            self.cursor.expect("::")?;
            match self.single(mnemonics)? {
                (second, true) => instruction.second = Some(second),
                _ => return fault(self.start, "expected a `v_dual_` instruction"),
            }
        }
        self.cursor.finish()?;
        instruction.encode(&self.target, out).or_else(|error| self.illegal(start, error))?;
        Ok(instruction)
    }

    fn illegal<T>(&self, at: usize, error: wavec_target::EncodeError) -> Result<T> {
        fault(at, format_args!("`{}`: {}", self.target.mnemonic(error.opcode), error.cause))
    }

    /// An instruction, and whether it is half of a pair.
    fn single(&mut self, mnemonics: &Mnemonics) -> Result<(Inst, bool)> {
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
            Unit::Valu => self.vector(&mut inst, suffix)?,
            Unit::Smem => self.scalar_memory(&mut inst)?,
            Unit::Lds => self.lds(&mut inst)?,
            Unit::Buffer => self.buffer(&mut inst)?,
            Unit::Flat | Unit::Global | Unit::Scratch => self.flat(&mut inst)?,
            Unit::Export => self.export(&mut inst)?,
        }
        tie(&mut inst);
        Ok((inst, suffix == Suffix::Dual))
    }

    fn scalar(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let immediate_first = info.immediate == Immediate::Hwreg;
        if info.def_count() > 0 {
            inst.defs[0] = self.register_operand(info.defs[0])?;
        }
        if immediate_first {
            inst.mods.offset = self.immediate(info.immediate)?;
        }
        for index in (0..info.src_count()).filter(|&index| info.tied != Some(index as u8)) {
            inst.srcs[index] = self.plain_source(info.srcs[index], info.src_accepts[index])?;
        }
        if !immediate_first {
            inst.mods.offset = self.immediate(info.immediate)?;
        }
        self.modifiers(|_, _| Ok(false))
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
