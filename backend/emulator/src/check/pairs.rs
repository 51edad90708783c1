//! Pairs of scalar registers that the vector ALU has read. It may keep a copy of them, which a later
//! write reaches late.

use wavec_target::{Dependency, Opcode, Reg, Unit};

use crate::execute::Step;

const VCC: u128 = 0b11 << Reg::VCC.0;

/// Each has a bit for each register.
#[derive(Default)]
pub struct ReadPairs {
    at_risk: u128,
    written_by_salu: u128,
    written_by_valu: u128,
}

/// M0, EXEC and what follows them are not in the register file.
fn set_of(registers: &[Reg]) -> u128 {
    registers.iter().filter(|&&reg| reg < Reg::M0).fold(0, |set, reg| set | 1 << reg.0)
}

fn is_read(set: u128, step: &Step) -> bool {
    set != 0 && set & set_of(&step.reads) != 0
}

fn whole_pairs(set: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    ((set | set >> 1) & EVEN) * 3
}

impl ReadPairs {
    pub fn reads_salu_write(&self, step: &Step) -> bool {
        is_read(self.written_by_salu, step)
    }

    pub fn reads_valu_write(&self, step: &Step) -> bool {
        is_read(self.written_by_valu & !VCC, step)
    }

    pub fn reads_valu_vcc(&self, step: &Step) -> bool {
        is_read(self.written_by_valu & VCC, step)
    }

    pub fn record(&mut self, step: &Step) {
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        let (reads, writes) = (set_of(&step.reads), set_of(&step.writes));
        match info.unit {
            Unit::Smem | Unit::Buffer | Unit::Image => {
                (self.written_by_salu, self.written_by_valu) = (0, 0)
            }
            Unit::Salu if inst.opcode == Opcode::s_waitcnt_depctr => {
                let drains = |it: Dependency| it.count(inst.mods.offset as u16) == 0;
                if drains(Dependency::SaSdst) {
                    self.written_by_salu = 0;
                }
                self.settle(drains(Dependency::VaSdst), drains(Dependency::VaVcc));
            }
            // The scalar ALU waits for the vector ALU's results before it reads a register.
            Unit::Salu => {
                self.settle(reads & !VCC != 0, reads & VCC != 0);
                self.written_by_valu &= !writes;
                // A call takes long enough for its return address to arrive.
                self.written_by_salu |= if info.branch() { 0 } else { writes & self.at_risk };
            }
            Unit::Valu => {
                self.at_risk |= whole_pairs(reads);
                self.written_by_salu &= !writes;
                self.written_by_valu |= writes & self.at_risk;
            }
            Unit::Lds
            | Unit::LdsDirect
            | Unit::Flat
            | Unit::Global
            | Unit::Scratch
            | Unit::Export => {}
        }
    }

    fn settle(&mut self, sgprs: bool, vcc: bool) {
        self.written_by_valu &= if sgprs { 0 } else { !VCC } | if vcc { 0 } else { VCC };
    }
}
