//! IEEE 754 arithmetic on bit patterns, in every rounding and denormal mode.
//!
//! Every format's values are exact in an `f64`, which carries them between decoding and rounding.
//! Sums and products are formed exactly in integers and rounded once, unless the host's own
//! arithmetic gives the same answer.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    /// `bf16`: the high half of a single.
    Brain,
    Single,
    Double,
}

/// In the order of the mode register's codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Format {
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Format::Half => 10,
            Format::Brain => 7,
            Format::Single => 23,
            Format::Double => 52,
        }
    }

    pub const fn bias(self) -> i32 {
        match self {
            Format::Half => 15,
            Format::Brain | Format::Single => 127,
            Format::Double => 1023,
        }
    }

    pub const fn infinity(self) -> u64 {
        (2 * self.bias() as u64 + 1) << self.fraction_bits()
    }

    pub const fn sign(self) -> u64 {
        self.infinity() + (1 << self.fraction_bits())
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    /// What an invalid operation gives.
    pub const fn default_nan(self) -> u64 {
        self.sign() | self.infinity() | self.quiet_bit()
    }

    /// The biased exponent field.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.infinity()) >> self.fraction_bits()) as i32
    }

    pub fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    pub fn is_signaling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub fn is_finite(self, bits: u64) -> bool {
        bits & self.infinity() != self.infinity()
    }

    pub fn is_zero(self, bits: u64) -> bool {
        bits & (self.sign() - 1) == 0
    }

    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Format::Half => half::f16::from_bits(bits as u16).to_f64(),
            Format::Brain => single(bits << 16).into(),
            Format::Single => single(bits).into(),
            Format::Double => f64::from_bits(bits),
        }
    }

    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        match self {
            _ if value.is_nan() => self.default_nan(),
            Format::Double => value.to_bits(),
            Format::Single if rounding == Rounding::NearestEven => (value as f32).to_bits().into(),
            _ if value.is_infinite() => sign | self.infinity(),
            _ => self.round(Format::Double.exact(value.to_bits()), rounding),
        }
    }

    /// The value of a finite number.
    pub fn exact(self, bits: u64) -> Exact {
        let field = self.exponent(bits);
        let hidden = 1 << self.fraction_bits();
        Exact {
            negative: bits & self.sign() != 0,
            significand: (bits & (hidden - 1) | if field == 0 { 0 } else { hidden }).into(),
            exponent: field.max(1) - self.bias() - self.fraction_bits() as i32,
        }
    }

    pub fn round(self, value: Exact, rounding: Rounding) -> u64 {
        let sign = if value.negative { self.sign() } else { 0 };
        if value.significand == 0 {
            return sign;
        }
        let Exact { significand, exponent, .. } = value.normalized();
        let field = (exponent + Exact::TOP + self.bias()).clamp(1, 2 * self.bias() + 1);
        let last_place = field - self.bias() - self.fraction_bits() as i32;
        let away = rounding == if value.negative { Rounding::Down } else { Rounding::Up };
        if field > 2 * self.bias() {
            let to_infinity = away || rounding == Rounding::NearestEven;
            return sign | (self.infinity() - u64::from(!to_infinity));
        }
        let dropped = (last_place - exponent).min(Exact::TOP + 2) as u32;
        let kept = (significand >> dropped) as u64;
        let (rest, half) = (significand & ((1 << dropped) - 1), 1 << (dropped - 1));
        let increment = match rounding {
            Rounding::NearestEven => rest > half || (rest == half && kept & 1 == 1),
            _ => away && rest != 0,
        };
        // The hidden bit of `kept`, and any carry out of it, add to the exponent field.
        sign | (((field as u64 - 1) << self.fraction_bits()) + kept + u64::from(increment))
    }
}

