//! Scalar arithmetic.

use wavec_target::{Immediate, Inst, Opcode, Operand, OperandType, Reg};

use super::operand::Location;
use crate::meaning::scalar::{self, Exec};
use crate::meaning::{Class, Compute, Operation};
use crate::unwritten::{Tracked, dependence};
use crate::wave::Wave;

pub struct Salu {
    operation: Operation,
    sources: [Location; 3],
    /// The bits of each source, and of the result, that the operation takes.
    source_masks: [u64; 3],
    result_mask: u64,
    result: Operand,
    exec: Exec,
    /// How much of EXEC the instruction takes.
    exec_dwords: u8,
}

impl Salu {
    pub fn new(inst: &Inst) -> Option<Salu> {
        let (info, meaning) = (inst.opcode.info(), scalar::meaning(inst.opcode.name())?);
        let signed = meaning.operation.source.class == Class::Signed;
        let mut sources = [0, 1, 2].map(|at| Location::new(inst.srcs[at], info.srcs[at], signed));
        let exec_dwords = (meaning.operation.source.bits / 32) as u8;
        let immediate = |bits: u32| Location::Constant(bits.into());
        match info.immediate {
            Immediate::SignedHex => {
                sources[info.src_count()] = immediate(inst.mods.offset as i16 as u32)
            }
            Immediate::Hex => sources[info.src_count()] = immediate(inst.mods.offset as u16 as u32),
            _ if meaning.exec == Exec::Untouched => {}
            _ => sources[1] = Location::Scalar { reg: Reg::EXEC, dwords: exec_dwords },
        }
        if meaning.reads_scc {
            sources[2] = Location::Scalar { reg: Reg::SCC, dwords: 1 };
        }
        let (operation, exec) = (meaning.operation, meaning.exec);
        // A half is the low bits of its register, and as a result clears the others.
        let mask = |ty: OperandType| if ty == OperandType::F16 { 0xffff } else { u64::MAX };
        let reads_high = inst.opcode == Opcode::s_cvt_hi_f32_f16;
        let source_masks =
            [0, 1, 2].map(|at| if reads_high { u64::MAX } else { mask(info.srcs[at]) });
        let result_mask = mask(info.defs[0]);
        Some(Salu {
            operation,
            sources,
            source_masks,
            result_mask,
            result: inst.defs[0],
            exec,
            exec_dwords,
        })
    }

    pub fn execute(&self, wave: &mut Wave) {
        let [a, b, scc] =
            [0, 1, 2].map(|at| self.sources[at].read(wave, 0).map(|it| it & self.source_masks[at]));
        let context = self.operation.under(wave.mode);
        let inputs = [a.bits, b.bits, scc.bits, 0];
        let (bits, flag) = context.evaluate(&inputs);
        let (unwritten, flag_unwritten) = match [a.unwritten, b.unwritten, scc.unwritten, 0] {
            [0, 0, 0, 0] => (0, false),
            masks => dependence(&context, &inputs, &masks, self.sources[0] == self.sources[1]),
        };
        let value = Tracked { bits, unwritten }.map(|it| it & self.result_mask);
        if self.exec != Exec::Untouched {
            wave.set_scalar(Reg::EXEC, self.exec_dwords, value);
        }
        wave.set_result(self.result, if self.exec == Exec::Saved { b } else { value });
        if let Compute::Flagged(_) = self.operation.compute {
            let scc = Tracked { bits: flag.into(), unwritten: flag_unwritten.into() };
            wave.set_scalar(Reg::SCC, 1, scc);
        }
    }
}
