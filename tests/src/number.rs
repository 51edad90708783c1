//! The IR's number types, with their values held as bits in a `u128`.

use fastrand::Rng;
use half::{bf16, f16};
use std::fmt;

/// An integer of up to 128 bits, a float, or a vector of either. Methods concern one element.
#[derive(Clone, Copy, PartialEq)]
pub struct Ty {
    element: &'static str,
    pub bits: u32,
    lanes: Option<u32>,
}

impl Ty {
    /// The type as LLVM spells it: `i24`, `<3 x half>`.
    pub fn new(name: &'static str) -> Self {
        let (lanes, element) = match name.trim_matches(['<', '>']).split_once(" x ") {
            Some((lanes, element)) => (lanes.parse().ok(), element),
            None => (None, name),
        };
        let bits = match element {
            "half" | "bfloat" => 16,
            "float" => 32,
            "double" => 64,
            integer => integer[1..].parse().expect("a number type"),
        };
        Self { element, bits, lanes }
    }

    /// The same shape with other elements.
    pub fn of(self, element: &'static str) -> Self {
        Self { lanes: self.lanes, ..Self::new(element) }
    }

    pub fn element(self) -> Self {
        Self { lanes: None, ..self }
    }

    pub fn is_vector(self) -> bool {
        self.lanes.is_some()
    }

    pub fn lanes(self) -> u32 {
        self.lanes.unwrap_or(1)
    }

    pub fn is_float(self) -> bool {
        !self.element.starts_with('i')
    }

    /// The type as it appears in an intrinsic's name.
    pub fn mangled(self) -> String {
        let lanes = self.lanes.map(|lanes| format!("v{lanes}")).unwrap_or_default();
        let kind = match self.element {
            "bfloat" => "bf",
            _ if self.is_float() => "f",
            _ => "i",
        };
        format!("{lanes}{kind}{}", self.bits)
    }

    /// All ones.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The highest bit.
    pub fn sign(self) -> u128 {
        1 << (self.bits - 1)
    }

    pub fn signed(self, bits: u128) -> i128 {
        (bits << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    pub fn float(self, bits: u128) -> f64 {
        match self.element {
            "half" => f16::from_bits(bits as u16).to_f64(),
            "bfloat" => bf16::from_bits(bits as u16).to_f64(),
            "float" => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The bits of the float nearest to `value`.
    pub fn round(self, value: f64) -> u128 {
        // Rounding to odd first makes the second rounding the only one that counts.
        let near = value as f32;
        let too_far = u32::from(f64::from(near).abs() > value.abs());
        let odd = f32::from_bits((near.to_bits() - too_far) | u32::from(f64::from(near) != value));
        match self.element {
            "half" => f16::from_f32(odd).to_bits().into(),
            "bfloat" => bf16::from_f32(odd).to_bits().into(),
            "float" => near.to_bits().into(),
            _ => value.to_bits().into(),
        }
    }

    /// A value as the IR spells it.
    pub fn literal(self, bits: u128) -> String {
        match self.element {
            "half" => format!("0xH{bits:04X}"),
            "bfloat" => format!("0xR{bits:04X}"),
            _ if self.is_float() => format!("0x{:016X}", self.float(bits).to_bits()),
            _ => self.signed(bits).to_string(),
        }
    }

    /// A random value, often one at which arithmetic changes its behaviour. No NaN signals.
    pub fn sample(self, rng: &mut Rng) -> u128 {
        let (any, power) = (rng.u128(..) & self.mask(), 1u128 << rng.u32(..self.bits));
        if !self.is_float() {
            let edges = [0, 1, u128::MAX, self.sign(), self.sign() - 1];
            let bits = match rng.u32(..8) {
                0 => edges[rng.usize(..edges.len())],
                1 => power + rng.u128(..3) - 1,
                2 => rng.i128(-20..70) as u128,
                3 => rng.u128(..=u128::from(self.bits)),
                4 => any & (power - 1),
                5 => any | !(power - 1),
                _ => any,
            };
            return bits & self.mask();
        }
        let infinity = self.round(f64::INFINITY);
        let least_normal = 1 << infinity.trailing_zeros();
        let edges =
            [0, 0, 1, least_normal - 1, least_normal, infinity - 1, infinity, self.round(f64::NAN)];
        let magnitude = match rng.u32(..8) {
            0 | 1 => edges[rng.usize(..edges.len())],
            2 => self.round(f64::from(rng.u32(..20)) / 2.0),
            3 => self.round(power as f64) + rng.u128(..3) - 1,
            4 | 5 => self.round(rng.f64() * f64::from(1 << rng.u32(..12))),
            _ => any % infinity,
        };
        let magnitude = if magnitude > infinity { self.round(f64::NAN) } else { magnitude };
        magnitude | if rng.bool() { self.sign() } else { 0 }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Some(lanes) => write!(f, "<{lanes} x {}>", self.element),
            None => f.write_str(self.element),
        }
    }
}
