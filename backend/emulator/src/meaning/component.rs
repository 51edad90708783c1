//! Converts one component of a buffer's element to and from a register's value.

use wavec_target::NumberKind;

use super::{Class, Format, Number, Rounding, low_bits};

/// The bits of a half below its sign. A narrower float is the highest of them.
const HALF_MAGNITUDE: u32 = 15;

#[derive(Clone, Copy)]
pub struct Component {
    pub kind: NumberKind,
    pub bits: u32,
}

impl Component {
    pub fn mask(self) -> u64 {
        low_bits(self.bits)
    }

    /// The value of `bits` in a register whose floats are of `precision`.
    pub fn decode(self, bits: u64, precision: Format) -> u64 {
        let integer = self.integer().wide(bits);
        let real = match self.kind {
            NumberKind::Uint | NumberKind::Sint => return integer as u64,
            NumberKind::Float => {
                let widened = bits << HALF_MAGNITUDE.saturating_sub(self.bits);
                return refloat(widened, self.float(), precision);
            }
            NumberKind::Snorm => (integer as f64 / self.one()).max(-1.0),
            _ => integer as f64 / self.one(),
        };
        precision.encode(real, Rounding::NearestEven)
    }

    pub fn encode(self, bits: u64, precision: Format) -> u64 {
        let (to, value) = (self.integer(), precision.decode(bits));
        match self.kind {
            NumberKind::Uint | NumberKind::Sint => {
                to.saturate(Number { bits: precision.sign().ilog2() + 1, ..to }.wide(bits))
            }
            NumberKind::Float if self.bits > HALF_MAGNITUDE => {
                refloat(bits, precision, self.float())
            }
            NumberKind::Float if value.is_nan() => self.mask(),
            NumberKind::Float if value <= 0.0 => 0,
            NumberKind::Float => {
                Format::Half.encode(value, Rounding::TowardZero) >> (HALF_MAGNITUDE - self.bits)
            }
            NumberKind::Unorm | NumberKind::Snorm => {
                to.saturate((value.clamp(-1.0, 1.0) * self.one()).round_ties_even() as i128)
            }
            NumberKind::Uscaled | NumberKind::Sscaled => to.saturate(value as i128),
        }
    }

    fn integer(self) -> Number {
        let signed =
            matches!(self.kind, NumberKind::Snorm | NumberKind::Sscaled | NumberKind::Sint);
        Number { class: if signed { Class::Signed } else { Class::Unsigned }, bits: self.bits }
    }

    fn float(self) -> Format {
        if self.bits == 32 { Format::Single } else { Format::Half }
    }

    /// The integer that stands for 1.
    fn one(self) -> f64 {
        match self.kind {
            NumberKind::Unorm => self.mask() as f64,
            NumberKind::Snorm => (self.mask() / 2) as f64,
            _ => 1.0,
        }
    }
}

fn refloat(bits: u64, from: Format, to: Format) -> u64 {
    if from == to { bits } else { to.encode(from.decode(bits), Rounding::NearestEven) }
}
