//! Operands, their types, and the constants that an instruction can hold.

use crate::register::{INLINE_FLOATS, InlineFloat, code, inline_float_text};
use crate::{Reg, Target};

const MAX_INLINE_INTEGER: i64 = (code::MINUS_ONE - code::ZERO - 1) as i64;
const MIN_INLINE_INTEGER: i64 = -((code::MINUS_SIXTEEN - code::MINUS_ONE + 1) as i64);

/// What an instruction takes an operand's bits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandType {
    /// The instruction has no operand in this position.
    None,
    B16,
    F16,
    Bf16,
    B32,
    F32,
    B16x2,
    F16x2,
    Bf16x2,
    B64,
    F64,
    B32x2,
    F32x2,
    B96,
    B128,
    B192,
    B256,
    F64x4,
    B320,
    B512,
    B1024,
    /// A bit for each lane.
    Mask,
    /// A 16 by 16 matrix of dwords, spread over the lanes.
    Tile,
    /// The same with elements of 16 bits.
    Tile16,
    /// The same with bytes.
    Tile8,
}

impl OperandType {
    /// The registers that it takes in a wave of `wave_size` lanes.
    #[inline]
    pub const fn dwords(self, wave_size: u32) -> u8 {
        use OperandType::*;
        match self {
            None => 0,
            B16 | F16 | Bf16 | B32 | F32 | B16x2 | F16x2 | Bf16x2 => 1,
            B64 | F64 | B32x2 | F32x2 => 2,
            B96 => 3,
            B128 => 4,
            B192 => 6,
            B256 | F64x4 => 8,
            B320 => 10,
            B512 => 16,
            B1024 => 32,
            Mask => (wave_size / 32) as u8,
            Tile => (16 * 16 / wave_size) as u8,
            Tile16 => (16 * 8 / wave_size) as u8,
            Tile8 => (16 * 4 / wave_size) as u8,
        }
    }

    /// What a constant is in its place. For a matrix or a pair of dwords that is one element.
    #[inline]
    pub const fn of_constant(self) -> OperandType {
        use OperandType::*;
        match self {
            F32x2 => F32,
            F64x4 => F64,
            Tile16 => F16,
            B32x2 | Tile | Tile8 => B32,
            other => other,
        }
    }

