//! What instructions compute, apart from where their operands are.
//!
//! An instruction's key in the description names its meaning: a stem and types, as in `min3` and
//! `i16`. Each stem has one pure function of a lane's inputs, which serves every width. An
//! instruction whose key is not understood has no meaning here, and executing it is a fault.

pub mod atomic;
mod compare;
mod component;
mod division;
mod element;
mod float;
mod integer;
mod number;
mod real;
pub mod scalar;
pub mod vector;

use wavec_target::HwField;

pub use component::Component;
pub use element::{Element, power_of_two};
use float::Signaling;
pub use float::{Float, Format, Rounding};
pub use integer::next_random;
pub use number::{Class, Number};

/// One lane's sources, each zero-extended. A lane mask gives 0 or 1.
pub type Inputs = [u64; 4];
type ValueFunction = fn(&Context, &Inputs) -> u64;
type FlagFunction = fn(&Context, &Inputs) -> (u64, bool);

#[derive(Clone, Copy)]
pub enum Compute {
    Value(ValueFunction),
    /// Also gives a carry or SCC.
    Flagged(FlagFunction),
    /// Applies to the low halves and to the high halves.
    Halves(ValueFunction),
    /// Applies to the low dwords and to the high dwords.
    Dwords(ValueFunction),
}

/// A key without its unit's prefix, split into its types and the other words.
pub struct Name {
    pub stem: String,
    /// The first type.
    pub result: Number,
    /// The last type.
    pub source: Number,
}

impl Name {
    pub fn split(key: &str) -> Name {
        let mut types = key.split('_').filter_map(Number::parse);
        let result = types.next().unwrap_or(Number::DWORD);
        let words: Vec<_> = key.split('_').filter(|word| Number::parse(word).is_none()).collect();
        Name { stem: words.join("_"), result, source: types.next_back().unwrap_or(result) }
    }
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub compute: Compute,
    pub result: Number,
    pub source: Number,
    /// For a comparison, the orderings that make it true.
    condition: u8,
}

/// The floating-point fields of the mode register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    pub bits: u32,
    /// Whether the register lacks the bits that say what becomes of NaNs.
    pub fixed_nans: bool,
}

impl Mode {
    /// `rounding` and `denormals` have two bits for single precision, then two for the others.
    pub fn new(rounding: u32, denormals: u32, clamp_nan_to_zero: bool, ieee: bool) -> Mode {
        let mode = Mode::default().with_rounding(rounding).with_denormals(denormals);
        mode.with(HwField::ModeDx10Clamp, clamp_nan_to_zero.into())
            .with(HwField::ModeIeee, ieee.into())
    }

    /// The mode of a processor on which `clamp` always turns a NaN into zero, and `min` and `max`
    /// always prefer a number.
    pub fn with_fixed_nans(rounding: u32, denormals: u32) -> Mode {
        Mode { fixed_nans: true, ..Mode::new(rounding, denormals, false, false) }
    }

    pub fn with_rounding(self, fields: u32) -> Mode {
        self.with(HwField::ModeRound32, fields & 3).with(HwField::ModeRound1664, fields >> 2 & 3)
    }

    pub fn with_denormals(self, fields: u32) -> Mode {
        self.with(HwField::ModeDenorm32, fields & 3).with(HwField::ModeDenorm1664, fields >> 2 & 3)
    }

    fn with(self, field: HwField, value: u32) -> Mode {
        Mode { bits: field.bits().insert(self.bits.into(), value) as u32, ..self }
    }

    #[inline]
    fn get(self, field: HwField) -> u32 {
        field.bits().extract(self.bits.into())
    }

    /// Whether a result of 16 or 8 bits that overflows is the greatest finite value.
    #[inline]
    pub fn saturates(self) -> bool {
        self.get(HwField::ModeFp16Overflow) != 0
    }

