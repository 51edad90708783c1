//! Where a source's value comes from, with constants already resolved.

use wavec_target::{Operand, OperandType, Reg};

use crate::driver::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::unwritten::Tracked;
use crate::wave::Wave;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Constant(u64),
    Scalar {
        reg: Reg,
        dwords: u8,
    },
    Vector {
        reg: Reg,
        dwords: u8,
    },
    /// 1 if this lane mask is zero.
    IsZero(Reg),
}

impl Location {
    /// An absent operand reads as zero. A literal in a 64-bit integer is extended by `signed`.
    pub fn new(operand: Operand, ty: OperandType, signed: bool) -> Location {
        let aperture = |high: u32, low: u32, dwords| {
            Location::Constant(u64::from(low) | if dwords > 1 { u64::from(high) << 32 } else { 0 })
        };
        match operand {
            Operand::Reg { reg, dwords } => match reg {
                Reg::SHARED_BASE => aperture(SHARED_APERTURE, 0, dwords),
                Reg::SHARED_LIMIT => aperture(SHARED_APERTURE, !0, dwords),
                Reg::PRIVATE_BASE => aperture(PRIVATE_APERTURE, 0, dwords),
                Reg::PRIVATE_LIMIT => aperture(PRIVATE_APERTURE, !0, dwords),
                Reg::VCCZ => Location::IsZero(Reg::VCC),
                Reg::EXECZ => Location::IsZero(Reg::EXEC),
                _ if reg.is_vgpr() => Location::Vector { reg, dwords },
                _ => Location::Scalar { reg, dwords },
            },
            Operand::Literal(bits) if signed && ty == OperandType::B64 => {
                Location::Constant(i64::from(bits as i32) as u64)
            }
            Operand::Literal(bits) if ty.is_16_bit() => Location::Constant(bits.into()),
            _ => Location::Constant(operand.constant_bits(ty).unwrap_or(0)),
        }
    }

    /// An operand that is plain bits, as wide as its registers or 32 if it is a constant.
    pub fn bits(operand: Operand) -> Location {
        Location::new(operand, OperandType::B32, false)
    }

    /// Up to two dwords, as `lane` sees them.
    #[inline]
    pub fn read(self, wave: &Wave, lane: usize) -> Tracked {
        match self {
            Location::Constant(bits) => Tracked::known(bits),
            Location::Scalar { reg, dwords } => wave.scalar(reg, dwords),
            Location::Vector { reg, dwords } => wave.lane(reg, dwords, lane),
            Location::IsZero(reg) => match wave.mask(reg).is_nonzero() {
                Some(nonzero) => Tracked::known((!nonzero).into()),
                None => Tracked { bits: 0, unwritten: 1 },
            },
        }
    }

    /// The value of a source that steers the instruction, in the role of `what`.
    #[inline]
    pub fn written(self, wave: &Wave, lane: usize, what: &str) -> Result<u64, String> {
        self.known(self.read(wave, lane), lane, what)
    }

    /// The same for a value that has been read from here.
    #[inline]
    pub fn known(self, value: Tracked, lane: usize, what: &str) -> Result<u64, String> {
        if value.unwritten == 0 { Ok(value.bits) } else { Err(self.complain(value, lane, what)) }
    }

    #[cold]
    fn complain(self, value: Tracked, lane: usize, what: &str) -> String {
        let place = match self {
            Location::Vector { reg, .. } => format!(" in lane {lane} of {reg:?}"),
            Location::Scalar { reg, .. } | Location::IsZero(reg) => format!(" in {reg:?}"),
            Location::Constant(_) => String::new(),
        };
        format!("a never-written value reaches {what}: bits {:#x}{place}", value.unwritten)
    }
}
