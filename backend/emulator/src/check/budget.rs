//! Checks that code stays within the registers that its kernel declares.

use wavec_target::{Feature, Reg, Target};

/// The registers that some instructions name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest numbered register.
    sgprs: u16,
    vgprs: u16,
    agprs: u16,
    vcc: bool,
    flat_scratch: bool,
}

impl Usage {
    pub fn of<'a>(registers: impl Iterator<Item = &'a Reg>) -> Usage {
        registers.fold(Usage::default(), |usage, &reg| {
            let within = |pair: Reg| reg == pair || reg == pair.offset(1);
            usage.union(Usage {
                sgprs: if reg.is_sgpr() { reg.index() + 1 } else { 0 },
                vgprs: if reg.is_vgpr() && !reg.is_agpr() { reg.index() + 1 } else { 0 },
                agprs: if reg.is_agpr() { reg.index() + 1 } else { 0 },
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
            agprs: self.agprs.max(other.agprs),
            vcc: self.vcc | other.vcc,
            flat_scratch: self.flat_scratch | other.flat_scratch,
        }
    }
}

/// The registers that the code may use.
#[derive(Clone, Copy)]
pub struct Declared {
    /// With those that special registers take.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    first_agpr: Option<u32>,
    /// The size of the wave's share of the vector file.
    pub allocated: u32,
}

impl Declared {
    /// By the counts in granules. Where the two kinds share a file, `first_agpr` divides it.
    pub fn new(target: &Target, sgprs: u32, allocated: u32, first_agpr: Option<u32>) -> Declared {
        let (vgprs, agprs) = match first_agpr {
            Some(first) => (first.min(allocated), allocated.saturating_sub(first)),
            None if target.has(Feature::AccumulationRegisters) => (allocated, allocated),
            None => (allocated, 0),
        };
        Declared { sgprs, vgprs, agprs, first_agpr, allocated }
    }

    /// Where the AGPRs start if they are kept after the VGPRs, and how many registers that makes.
    pub fn storage(&self) -> (usize, usize) {
        let first = self.first_agpr.unwrap_or(self.allocated);
        (first as usize, self.allocated.max(first + self.agprs) as usize)
    }

    /// Keeps the code to the exact counts that stand beside those in granules. `vector` is of the
    /// larger file, or of both kinds where they share one.
    pub fn limit(&mut self, sgprs: u32, vector: u32, agprs: u32) {
        self.sgprs = self.sgprs.min(sgprs);
        self.vgprs = self.vgprs.min(vector);
        self.agprs = self.agprs.min(agprs).min(vector.saturating_sub(self.first_agpr.unwrap_or(0)));
    }
}

pub struct Budget {
    target: Target,
    declared: Declared,
    used: Usage,
}

impl Budget {
    pub fn new(target: Target, declared: Declared) -> Budget {
        // No page fault is ever replayed here, so no registers need be set aside for that.
        Budget {
            target: target.with_feature(Feature::Xnack, false),
            declared,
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
        beyond("VGPRs", used.vgprs.into(), self.declared.vgprs)?;
        beyond("AGPRs", used.agprs.into(), self.declared.agprs)?;
        // Where waves share a pool of SGPRs, the special registers are the last of a wave's own.
        let shared = self.target.has(Feature::SgprsLimitOccupancy);
        let special = if shared { self.target.extra_sgprs(used.vcc, used.flat_scratch) } else { 0 };
        beyond("SGPRs", u32::from(used.sgprs) + special, self.declared.sgprs)
    }
}