    #[inline]
    pub fn float(self, format: Format) -> Float {
        use Rounding::*;
        let (rounding, denormals) = match format {
            Format::Single => (self.get(HwField::ModeRound32), self.get(HwField::ModeDenorm32)),
            _ => (self.get(HwField::ModeRound1664), self.get(HwField::ModeDenorm1664)),
        };
        Float {
            format,
            rounding: [NearestEven, Up, Down, TowardZero][rounding as usize],
            saturates: format == Format::Half && self.saturates(),
            flush_inputs: denormals & 1 == 0,
            flush_results: denormals & 2 == 0,
            signaling: match self.get(HwField::ModeIeee) {
                _ if self.fixed_nans => Signaling::Quieted,
                0 => Signaling::Ignored,
                _ => Signaling::Propagates,
            },
        }
    }
}

/// An operation, with everything but the sources that it depends on.
pub struct Context {
    compute: Compute,
    result: Number,
    source: Number,
    condition: u8,
    mode: Mode,
    /// The arithmetic of the sources and of the result, if they are floats.
    float: Float,
    to: Float,
    pub clamp: bool,
    /// The output modifier's code: none, times 2, times 4, halved.
    pub omod: u8,
    /// A bit for each source that is signed, in a dot product, or half precision, in a mix.
    pub source_kinds: u8,
    /// Bit `4a + 2b + c` is the result of a three-way logic operation on the bits a, b and c.
    pub truth_table: u8,
}

impl Operation {
    fn new(compute: Compute, name: &Name) -> Operation {
        Operation { compute, result: name.result, source: name.source, condition: 0 }
    }

    #[inline]
    pub fn under(&self, mode: Mode) -> Context {
        let float = |number: Number| mode.float(number.format().unwrap_or(Format::Single));
        Context {
            compute: self.compute,
            result: self.result,
            source: self.source,
            condition: self.condition,
            mode,
            float: float(self.source),
            to: float(self.result),
            clamp: false,
            omod: 0,
            source_kinds: 0,
            truth_table: 0,
        }
    }
}

impl Context {
    /// The result, of which the caller keeps the destination's width, and the flag.
    #[inline]
    pub fn evaluate(&self, inputs: &Inputs) -> (u64, bool) {
        let (value, flag) = match self.compute {
            Compute::Value(function) => (function(self, inputs), false),
            Compute::Flagged(function) => function(self, inputs),
            Compute::Halves(function) => {
                let half =
                    |shift: u32| function(self, &inputs.map(|input| input >> shift & 0xffff));
                (pack(half(0), half(16)), false)
            }
            Compute::Dwords(function) => {
                let dword = |shift: u32| {
                    let value = function(self, &inputs.map(|input| input >> shift & 0xffff_ffff));
                    (if self.clamp { self.modify_output(value) } else { value }) << shift
                };
                return (dword(0) | dword(32), false);
            }
        };
        if (self.clamp || self.omod != 0) && self.result.class == Class::Float {
            return (self.modify_output(value), flag);
        }
        (value, flag)
    }

    fn modify_output(&self, value: u64) -> u64 {
        let (float, format) = (self.to, self.to.format);
        let modify = |mut value: u64| {
            // Hardware ignores the output modifier in IEEE mode, or if results keep denormals.
            if self.omod != 0 && float.flush_results && float.signaling != Signaling::Propagates {
                let scaled = float.ldexp(value, [0, 1, 2, -1][usize::from(self.omod)]);
                value = if format.is_zero(scaled) { 0 } else { scaled };
            }
            match self.clamp {
                false => value,
                true if !format.is_nan(value) => float.min(float.max(value, 0), format.one()),
                true if self.mode.fixed_nans || self.mode.get(HwField::ModeDx10Clamp) != 0 => 0,
                true => value,
            }
        };
        match format {
            Format::Half => pack(modify(value & 0xffff), modify(value >> 16 & 0xffff)),
            _ => modify(value),
        }
    }

    #[inline]
    fn int(&self, value: u64) -> i128 {
        self.source.wide(value)
    }

    /// An integer result, which wraps unless the instruction clamps.
    #[inline]
    fn fit(&self, value: i128) -> u64 {
        if self.clamp { self.result.saturate(value) } else { value as u64 }
    }
}

fn pack(low: u64, high: u64) -> u64 {
    low & 0xffff | (high & 0xffff) << 16
}

/// A mask of the lowest `count` bits.
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}
