//! Numbers, as the bits of a type.

use super::{Reader, Result, shown};
use crate::{Error, Kind, Type};
use half::{bf16, f16};

const DOUBLE_FRACTION_BITS: u32 = 52;

impl Reader<'_> {
    /// A literal of a scalar type, if one comes next. An integer gives its low 64 bits, which may
    /// go beyond the type's width.
    #[inline]
    pub(super) fn scalar_literal(&mut self, ty: Type) -> Result<Option<u64>> {
        let first = self.text.peek();
        let is_number = first.is_ascii_digit() || first == b'-' || first == b'+';
        Ok(match ty.kind() {
            _ if ty.is_vector() => None,
            Kind::Int => {
                let negative = usize::from(first == b'-');
                if let Some((value, len)) = self.text.digits(negative) {
                    self.text.advance(negative + len);
                    Some(if negative == 1 { value.wrapping_neg() } else { value })
                } else if ty == Type::I1 && self.text.eat_word(b"true") {
                    Some(1)
                } else if ty == Type::I1 && self.text.eat_word(b"false") {
                    Some(0)
                } else {
                    self.integer_limbs(ty)?.map(|limbs| limbs[0])
                }
            }
            Kind::Float | Kind::BFloat if is_number => Some(self.float_literal(ty)?),
            Kind::Pointer if self.text.eat_word(b"null") => Some(0),
            _ => None,
        })
    }

    /// An integer literal of any width, if one comes next, least significant limb first.
    pub(super) fn integer_limbs(&mut self, ty: Type) -> Result<Option<Vec<u64>>> {
        let word = self.text.word();
        let (negative, radix, digits) = match word {
            [b'u', b'0', b'x', digits @ ..] => (false, 16, digits),
            [b'-', digits @ ..] => (true, 10, digits),
            [b'0'..=b'9', ..] => (false, 10, word),
            _ => return Ok(None),
        };
        if digits.is_empty() {
            return Err(self.not_a_constant_of(ty));
        }
        let mut limbs = vec![0u64; ty.bits().div_ceil(64) as usize];
        for &digit in digits {
            let digit =
                (digit as char).to_digit(radix).ok_or_else(|| self.not_a_constant_of(ty))?;
            let mut carry = u128::from(digit);
            for limb in &mut limbs {
                carry += u128::from(*limb) * u128::from(radix);
                (*limb, carry) = (carry as u64, carry >> 64);
            }
        }
        if negative {
            let mut carry = true;
            for limb in &mut limbs {
                (*limb, carry) = (!*limb).overflowing_add(carry.into());
            }
        }
        if let Some(top) = limbs.last_mut() {
            *top &= u64::MAX >> (ty.bits().wrapping_neg() % 64);
        }
        self.text.advance(word.len());
        Ok(Some(limbs))
    }

    fn float_literal(&mut self, ty: Type) -> Result<u64> {
        let rest = self.text.rest();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
        let token = &rest[..rest.iter().take_while(is_part).count()];
        let hex = |digits| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let bits = match token {
            [b'0', b'x', b'H', digits @ ..] => hex(digits).filter(|_| ty == Type::F16),
            [b'0', b'x', b'R', digits @ ..] => hex(digits).filter(|_| ty == Type::BF16),
            _ => {
                let double = match token.strip_prefix(b"0x") {
                    Some(digits) => hex(digits).map(f64::from_bits),
                    None if !token.contains(&b'.') => None,
                    None => str::from_utf8(token).ok().and_then(|text| text.parse().ok()),
                };
                let double = double.ok_or_else(|| self.not_a_constant_of(ty))?;
                Some(narrow(double, ty).ok_or_else(|| {
                    let (token, ty) = (shown(token), self.lower.module.types.name(ty));
                    self.text.error(format!("`{ty}` cannot hold `{token}` exactly"))
                })?)
            }
        };
        let bits = bits.filter(|bits| bits >> (ty.bits() - 1) <= 1);
        let bits = bits.ok_or_else(|| self.not_a_constant_of(ty))?;
        self.text.advance(token.len());
        Ok(bits)
    }

    #[cold]
    pub(super) fn not_a_constant_of(&self, ty: Type) -> Box<Error> {
        let words: [&[u8]; 7] =
            [b"undef", b"poison", b"zeroinitializer", b"null", b"true", b"false", b"splat"];
        let what = format!("a value of type `{}`", self.lower.module.types.name(ty));
        self.text.unknown_word(&what, words.into_iter())
    }
}

/// The bits of `double` in the float type `ty`, if that loses nothing.
fn narrow(double: f64, ty: Type) -> Option<u64> {
    let (bits, back, fraction_bits) = match ty {
        Type::F64 => return Some(double.to_bits()),
        Type::F32 => ((double as f32).to_bits().into(), (double as f32).into(), 23),
        Type::F16 => (f16::from_f64(double).to_bits().into(), f16::from_f64(double).to_f64(), 10),
        _ => (bf16::from_f64(double).to_bits().into(), bf16::from_f64(double).to_f64(), 7),
    };
    if !double.is_nan() {
        return (back == double).then_some(bits);
    }
    // Conversion may quiet a NaN, so its payload is moved by hand.
    let (double, dropped) = (double.to_bits(), DOUBLE_FRACTION_BITS - fraction_bits);
    let magnitude = (double >> dropped) & ((1 << (ty.bits() - 1)) - 1);
    (double.trailing_zeros() >= dropped).then_some(double >> 63 << (ty.bits() - 1) | magnitude)
}
