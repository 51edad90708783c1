//! Instructions as text that LLVM's assembler turns into the bytes that `Target::encode` gives.
//!
//! Nothing is left to the assembler's choice: a form's suffix is always there, and a literal that it would make
//! inline is wrapped in `lit(..)`.

mod image;
mod immediate;
mod memory;
mod operand;
mod swizzle;
mod vector;

use std::fmt::{self, Write};

use wavec_target::{Accepts, Immediate, Inst, Operand, Target, Unit};

/// Appends one instruction, with no indentation or line end.
pub fn print(target: &Target, inst: &Inst, out: &mut String) {
    Printer::new(target, inst, None, out).instruction();
}

/// As [`print()`], with `symbol` in place of the branch target or the literal: a label, or `name@rel32@lo+4`.
pub fn print_with(target: &Target, inst: &Inst, symbol: &str, out: &mut String) {
    Printer::new(target, inst, Some(symbol), out).instruction();
}

/// Appends a dual-issue pair.
pub fn print_dual(target: &Target, x: &Inst, y: &Inst, out: &mut String) {
    Printer::new(target, x, None, out).half_of_pair();
    out.push_str(" :: ");
    Printer::new(target, y, None, out).half_of_pair();
}

/// Appends a matrix instruction together with the load of its scales.
pub(crate) fn print_scaled(target: &Target, scales: &Inst, matrix: &Inst, out: &mut String) {
    Printer::new(target, matrix, None, out).scaled(scales);
}

/// Appends the name of a register or a tuple.
pub fn print_register(target: &Target, reg: wavec_target::Reg, dwords: u8, out: &mut String) {
    let any = Inst::new(wavec_target::Opcode::s_nop, &[], &[]);
    Printer::new(target, &any, None, out).register(reg, dwords);
}

struct Printer<'a> {
    target: &'a Target,
    inst: &'a Inst,
    symbol: Option<&'a str>,
    out: &'a mut String,
    has_operands: bool,
}

impl<'a> Printer<'a> {
    fn new(
        target: &'a Target,
        inst: &'a Inst,
        symbol: Option<&'a str>,
        out: &'a mut String,
    ) -> Printer<'a> {
        Printer { target, inst, symbol, out, has_operands: false }
    }

    fn instruction(&mut self) {
        self.text(self.target.mnemonic(self.inst.opcode));
        match self.inst.opcode.info().unit {
            Unit::Salu => self.scalar(),
            Unit::Valu => self.vector(),
            Unit::Smem => self.scalar_memory(),
            Unit::Lds => self.lds(),
            Unit::Buffer => self.buffer(),
            Unit::Flat | Unit::Global | Unit::Scratch => self.flat(),
            Unit::Image => self.image(),
            Unit::LdsDirect => self.lds_direct(),
            Unit::Export => self.export(),
        }
    }

    fn scalar(&mut self) {
        let info = self.inst.opcode.info();
        let immediate_first = info.immediate == Immediate::Hwreg;
        self.operand_if_any(self.inst.defs[0]);
        if immediate_first {
            self.immediate();
        }
        for index in (0..info.src_count()).filter(|&index| info.tied != Some(index as u8)) {
            self.next_operand();
            match self.inst.srcs[index] {
                Operand::Literal(bits) if immediate_first && self.symbol.is_none() => {
                    self.dword(bits);
                }
                _ => self.source(index, info.src_accepts[index] == Accepts::Literal),
            }
        }
        if !immediate_first {
            self.immediate();
        }
    }

    /// What comes before an operand: a space, or a comma after another.
    fn next_operand(&mut self) {
        self.text(if self.has_operands { ", " } else { " " });
        self.has_operands = true;
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn text_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.text(text);
        }
    }

    fn upper(&mut self, text: &str) {
        self.out.extend(text.chars().map(|c| c.to_ascii_uppercase()));
    }

    /// Lets `write!` be used with no result to handle: writing to a string cannot fail.
    fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = self.out.write_fmt(arguments);
    }
}
