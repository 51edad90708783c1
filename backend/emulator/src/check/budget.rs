//! Checks that code stays within the registers that its kernel declares.

use wavec_target::{Feature, Reg, Target};

/// The registers that some instructions name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest numbered register.
    sgprs: u16,
    vgprs: u16,
    vcc: bool,
    flat_scratch: bool,
}

impl Usage {
    pub fn of<'a>(registers: impl Iterator<Item = &'a Reg>) -> Usage {
        registers.fold(Usage::default(), |usage, &reg| {
            let within = |pair: Reg| reg == pair || reg == pair.offset(1);
            usage.union(Usage {
                sgprs: if reg.is_sgpr() { reg.index() + 1 } else { 0 },
                vgprs: if reg.is_vgpr() { reg.index() + 1 } else { 0 },
                vcc: within(Reg::VCC),
                flat_scratch: within(Reg::FLAT_SCRATCH),
            })
        })
    }

    #[inline]
    fn union(self, other: Usage) -> Usage {
        Usage {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            vcc: self.vcc | other.vcc,
            flat_scratch: self.flat_scratch | other.flat_scratch,
        }
    }
}

pub struct Budget {
    target: Target,
    sgprs: u32,
    vgprs: u32,
    used: Usage,
}

impl Budget {
    pub fn new(target: Target, sgprs: u32, vgprs: u32) -> Budget {
        // No page fault is ever replayed here, so no registers need be set aside for that.
        Budget {
            target: target.with_feature(Feature::Xnack, false),
            sgprs,
            vgprs,
            used: Usage::default(),
        }
    }

    #[inline]
    pub fn charge(&mut self, usage: Usage) -> Result<(), String> {
        let used = self.used.union(usage);
        if used == self.used {
            return Ok(());
        }
        self.used = used;
        let beyond = |file: &str, needed: u32, declared: u32| match needed > declared {
            true => Err(format!(
                "a register is beyond the declared count: the code needs {needed} {file}, and the kernel declares {declared}"
            )),
            false => Ok(()),
        };
        beyond("VGPRs", used.vgprs.into(), self.vgprs)?;
        // Where waves share a pool of SGPRs, the special registers are the last of a wave's own.
        let shared = self.target.has(Feature::SgprsLimitOccupancy);
        let special = if shared { self.target.extra_sgprs(used.vcc, used.flat_scratch) } else { 0 };
        beyond("SGPRs", u32::from(used.sgprs) + special, self.sgprs)
    }
}