/// `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    /// Where a normalized significand's leading bit is, leaving room for a carry.
    const TOP: i32 = 125;

    pub fn normalized(self) -> Exact {
        let shift = Self::TOP - self.significand.ilog2() as i32;
        let significand = if shift < 0 {
            shift_sticky(self.significand, -shift)
        } else {
            self.significand << shift
        };
        Exact { significand, exponent: self.exponent - shift, ..self }
    }

    pub fn scaled(self, power: i32) -> Exact {
        Exact { exponent: self.exponent + power, ..self }
    }

    fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// Exact but for a sticky bit far below any format's last place.
    fn plus(self, other: Exact, rounding: Rounding) -> Exact {
        let cancelled = Exact { negative: rounding == Rounding::Down, significand: 0, exponent: 0 };
        match (self.significand, other.significand) {
            (0, 0) if self.negative != other.negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let (a, b) = (self.normalized(), other.normalized());
        let a_is_larger = (a.exponent, a.significand) > (b.exponent, b.significand);
        let (large, small) = if a_is_larger { (a, b) } else { (b, a) };
        let aligned = shift_sticky(small.significand, large.exponent - small.exponent);
        if large.negative == small.negative {
            Exact { significand: large.significand + aligned, ..large }
        } else if large.significand == aligned {
            cancelled
        } else {
            Exact { significand: large.significand - aligned, ..large }
        }
    }
}

fn shift_sticky(value: u128, shift: i32) -> u128 {
    let shift = shift.min(127);
    value >> shift | u128::from(value & ((1 << shift) - 1) != 0)
}

/// What `min` and `max` make of a signaling NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signaling {
    /// The result is that NaN, made quiet.
    Propagates,
    /// It is like any other NaN, and two give the second unchanged.
    Ignored,
    /// It gives way to a number, and two NaNs give the first, made quiet.
    Quieted,
}

/// One format under one setting of the mode register.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub format: Format,
    pub rounding: Rounding,
    pub flush_inputs: bool,
    pub flush_results: bool,
    pub signaling: Signaling,
    /// Whether an overflow gives the greatest finite value.
    pub saturates: bool,
}

impl Float {
    /// For an instruction that ignores the mode register: it rounds to nearest and keeps denormals.
    pub const fn plain(format: Format) -> Float {
        let (rounding, signaling) = (Rounding::NearestEven, Signaling::Propagates);
        Float {
            format,
            rounding,
            flush_inputs: false,
            flush_results: false,
            signaling,
            saturates: false,
        }
    }

    /// The same, for an instruction that has no denormals whatever the mode.
    pub fn flushing(self) -> Float {
        Float { flush_inputs: true, flush_results: true, ..self }
    }

    pub fn input(self, bits: u64) -> u64 {
        if self.flush_inputs { self.format.flush(bits) } else { bits }
    }

    pub fn output(self, bits: u64) -> u64 {
        if self.flush_results { self.format.flush(bits) } else { bits }
    }

    pub fn value(self, bits: u64) -> f64 {
        self.format.decode(self.input(bits))
    }

    pub fn result(self, value: f64) -> u64 {
        let bits = self.format.encode(value, self.rounding);
        if value.is_finite() { self.rounded(bits) } else { bits }
    }

    /// The result for `bits`, which is a finite value after rounding.
    fn rounded(self, bits: u64) -> u64 {
        self.output(bits - u64::from(self.saturates && !self.format.is_finite(bits)))
    }

    /// The first NaN among `inputs`, made quiet.
    pub fn propagated_nan(self, inputs: &[u64]) -> Option<u64> {
        let nan = inputs.iter().find(|&&bits| self.format.is_nan(bits))?;
        Some(nan | self.format.quiet_bit())
    }

    pub fn unary(self, a: u64, function: impl Fn(f64) -> f64) -> u64 {
        self.propagated_nan(&[a]).unwrap_or_else(|| self.result(function(self.value(a))))
    }

    /// The host's answer, if the mode is the host's and no NaN is involved.
    #[inline]
    fn on_host(self, single: impl Fn() -> f32, double: impl Fn() -> f64) -> Option<u64> {
        let bits = match self.format {
            _ if self.rounding != Rounding::NearestEven => return None,
            Format::Half | Format::Brain => return None,
            Format::Single => single().to_bits().into(),
            Format::Double => double().to_bits(),
        };
        (!self.format.is_nan(bits)).then(|| self.output(bits))
    }

    pub fn add(self, a: u64, b: u64) -> u64 {
        let (a, b) = (self.input(a), self.input(b));
        self.on_host(|| single(a) + single(b), || f64::from_bits(a) + f64::from_bits(b))
            .unwrap_or_else(|| self.scaled_fma(a, self.format.one(), b, 0))
    }

    pub fn sub(self, a: u64, b: u64) -> u64 {
        self.add(a, if self.format.is_nan(b) { b } else { b ^ self.format.sign() })
    }

