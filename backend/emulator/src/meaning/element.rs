//! The types of which a register holds several: the elements of matrices and of packed conversions.

use super::{Class, Format, Number, Rounding, low_bits};

/// A float of eight bits or fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Narrow {
    bits: u32,
    fraction_bits: u32,
    specials: Specials,
}

/// The codes of a narrow float that are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    None,
    /// Infinities and NaNs, as in IEEE 754.
    Ieee,
    /// The greatest magnitude is a NaN.
    TopNan,
    /// The negative zero is the only NaN, and the exponent's bias is one more than usual.
    ZeroNan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Integer(Number),
    Float(Format),
    Narrow(Narrow),
}

/// The scale that an exponent stands for. It has a single's bias, and the greatest is a NaN.
pub fn power_of_two(exponent: u8) -> f64 {
    match exponent {
        u8::MAX => f64::NAN,
        _ => 2f64.powi(i32::from(exponent) - Format::Single.bias()),
    }
}

impl Narrow {
    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The power of two that a denormal's last place is worth.
    fn least_power(self) -> i32 {
        let bias = (1 << (self.bits - self.fraction_bits - 2)) - 1;
        1 - bias - i32::from(self.specials == Specials::ZeroNan) - self.fraction_bits as i32
    }

    /// The code of the greatest finite value.
    fn greatest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.sign() - 1 - (1 << self.fraction_bits),
            Specials::TopNan => self.sign() - 2,
            Specials::None | Specials::ZeroNan => self.sign() - 1,
        }
    }

    fn decode(self, code: u64) -> f64 {
        let (negative, magnitude) = (code & self.sign() != 0, code & (self.sign() - 1));
        let value = match self.specials {
            Specials::ZeroNan if negative && magnitude == 0 => f64::NAN,
            Specials::Ieee if magnitude == self.greatest() + 1 => f64::INFINITY,
            _ if magnitude > self.greatest() => f64::NAN,
            _ => {
                let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
                let places = magnitude - (binade << self.fraction_bits);
                places as f64 * 2f64.powi(self.least_power() + binade as i32)
            }
        };
        if negative { -value } else { value }
    }

    /// Rounds to the nearest. Beyond the range it gives infinity, or else NaN, or else the greatest value.
    fn encode(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        let exponent = Format::Double.exponent(value.to_bits()) - Format::Double.bias();
        let binade = (exponent - self.fraction_bits as i32 - self.least_power()).max(0);
        let places = (value.abs() * 2f64.powi(-self.least_power() - binade)).round_ties_even();
        let magnitude = (places as u64).saturating_add((binade as u64) << self.fraction_bits);
        match self.specials {
            Specials::ZeroNan if magnitude > self.greatest() => self.sign(),
            Specials::ZeroNan if magnitude == 0 => 0,
            Specials::Ieee if value.is_nan() => sign | (self.sign() - 1),
            Specials::None => sign | magnitude.min(self.greatest()),
            _ => sign | magnitude.min(self.greatest() + 1),
        }
    }
}

impl Element {
    pub const BF16: Element = Element::Float(Format::Brain);
    pub const FP8: Element = Element::narrow(8, 3, Specials::TopNan);
    pub const BF8: Element = Element::narrow(8, 2, Specials::Ieee);

    const fn narrow(bits: u32, fraction_bits: u32, specials: Specials) -> Element {
        Element::Narrow(Narrow { bits, fraction_bits, specials })
    }

