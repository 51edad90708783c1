//! From a written number to the inline constant or the literal that an operand of some type takes for it.

use half::{bf16, f16};
use wavec_target::{Accepts, Operand, OperandType};

use super::operand::{Value, Written, fits};
use super::{Parser, Result, fault};

/// `value` rounded for an operand of type `ty`, unless it overflows or loses bits to underflow.
fn float_bits(value: f64, ty: OperandType) -> Option<u64> {
    let (bits, rounded, is_normal) = match ty {
        OperandType::B64 | OperandType::F64 => return Some(value.to_bits()),
        OperandType::F16 | OperandType::F16x2 => {
            let half = f16::from_f64(value);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        OperandType::Bf16 | OperandType::Bf16x2 => {
            let half = bf16::from_f64(value);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        _ => {
            let single = value as f32;
            (single.to_bits().into(), single.into(), single.is_normal())
        }
    };
    (is_normal || rounded == value).then_some(bits)
}

impl Written {
    /// The whole literal that LLVM writes for a 16-bit operand, if that is more than the half which is read.
    pub fn whole_dword(&self, ty: OperandType, accepts: Accepts) -> Option<u32> {
        match self.value {
            Value::Integer(value) if ty == OperandType::B16 || accepts == Accepts::Literal => {
                Some(value as u32)
            }
            Value::Float(value) if ty == OperandType::B16 => Some((value as f32).to_bits()),
            _ => None,
        }
    }
}

impl Parser<'_, '_> {
    /// Takes a float such as `-0x1.8p-3`.
    pub fn hex_float(&mut self) -> Option<f64> {
        let mut ahead = self.cursor;
        let sign = if ahead.eat("-") { -1.0 } else { 1.0 };
        let word = ahead.word();
        let (digits, exponent) =
            word.strip_prefix("0x").or(word.strip_prefix("0X"))?.split_once(['p', 'P'])?;
        let exponent: i32 = match exponent {
            "" if ahead.eat("-") => -ahead.word().parse::<i32>().ok()?,
            "" if ahead.eat("+") => ahead.word().parse().ok()?,
            _ => exponent.parse().ok()?,
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
        // In two steps, since the power alone may be out of range where the product is not.
        let scale =
            exponent.saturating_sub(4 * i32::try_from(fraction.len()).ok()?).clamp(-2000, 2000);
        self.cursor = ahead;
        Some(sign * mantissa as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
    }

    /// A constant operand. With `signs`, its `neg` and `abs` are applied to its value, for a form that has no
    /// place for them.
    pub fn constant(
        &self,
        written: &Written,
        ty: OperandType,
        accepts: Accepts,
        signs: bool,
    ) -> Result<Operand> {
        let ty = match ty.of_constant() {
            // A mask takes the floats of an integer of its width.
            OperandType::Mask if self.target.mask_dwords() == 2 => OperandType::B64,
            OperandType::Mask => OperandType::B32,
            ty => ty,
        };
        let may_inline = !written.literal && accepts != Accepts::Literal;
        let (neg, abs) = (signs && written.neg, signs && written.abs);
        let constant = match written.value {
            Value::Float(value) => {
                let magnitude = if abs { value.abs() } else { value };
                self.float_constant(if neg { -magnitude } else { magnitude }, ty, may_inline)
            }
            Value::Integer(value) => {
                let sign = |on: bool| {
                    i64::from(on) << if ty.is_16_bit() || ty.is_packed() { 15 } else { 31 }
                };
                let truncated =
                    if ty.is_16_bit() { value as u16 as i64 } else { value as u32 as i64 };
                let is_signed = (neg || abs) && fits(value, if ty.is_16_bit() { 16 } else { 32 });
                let value = if is_signed { truncated & !sign(abs) ^ sign(neg) } else { value };
                self.integer_constant(value, ty, may_inline)
            }
            Value::Register(_) | Value::Symbolic(_) => Err("expected a constant"),
        };
        constant.or_else(|cause| fault(written.at, cause))
    }

    fn float_constant(
        &self,
        value: f64,
        ty: OperandType,
        may_inline: bool,
    ) -> std::result::Result<Operand, &'static str> {
        let inline = |bits, ty| self.target.inline_constant(bits, ty).filter(|_| may_inline);
        // An inline bfloat is cut off, not rounded, and a 16-bit integer gets the floats of a dword.
        if matches!(ty, OperandType::B16 | OperandType::Bf16 | OperandType::Bf16x2)
            && let Some(inline) =
                float_bits(value, OperandType::F32).and_then(|it| inline(it, OperandType::F32))
            && inline.integer().is_none_or(|it| it == 0)
        {
            return Ok(inline);
        }
        let in_range = ty != OperandType::B16 || float_bits(value, OperandType::F16).is_some();
        let bits = float_bits(value, ty)
            .filter(|_| in_range)
            .ok_or("the float is out of this operand's range")?;
        match ty {
            OperandType::B16 => Ok(Operand::Literal(bits as u32 & 0xffff)),
            OperandType::B64 => {
                inline(bits, ty).ok_or("a 64-bit integer operand takes no float literal")
            }
            OperandType::F64 => {
                let high = Operand::Literal((bits >> 32) as u32);
                Ok(inline(bits, ty).or_else(|| inline(bits >> 32 << 32, ty)).unwrap_or(high))
            }
            _ => Ok(inline(bits, ty).unwrap_or(Operand::Literal(bits as u32))),
        }
    }

    fn integer_constant(
        &self,
        value: i64,
        ty: OperandType,
        may_inline: bool,
    ) -> std::result::Result<Operand, &'static str> {
        let inline = |bits| self.target.inline_constant(bits, ty).filter(|_| may_inline);
        if ty.is_16_bit() {
            // 0xffff is -1 only as a float.
            let is_inline = ty != OperandType::B16 || Operand::inline_integer(value).is_some();
            let constant = inline(value as u64)
                .filter(|_| is_inline)
                .unwrap_or(Operand::Literal(value as u32 & 0xffff));
            return fits(value, 16).then_some(constant).ok_or("the number does not fit in 16 bits");
        }
        match inline(value as u64) {
            Some(inline) if ty.is_64_bit() || fits(value, 32) => Ok(inline),
            _ if !fits(value, 32) => Err("the number does not fit in 32 bits"),
            // Such a number is a double's high half.
            _ if ty == OperandType::F64 => {
                Ok(inline((value as u64) << 32).unwrap_or(Operand::Literal(value as u32)))
            }
            _ => Ok(Operand::Literal(value as u32)),
        }
    }
}