    pub fn mul(self, a: u64, b: u64) -> u64 {
        let (a, b) = (self.input(a), self.input(b));
        self.on_host(|| single(a) * single(b), || f64::from_bits(a) * f64::from_bits(b))
            .unwrap_or_else(|| self.scaled_fma(a, b, (a ^ b) & self.format.sign(), 0))
    }

    pub fn fma(self, a: u64, b: u64, c: u64) -> u64 {
        let (a, b, c) = (self.input(a), self.input(b), self.input(c));
        let double = || f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c));
        self.on_host(|| single(a).mul_add(single(b), single(c)), double)
            .unwrap_or_else(|| self.scaled_fma(a, b, c, 0))
    }

    /// Rounds the product and the sum apart, and has no denormals.
    pub fn mad(self, a: u64, b: u64, c: u64) -> u64 {
        self.flushing().add(self.flushing().mul(a, b), c)
    }

    /// `(a * b + c) * 2^power`, rounded once. The inputs are not flushed.
    pub fn scaled_fma(self, a: u64, b: u64, c: u64, power: i32) -> u64 {
        let format = self.format;
        if let Some(nan) = self.propagated_nan(&[a, b, c]) {
            return nan;
        }
        if !format.is_finite(a) || !format.is_finite(b) {
            return self.result(format.decode(a) * format.decode(b) + format.decode(c));
        }
        if !format.is_finite(c) {
            return c;
        }
        let sum = format.exact(a).times(format.exact(b)).plus(format.exact(c), self.rounding);
        self.rounded(format.round(sum.scaled(power), self.rounding))
    }

    pub fn ldexp(self, a: u64, power: i64) -> u64 {
        let (a, beyond_range) = (self.input(a), 4 * i64::from(self.format.bias()));
        let power = power.clamp(-beyond_range, beyond_range) as i32;
        self.scaled_fma(a, self.format.one(), a & self.format.sign(), power)
    }

    /// The fraction in [0.5, 1) and the exponent. Zero, infinity and NaN have exponent 0.
    pub fn frexp(self, a: u64) -> (u64, i32) {
        let a = self.input(a);
        if !self.format.is_finite(a) || self.format.is_zero(a) {
            return (self.propagated_nan(&[a]).unwrap_or(a), 0);
        }
        let value = self.format.exact(a);
        let exponent = value.exponent + value.significand.ilog2() as i32 + 1;
        (self.format.round(value.scaled(-exponent), self.rounding), exponent)
    }

    pub fn min(self, a: u64, b: u64) -> u64 {
        self.choose(a, b, std::cmp::Ordering::Less)
    }

    pub fn max(self, a: u64, b: u64) -> u64 {
        self.choose(a, b, std::cmp::Ordering::Greater)
    }

    /// Prefers a number to a NaN, and orders the negative zero below the positive one.
    fn choose(self, a: u64, b: u64, wanted: std::cmp::Ordering) -> u64 {
        let (format, a, b) = (self.format, self.input(a), self.input(b));
        let propagates = self.signaling == Signaling::Propagates;
        self.output(if propagates && format.is_signaling(a) {
            a | format.quiet_bit()
        } else if propagates && format.is_signaling(b) {
            b | format.quiet_bit()
        } else if self.signaling == Signaling::Quieted && format.is_nan(a) && format.is_nan(b) {
            a | format.quiet_bit()
        } else if format.is_nan(a) {
            b
        } else if format.is_nan(b) || format.decode(a).total_cmp(&format.decode(b)) == wanted {
            a
        } else {
            b
        })
    }

    pub fn minimum(self, a: u64, b: u64) -> u64 {
        self.either_nan(a, b).unwrap_or_else(|| self.min(a, b))
    }

    pub fn maximum(self, a: u64, b: u64) -> u64 {
        self.either_nan(a, b).unwrap_or_else(|| self.max(a, b))
    }

    /// A signaling NaN goes before a quiet one.
    fn either_nan(self, a: u64, b: u64) -> Option<u64> {
        let second_first = self.format.is_signaling(b) && !self.format.is_signaling(a);
        self.propagated_nan(&if second_first { [b, a] } else { [a, b] })
    }

    pub fn median(self, a: u64, b: u64, c: u64) -> u64 {
        if self.propagated_nan(&[a, b, c]).is_some() {
            return self.min(self.min(a, b), c);
        }
        self.max(self.min(a, b), self.min(self.max(a, b), c))
    }

    /// Converts to another format. A NaN keeps its sign and the top of its payload.
    pub fn convert(self, a: u64, to: Float) -> u64 {
        if !self.format.is_nan(a) {
            return to.result(self.value(a));
        }
        let sign = if a & self.format.sign() == 0 { 0 } else { to.format.sign() };
        let payload = a << (64 - self.format.fraction_bits()) >> (64 - to.format.fraction_bits());
        sign | to.format.infinity() | to.format.quiet_bit() | payload
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn float(format: Format, rounding: Rounding) -> Float {
        Float { rounding, ..Float::plain(format) }
    }

    /// Any number, with extreme exponents and short fractions made common.
    pub fn awkward(random: &mut fastrand::Rng, format: Format) -> u64 {
        let top = 2 * format.bias() as u64 + 1;
        let exponent = match random.u8(..4) {
            0 => random.u64(..3),
            1 => top - random.u64(..3),
            2 => top / 2 + random.u64(..3),
            _ => random.u64(..top),
        };
        let bits = format.fraction_bits();
        let fraction = random.u64(..1 << bits) >> random.u32(..=bits) << random.u32(..=bits);
        (random.u64(..) & format.sign()) | exponent << bits | fraction & ((1 << bits) - 1)
    }

    #[test]
    fn exact_arithmetic_agrees_with_the_host() {
        let mut random = fastrand::Rng::with_seed(1);
        for format in [Format::Single, Format::Double] {
            let float = float(format, Rounding::NearestEven);
            for _ in 0..50_000 {
                let [a, b, c] = [(); 3].map(|()| awkward(&mut random, format));
                assert_eq!(float.scaled_fma(a, b, c, 0), float.fma(a, b, c), "{a:x} {b:x} {c:x}");
            }
        }
    }

    #[test]
    fn directed_rounding_brackets_the_exact_result() {
        let (one, tiny, largest) = (0x3c00, 0x0001, 0x7bff);
        for (rounding, above, below, overflow, cancelled) in [
            (Rounding::NearestEven, 0x3c00, 0x3c00, 0x7c00, 0),
            (Rounding::Up, 0x3c01, 0x3c00, 0x7c00, 0),
            (Rounding::Down, 0x3c00, 0x3bff, 0x7bff, 0x8000),
            (Rounding::TowardZero, 0x3c00, 0x3bff, 0x7bff, 0),
        ] {
            let half = float(Format::Half, rounding);
            assert_eq!(half.add(one, tiny), above);
            assert_eq!(half.sub(one, tiny), below);
            assert_eq!(half.mul(largest, largest), overflow);
            assert_eq!(half.sub(one, one), cancelled);
        }
    }

    #[test]
    fn denormals_are_flushed_only_where_the_mode_says() {
        let keeping = float(Format::Single, Rounding::NearestEven);
        let (smallest_normal, half) = (0x0080_0000, 0x3f00_0000);
        assert_eq!(keeping.mul(smallest_normal, half), 0x0040_0000);
        assert_eq!(Float { flush_results: true, ..keeping }.mul(smallest_normal, half), 0);
        assert_eq!(Float { flush_inputs: true, ..keeping }.add(0x0040_0000, 0x0040_0000), 0);
        assert_eq!(keeping.mad(smallest_normal, half, 0), 0);
    }

    #[test]
    fn only_ieee_mode_answers_a_signaling_nan_with_a_nan() {
        let ieee = float(Format::Half, Rounding::NearestEven);
        let (one, quiet, signaling) = (0x3c00, 0x7e00, 0x7c01);
        assert_eq!(ieee.min(quiet, one), one);
        assert_eq!(ieee.min(one, signaling), 0x7e01);
        for (rule, of_two) in [(Signaling::Ignored, signaling), (Signaling::Quieted, 0x7e01)] {
            let float = Float { signaling: rule, ..ieee };
            assert_eq!([one, signaling].map(|a| float.min(a, signaling)), [one, of_two]);
        }
        assert_eq!((ieee.min(0, 0x8000), ieee.max(0x8000, 0)), (0x8000, 0));
    }
}