    /// The type that a word of a key names. `one_zero` chooses the 8-bit floats that have no negative
    /// zero. A type that may be signed or not is taken as unsigned.
    pub fn parse(word: &str, one_zero: bool) -> Option<Element> {
        let unsigned = |bits| Element::Integer(Number { class: Class::Unsigned, bits });
        Some(match word {
            "fp8" if one_zero => Element::narrow(8, 3, Specials::ZeroNan),
            "bf8" if one_zero => Element::narrow(8, 2, Specials::ZeroNan),
            "fp8" => Element::FP8,
            "bf8" => Element::BF8,
            "fp6" => Element::narrow(6, 3, Specials::None),
            "bf6" => Element::narrow(6, 2, Specials::None),
            "fp4" => Element::narrow(4, 1, Specials::None),
            "bf16" => Element::BF16,
            "iu8" => unsigned(8),
            "iu4" => unsigned(4),
            _ => Number::parse(word)
                .map(|it| it.format().map_or(Element::Integer(it), Element::Float))?,
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Element::Integer(Number { bits, .. }) | Element::Narrow(Narrow { bits, .. }) => bits,
            Element::Float(format) => format.sign().ilog2() + 1,
        }
    }

    /// The value of the low bits of `code`.
    #[inline]
    pub fn decode(self, code: u64) -> f64 {
        match self {
            Element::Integer(number) => number.wide(code) as i64 as f64,
            Element::Float(format) => format.decode(code),
            Element::Narrow(narrow) => narrow.decode(code),
        }
    }

    /// Adds `random`, as a fraction of the last place, and truncates.
    pub fn round_at_random(self, value: f64, random: u32) -> f64 {
        let (fraction_bits, least_power) = match self {
            Element::Integer(_) => (0, 0),
            Element::Float(it) => (it.fraction_bits(), 1 - it.bias() - it.fraction_bits() as i32),
            Element::Narrow(it) => (it.fraction_bits, it.least_power()),
        };
        let exponent = Format::Double.exponent(value.to_bits()) - Format::Double.bias();
        let place = 2f64.powi((exponent - fraction_bits as i32).max(least_power));
        let nudge = f64::from(random) / 2f64.powi(u32::BITS as i32);
        ((value.abs() / place + nudge).floor() * place).copysign(value)
    }

    /// Brings a finite value into the range of a half or a narrow float.
    pub fn saturate(self, value: f64) -> f64 {
        let greatest = match self {
            Element::Float(format @ Format::Half) => format.decode(format.infinity() - 1),
            Element::Narrow(narrow) => narrow.decode(narrow.greatest()),
            Element::Integer(_) | Element::Float(_) => return value,
        };
        if value.is_finite() { value.clamp(-greatest, greatest) } else { value }
    }

    /// The nearest float, or the integer's low bits.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Element::Integer(number) => value as i64 as u64 & low_bits(number.bits),
            Element::Float(format) => format.encode(value, Rounding::NearestEven),
            Element::Narrow(narrow) => narrow.encode(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KINDS: [(&str, bool, f64, f64); 7] = [
        ("fp8", false, 448.0, 1.0 / 512.0),
        ("bf8", false, 57344.0, 1.0 / 65536.0),
        ("fp8", true, 240.0, 1.0 / 1024.0),
        ("bf8", true, 57344.0, 1.0 / 131072.0),
        ("fp6", false, 7.5, 0.125),
        ("bf6", false, 28.0, 0.0625),
        ("fp4", false, 6.0, 0.5),
    ];

    #[test]
    fn narrow_floats_have_their_published_ranges_and_every_code_comes_back() {
        for (word, one_zero, greatest, least) in KINDS {
            let element = Element::parse(word, one_zero).unwrap();
            let codes = (0..1 << element.bits()).map(|code| (code, element.decode(code)));
            let finite = codes.clone().map(|it| it.1).filter(|value| value.is_finite());
            assert_eq!((finite.fold(0.0, f64::max), element.decode(1)), (greatest, least));
            for (code, value) in codes {
                let back = element.encode(value);
                assert!(back == code || value.is_nan() && element.decode(back).is_nan(), "{word}");
            }
        }
    }

    #[test]
    fn ties_go_to_even_and_overflow_to_what_the_type_has() {
        let round = |word, value| {
            let element = Element::parse(word, false).unwrap();
            element.decode(element.encode(value))
        };
        assert_eq!([2.5, 3.5, 0.25, -1e9].map(|it| round("fp4", it)), [2.0, 4.0, 0.0, -6.0]);
        assert_eq!((round("fp8", 464.0), round("bf8", 61440.0)), (448.0, f64::INFINITY));
        assert!(round("fp8", 465.0).is_nan());
    }
}