    /// Whether it is a float or a pair of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        use OperandType::*;
        matches!(self, F16 | Bf16 | F32 | F64 | F16x2 | Bf16x2 | F32x2)
    }

    /// Whether it is half of a register.
    #[inline]
    pub const fn is_16_bit(self) -> bool {
        matches!(self, OperandType::B16 | OperandType::F16 | OperandType::Bf16)
    }

    #[inline]
    pub const fn is_64_bit(self) -> bool {
        matches!(self, OperandType::B64 | OperandType::F64)
    }

    #[inline]
    pub const fn is_tile(self) -> bool {
        matches!(self, OperandType::Tile | OperandType::Tile16 | OperandType::Tile8)
    }

    /// Whether it is two values, of 16 or of 32 bits.
    #[inline]
    pub const fn is_pair(self) -> bool {
        self.is_packed() || matches!(self, OperandType::B32x2 | OperandType::F32x2)
    }

    /// Whether it is two values in one register.
    #[inline]
    pub const fn is_packed(self) -> bool {
        matches!(self, OperandType::B16x2 | OperandType::F16x2 | OperandType::Bf16x2)
    }

    /// `bits` without those that a value of this type does not have.
    #[inline]
    const fn truncate(self, bits: u64) -> u64 {
        if self.is_16_bit() {
            bits as u16 as u64
        } else if self.is_64_bit() || matches!(self, OperandType::Mask) {
            bits
        } else {
            bits as u32 as u64
        }
    }

    /// A packed operand gets the 16-bit float in its low half and zero in its high half. An integer operand of 16
    /// bits gets the single-precision pattern, as one of 32 bits does.
    #[inline]
    fn float_bits(self, float: &InlineFloat) -> u64 {
        match self {
            OperandType::F16 | OperandType::F16x2 => float.f16.into(),
            OperandType::Bf16 | OperandType::Bf16x2 => float.bf16.into(),
            OperandType::B64 | OperandType::F64 => float.f64,
            _ => self.truncate(float.f32.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    #[default]
    None,
    Reg {
        reg: Reg,
        dwords: u8,
    },
    /// The hardware's code for an inline constant.
    Inline(u8),
    /// The dword after the instruction. It stays a literal even if an inline constant has the same value, so that
    /// a relocation can fill it in. For a double it is the high half.
    Literal(u32),
}

impl Operand {
    pub const ZERO: Operand = Operand::Inline(code::ZERO as u8);
    pub const MINUS_ONE: Operand = Operand::Inline(code::MINUS_ONE as u8);

    #[inline]
    pub const fn reg(reg: Reg, dwords: u8) -> Operand {
        Operand::Reg { reg, dwords }
    }

    #[inline]
    pub const fn sgpr(index: u16, dwords: u8) -> Operand {
        Operand::reg(Reg::sgpr(index), dwords)
    }

    #[inline]
    pub const fn vgpr(index: u16, dwords: u8) -> Operand {
        Operand::reg(Reg::vgpr(index), dwords)
    }

    #[inline]
    pub const fn agpr(index: u16, dwords: u8) -> Operand {
        Operand::reg(Reg::agpr(index), dwords)
    }

    /// The inline constant for a small integer, which every processor has.
    #[inline]
    pub const fn inline_integer(value: i64) -> Option<Operand> {
        match value {
            0..=MAX_INLINE_INTEGER => Some(Operand::Inline((code::ZERO as i64 + value) as u8)),
            MIN_INLINE_INTEGER..0 => {
                Some(Operand::Inline((code::MINUS_ONE as i64 - 1 - value) as u8))
            }
            _ => None,
        }
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        matches!(self, Operand::None)
    }

    #[inline]
    pub const fn is_agpr(self) -> bool {
        matches!(self, Operand::Reg { reg, .. } if reg.is_agpr())
    }

    /// Whether it is in either vector file.
    #[inline]
    pub const fn is_vgpr(self) -> bool {
        matches!(self, Operand::Reg { reg, .. } if reg.is_vgpr())
    }

    /// Its first register, if it is in registers.
    #[inline]
    pub const fn register(self) -> Option<Reg> {
        match self {
            Operand::Reg { reg, .. } => Some(reg),
            _ => None,
        }
    }

    /// The value of an inline constant that is an integer.
    #[inline]
    pub const fn integer(self) -> Option<i64> {
        let Operand::Inline(code) = self else { return None };
        match code as u16 {
            code @ code::ZERO..code::MINUS_ONE => Some((code - code::ZERO) as i64),
            code @ code::MINUS_ONE..=code::MINUS_SIXTEEN => {
                Some(-1 - (code - code::MINUS_ONE) as i64)
            }
            _ => None,
        }
    }

    /// The spelling of an inline constant that is a float.
    pub fn float_text(self, ty: OperandType) -> Option<&'static str> {
        let Operand::Inline(code) = self else { return None };
        Some(inline_float_text(code)?[usize::from(ty.of_constant().is_64_bit())])
    }

    /// The bits that a constant supplies as an operand of type `ty`, zero-extended.
    #[inline]
    pub fn constant_bits(self, ty: OperandType) -> Option<u64> {
        let ty = ty.of_constant();
        match self {
            Operand::Inline(code) => match self.integer() {
                Some(value) => Some(ty.truncate(value as u64)),
                None => INLINE_FLOATS
                    .iter()
                    .find(|float| float.code == code)
                    .map(|float| ty.float_bits(float)),
            },
            Operand::Literal(bits) if ty == OperandType::F64 => Some(u64::from(bits) << 32),
            Operand::Literal(bits) => Some(ty.truncate(bits.into())),
            _ => None,
        }
    }
}

impl Target {
    /// The inline constant that supplies `bits` to an operand of type `ty`. Bits beyond the type's are ignored.
    #[inline]
    pub fn inline_constant(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        let ty = ty.of_constant();
        let value = match ty.dwords(self.wave_size()) {
            _ if ty.is_16_bit() => i64::from(bits as i16),
            2 => bits as i64,
            _ => i64::from(bits as i32),
        };
        if let Some(integer) = Operand::inline_integer(value) {
            return Some(integer);
        }
        if matches!(ty, OperandType::B16 | OperandType::Mask) {
            return None;
        }
        let bits = ty.truncate(bits);
        let float = INLINE_FLOATS.iter().find(|float| ty.float_bits(float) == bits)?;
        self.has_inline_float(float).then_some(Operand::Inline(float.code))
    }

    /// The inline constant, or else the literal, that supplies `bits` to an operand of type `ty`.
    ///
    /// A 64-bit integer must be below 2^31: above that, the value depends on whether the instruction extends the sign.
    #[inline]
    pub fn constant(&self, bits: u64, ty: OperandType) -> Option<Operand> {
        let ty = if ty.is_pair() { ty.of_constant() } else { ty };
        self.inline_constant(bits, ty).or_else(|| match ty.dwords(self.wave_size()) {
            1 => Some(Operand::Literal(ty.truncate(bits) as u32)),
            2 if ty == OperandType::F64 => {
                (bits as u32 == 0).then_some(Operand::Literal((bits >> 32) as u32))
            }
            2 => (bits >> 31 == 0).then_some(Operand::Literal(bits as u32)),
            _ => None,
        })
    }

    /// VCC, as wide as a lane mask.
    #[inline]
    pub fn vcc(&self) -> Operand {
        Operand::reg(Reg::VCC, self.mask_dwords())
    }

    /// EXEC, as wide as a lane mask.
    #[inline]
    pub fn exec(&self) -> Operand {
        Operand::reg(Reg::EXEC, self.mask_dwords())
    }

    pub(crate) fn is_inline_code(&self, code: u8) -> bool {
        Operand::Inline(code).integer().is_some()
            || INLINE_FLOATS.iter().any(|float| float.code == code && self.has_inline_float(float))
    }

    fn has_inline_float(&self, float: &InlineFloat) -> bool {
        float.needs.is_none_or(|feature| self.has(feature))
    }
}
