//! The constant bus, which carries a vector instruction's SGPRs and its literal.

use super::{Checked, require};
use crate::{Accepts, Inst, Operand, OperandType, Reg, Target};

/// Distinct scalar values. A register or a literal that is read at two widths counts twice.
#[derive(Default)]
pub(super) struct ScalarValues {
    seen: [(Operand, bool); 8],
    pub count: usize,
}

impl ScalarValues {
    #[inline]
    pub fn add_sources(&mut self, inst: &Inst, paired: bool) {
        let info = inst.opcode.info();
        for (index, &src) in inst.srcs.iter().enumerate() {
            match src {
                Operand::Reg { reg, .. }
                    if reg.is_vgpr() || reg == Reg::NULL || reg == Reg::LDS_DIRECT => {}
                Operand::Reg { reg, .. } if reg.special().is_some_and(|it| it.any_width) => {
                    self.add(Operand::reg(reg, 1), false)
                }
                // The VCC that a pair implies is not shared with an explicit source.
                Operand::Reg { .. } => {
                    self.add(src, paired && info.srcs[index] == OperandType::Mask)
                }
                // The encoder refuses a second literal, so their values need no comparing.
                Operand::Literal(_) => self.add(Operand::Literal(0), info.srcs[index].is_64_bit()),
                Operand::Inline(_) if info.src_accepts[index] == Accepts::Literal => {
                    self.add(Operand::Literal(0), false)
                }
                Operand::Inline(_) | Operand::None => {}
            }
        }
    }

    #[inline]
    fn add(&mut self, operand: Operand, wide: bool) {
        if !self.seen[..self.count].contains(&(operand, wide)) {
            self.seen[self.count] = (operand, wide);
            self.count += 1;
        }
    }
}

#[inline]
pub(super) fn check(target: &Target, inst: &Inst) -> Checked<()> {
    let info = inst.opcode.info();
    let others = inst.srcs.iter().filter(|src| !src.is_none() && !src.is_vgpr()).count();
    if others + usize::from(info.reads_m0()) <= 1 {
        return Ok(());
    }
    let m0 = Operand::reg(Reg::M0, 1);
    let mut values = ScalarValues::default();
    values.add_sources(inst, false);
    if info.reads_m0() {
        values.add(m0, false);
    }
    // M0 reaches a lane select by a path of its own.
    let free = u32::from(info.ignores_exec() && inst.srcs[1] == m0);
    let limit = if info.wide_shift() { 1 } else { target.limits().constant_bus + free };
    require(values.count as u32 <= limit, "too many SGPRs and literals for the constant bus")
}
