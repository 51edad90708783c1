//! Registers, numbered the same way on every processor.

use std::fmt;

use crate::processor::GENERATIONS;
use crate::{Feature, Target};

wavec_codegen_macros::registers!();

/// SGPR n is n, the special registers follow below 256, VGPR n is 256 + n, and AGPR n is 512 + n.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

/// A scalar register that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecialRegister {
    pub name: &'static str,
    pub first: Reg,
    pub dwords: u8,
    /// One number serves operands of every width, so the numbers after it are not its parts.
    pub any_width: bool,
    pub read_only: bool,
}

pub(crate) struct InlineFloat {
    pub code: u8,
    pub bf16: u16,
    pub f16: u16,
    pub f32: u32,
    pub f64: u64,
    pub needs: Option<Feature>,
}

impl Reg {
    pub const FIRST_VGPR: u16 = 256;
    pub const FIRST_AGPR: u16 = 512;

    #[inline]
    pub const fn sgpr(index: u16) -> Reg {
        Reg(index)
    }

    #[inline]
    pub const fn vgpr(index: u16) -> Reg {
        Reg(Reg::FIRST_VGPR + index)
    }

    #[inline]
    pub const fn agpr(index: u16) -> Reg {
        Reg(Reg::FIRST_AGPR + index)
    }

    #[inline]
    pub const fn is_agpr(self) -> bool {
        self.0 >= Reg::FIRST_AGPR
    }

    /// The letter that names its file, if it is a numbered register.
    #[inline]
    pub const fn prefix(self) -> &'static str {
        match self.0 {
            Reg::FIRST_AGPR.. => "a",
            Reg::FIRST_VGPR.. => "v",
            _ => "s",
        }
    }

    /// Whether it is in either vector file.
    #[inline]
    pub const fn is_vgpr(self) -> bool {
        self.0 >= Reg::FIRST_VGPR
    }

    /// Whether this is a numbered SGPR, not a special register.
    #[inline]
    pub const fn is_sgpr(self) -> bool {
        self.0 < Reg::SGPR_END
    }

    /// Whether this is one of the sources that cannot be written.
    #[inline]
    pub fn is_read_only(self) -> bool {
        self.special().is_some_and(|it| it.read_only)
    }

    /// Its number within its own file.
    #[inline]
    pub const fn index(self) -> u16 {
        match self.0 {
            Reg::FIRST_AGPR.. => self.0 - Reg::FIRST_AGPR,
            Reg::FIRST_VGPR.. => self.0 - Reg::FIRST_VGPR,
            _ => self.0,
        }
    }

    /// The register `dwords` further on.
    #[inline]
    pub const fn offset(self, dwords: u16) -> Reg {
        Reg(self.0 + dwords)
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.special() {
            Some(special) if special.first == *self => f.write_str(special.name),
            Some(special) => write!(f, "{}+{}", special.name, self.0 - special.first.0),
            None => write!(f, "{}{}", self.prefix(), self.index()),
        }
    }
}

impl Target {
    /// Whether an instruction of this processor can name `reg`.
    pub fn has_register(&self, reg: Reg) -> bool {
        self.register_code(reg).is_some()
    }

    /// What the number of a tuple's first SGPR must be a multiple of.
    #[inline]
    pub fn sgpr_alignment(&self, dwords: u8) -> u16 {
        u16::from(dwords).next_power_of_two().min(4)
    }

    /// The same for VGPRs and AGPRs.
    #[inline]
    pub fn vgpr_alignment(&self, dwords: u8) -> u16 {
        1 + u16::from(dwords > 1 && self.has(Feature::EvenVgprTuples))
    }

    /// An AGPR has the code of the VGPR with its number: some other field tells them apart.
    #[inline]
    pub(crate) fn register_code(&self, reg: Reg) -> Option<u16> {
        if reg.is_vgpr() {
            let has_file = !reg.is_agpr() || self.has(Feature::AccumulationRegisters);
            return (has_file && u32::from(reg.index()) < self.limits().vgprs)
                .then(|| code::FIRST_VGPR + reg.index());
        }
        let code = NUMBER_TO_CODE[self.generation()][usize::from(reg.0)];
        // A processor may have fewer SGPRs than its generation has codes for.
        let is_beyond = reg.is_sgpr() && u32::from(reg.0) >= self.limits().sgprs;
        (code != ABSENT && !is_beyond).then_some(code.into())
    }

    #[inline]
    pub(crate) fn register_from_code(&self, code: u16) -> Option<Reg> {
        if code >= code::FIRST_VGPR {
            return Some(Reg::vgpr(code - code::FIRST_VGPR));
        }
        let number = CODE_TO_NUMBER[self.generation()][usize::from(code)];
        (number != ABSENT).then_some(Reg(number.into()))
    }
}
