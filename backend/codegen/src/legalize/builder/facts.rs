//! What is known of a value's bits, worked out once from its operands when the value is made.
//!
//! Facts never rest on flags such as `nuw`: they hold of the bits in the register, poison or not.

use wavec_ir::{Op, TargetOp, Type};

/// The low `bits` bits set, for 1 to 64 bits.
#[inline]
pub fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The low `bits` bits of `value`, read as a signed number.
#[inline]
pub fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub zeros: u64,
    pub ones: u64,
    width: u8,
    sign_bits: u8,
    /// A float that is no signalling NaN, nor a denormal that the mode would flush.
    pub canonical: bool,
}

impl Facts {
    #[inline]
    pub fn unknown(ty: Type) -> Self {
        let width = ty.bits().clamp(1, 64) as u8;
        Self { zeros: 0, ones: 0, width, sign_bits: 1, canonical: false }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        let facts = Self::unknown(ty).with_bits(!bits, bits);
        let fraction = match ty {
            Type::F16 => 10,
            Type::F32 => 23,
            Type::F64 => 52,
            _ => return facts,
        };
        let magnitude = bits & mask(facts.width() - 1);
        let infinity = mask(facts.width() - 1) & !mask(fraction);
        Self {
            canonical: magnitude == 0 || (1 << fraction..=infinity).contains(&magnitude),
            ..facts
        }
    }

    #[inline]
    fn with_bits(self, zeros: u64, ones: u64) -> Self {
        let all = mask(self.width());
        let facts = Self { zeros: zeros & all, ones: ones & all, ..self };
        let leading_ones = (facts.ones << (64 - self.width)).leading_ones();
        facts.with_sign_bits(facts.leading_zeros().max(leading_ones))
    }

    #[inline]
    fn with_sign_bits(self, count: u32) -> Self {
        Self { sign_bits: self.sign_bits.max(count.min(self.width()) as u8), ..self }
    }

    /// These facts, and that the value is no greater than `max`.
    pub fn at_most(self, max: u64) -> Self {
        let above = !u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        self.with_bits(self.zeros | above, self.ones)
    }

    /// These facts, and that the value is a multiple of `1 << count`.
    pub fn with_trailing_zeros(self, count: u32) -> Self {
        self.with_bits(self.zeros | !u64::MAX.checked_shl(count).unwrap_or(0), self.ones)
    }

    #[inline]
    pub fn width(self) -> u32 {
        self.width.into()
    }

    /// How many of the top bits are equal; at least 1.
    #[inline]
    pub fn sign_bits(self) -> u32 {
        self.sign_bits.into()
    }

    #[inline]
    pub fn leading_zeros(self) -> u32 {
        (self.zeros << (64 - self.width)).leading_ones()
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The width of the narrowest unsigned type that holds the value.
    #[inline]
    pub fn unsigned_bits(self) -> u32 {
        self.width() - self.leading_zeros()
    }

    /// The width of the narrowest signed type that holds the value.
    #[inline]
    pub fn signed_bits(self) -> u32 {
        self.width() - self.sign_bits() + 1
    }

    /// The bits that may be set, which is also the greatest unsigned value.
    #[inline]
    pub fn max(self) -> u64 {
        !self.zeros & mask(self.width())
    }

    pub fn is_nonnegative(self) -> bool {
        self.leading_zeros() > 0
    }

    /// The least and the greatest value, as signed or as unsigned numbers.
    pub fn range(self, is_signed: bool) -> (i128, i128) {
        if !is_signed {
            return (self.ones.into(), self.max().into());
        }
        let sign = 1 << (self.width() - 1);
        let least = signed(self.ones | sign & !self.zeros, self.width());
        let greatest = signed(self.max() & !(sign & !self.ones), self.width());
        let bound = 1i128 << (self.signed_bits() - 1);
        (i128::from(least).max(-bound), i128::from(greatest).min(bound - 1))
    }

    #[inline]
    pub fn as_constant(self) -> Option<u64> {
        (self.zeros | self.ones == mask(self.width())).then_some(self.ones)
    }

    /// What holds of a value that is either of two.
    pub fn meet(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            width: self.width,
            sign_bits: self.sign_bits.min(other.sign_bits),
            canonical: self.canonical && other.canonical,
        }
    }

    /// The facts of `op`'s result of type `ty`, where `arg` gives those of an argument.
    #[inline]
    pub fn infer(op: Op, ty: Type, arg: impl Fn(usize) -> Self) -> Self {
        let result = Self::unknown(ty);
        let common_sign = || arg(0).sign_bits().min(arg(1).sign_bits());
        match op {
            Op::And => result
                .with_bits(arg(0).zeros | arg(1).zeros, arg(0).ones & arg(1).ones)
                .with_sign_bits(common_sign()),
            Op::Or => result
                .with_bits(arg(0).zeros & arg(1).zeros, arg(0).ones | arg(1).ones)
                .with_sign_bits(common_sign()),
            Op::Xor => {
                let (a, b) = (arg(0), arg(1));
                let ones = a.zeros & b.ones | a.ones & b.zeros;
                result
                    .with_bits(a.zeros & b.zeros | a.ones & b.ones, ones)
                    .with_sign_bits(common_sign())
            }
            Op::Add | Op::PtrAdd => result.sum(arg(0), arg(1), 0).with_sign_bits(common_sign() - 1),
            Op::Sub => {
                let complement = Self { zeros: arg(1).ones, ones: arg(1).zeros, ..result };
                result.sum(arg(0), complement, 1).with_sign_bits(common_sign() - 1)
            }
            Op::Mul => {
                let (a, b) = (arg(0), arg(1));
                result
                    .at_most(a.max().saturating_mul(b.max()))
                    .with_trailing_zeros(a.trailing_zeros() + b.trailing_zeros())
                    .with_sign_bits(
                        (result.width() + 1).saturating_sub(a.signed_bits() + b.signed_bits()),
                    )
            }
            Op::UMulHigh => result.at_most((arg(0).max() * arg(1).max()) >> 32),
            Op::Shl | Op::LShr | Op::AShr => result.shifted(op, arg(0), arg(1)),
            Op::UMin => arg(0).meet(arg(1)).at_most(arg(0).max().min(arg(1).max())),
            Op::UMax => arg(0).meet(arg(1)),
            Op::SMin => arg(0).meet(arg(1)).between(
                arg(0).range(true).0.min(arg(1).range(true).0),
                arg(0).range(true).1.min(arg(1).range(true).1),
            ),
            Op::SMax => arg(0).meet(arg(1)).between(
                arg(0).range(true).0.max(arg(1).range(true).0),
                arg(0).range(true).1.max(arg(1).range(true).1),
            ),
            Op::USubSat => result.at_most(arg(0).max()),
            Op::Abs => result.at_most(1 << (arg(0).signed_bits() - 1)),
            Op::Ctpop => result.at_most(arg(0).max().count_ones().into()),
            Op::Ctlz | Op::Cttz if arg(0).ones != 0 => result.at_most(31),
            Op::Ctlz | Op::Cttz => result.between(-1, 31),
            Op::ZExt => result.at_most(mask(arg(0).width())),
            Op::SExt => result.with_sign_bits(result.width() + 1 - arg(0).width()),
            Op::Select => arg(1).meet(arg(2)),
            Op::Freeze => arg(0),
            Op::Bitcast if arg(0).width == result.width => Self { canonical: false, ..arg(0) },
            Op::Target(TargetOp::Pack) if ty == Type::I64 => {
                let (low, high) = (arg(0), arg(1));
                result
                    .with_bits(low.zeros | high.zeros << 32, low.ones | high.ones << 32)
                    .with_sign_bits(high.sign_bits())
            }
            Op::FNeg => Self { canonical: arg(0).canonical, ..result },
            Op::FAbs => Self { canonical: arg(0).canonical, ..result.at_most(result.max() >> 1) },
            Op::MinNum | Op::MaxNum => {
                Self { canonical: arg(0).canonical && arg(1).canonical, ..result }
            }
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv { .. } | Op::Fma | Op::FMulAdd => {
                result.canonical()
            }
            Op::Floor | Op::Ceil | Op::FTrunc | Op::RoundEven | Op::Ldexp => result.canonical(),
            Op::Canonicalize | Op::FpExt | Op::FpTrunc | Op::SiToFp | Op::UiToFp => {
                result.canonical()
            }
            _ => result,
        }
    }

    pub fn canonical(self) -> Self {
        Self { canonical: true, ..self }
    }

    /// The facts of dword `index` of a 64-bit value.
    pub fn half(self, index: u32) -> Self {
        let (result, shift) = (Self::unknown(Type::I32), 32 * index);
        let sign_bits = self.sign_bits().saturating_sub(32 - shift);
        result.with_bits(self.zeros >> shift, self.ones >> shift).with_sign_bits(sign_bits)
    }

    /// These facts, and that the value lies between these signed bounds.
    pub fn between(self, least: i128, greatest: i128) -> Self {
        if least >= 0 {
            return self.at_most(greatest as u64);
        }
        let magnitude = (!least).max(greatest) as u64;
        self.with_sign_bits(magnitude.leading_zeros().saturating_sub(64 - self.width()))
    }

    /// A bit of a sum is known where both addends' bits are, and where the least and the greatest
    /// sum carry alike into it.
    fn sum(self, a: Self, b: Self, carry: u64) -> Self {
        let greatest = a.max().wrapping_add(b.max()).wrapping_add(carry);
        let least = a.ones.wrapping_add(b.ones).wrapping_add(carry);
        let carries_differ = (greatest ^ a.max() ^ b.max()) ^ (least ^ a.ones ^ b.ones);
        let known = (a.zeros | a.ones) & (b.zeros | b.ones) & !carries_differ;
        self.with_bits(!least & known, least & known)
    }

    fn shifted(self, op: Op, a: Self, amount: Self) -> Self {
        let width = self.width();
        let least = amount.ones as u32 & (width - 1);
        let most = amount.max() as u32 & (width - 1);
        match op {
            Op::Shl => {
                let bits = if least == most {
                    self.with_bits(a.zeros << least, a.ones << least)
                } else if a.leading_zeros() > most {
                    self.at_most(a.max() << most)
                } else {
                    self
                };
                bits.with_trailing_zeros(a.trailing_zeros() + least)
                    .with_sign_bits(a.sign_bits().saturating_sub(most))
            }
            Op::LShr if least == most => self.with_bits(!(a.max() >> least), a.ones >> least),
            Op::LShr => self.at_most(a.max() >> least),
            _ if least == most => {
                let shift = |bits| (signed(bits, width) >> least) as u64;
                self.with_bits(shift(a.zeros), shift(a.ones)).with_sign_bits(a.sign_bits() + least)
            }
            _ => self.with_sign_bits(a.sign_bits() + least),
        }
    }
}
