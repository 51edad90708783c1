//! Compares a buffer or a register with what the launch file expects of it.

use serde::Deserialize;

use crate::launch::{Hex, Literal};
use crate::meaning::{Class, Format, Number};
use crate::memory::Bytes;
use crate::unwritten::Tracked;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    #[serde(rename = "type")]
    element: Element,
    data: Hex,
    #[serde(default)]
    ulp: u64,
    #[serde(default)]
    abs: f64,
    stride: Option<usize>,
    used: Option<usize>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Element(Number);

impl TryFrom<String> for Element {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match Number::parse(&name) {
            Some(number) if number.bits.is_power_of_two() && !name.starts_with('b') => {
                Ok(Element(number))
            }
            _ => Err(format!("unknown type `{name}`: use i8 to i64, u8 to u64, f16, f32 or f64")),
        }
    }
}

/// The first element that fails, and how many do.
#[derive(Debug, PartialEq, Eq)]
pub struct Difference {
    pub element: usize,
    pub got: String,
    pub wanted: String,
    pub failures: usize,
}

impl Expectation {
    fn element_size(&self) -> usize {
        self.element.0.bits as usize / 8
    }

    pub fn validate(&self, buffer_size: usize) -> Result<(), String> {
        let size = self.data.0.len();
        if !size.is_multiple_of(self.element_size()) {
            return Err(format!("{size} bytes of expected data are not whole elements"));
        }
        if size > buffer_size {
            return Err(format!("{size} bytes are expected, but the buffer has {buffer_size}"));
        }
        match (self.stride, self.used) {
            (None, None) => Ok(()),
            (Some(stride), Some(used)) if (1..=stride).contains(&used) => Ok(()),
            _ => Err("`stride` and `used` come together, with `used` from 1 to `stride`".into()),
        }
    }

    pub fn compare(&self, buffer: &Bytes) -> Option<Difference> {
        let size = self.element_size();
        let (stride, used) = (self.stride.unwrap_or(1), self.used.unwrap_or(1));
        let mut failures = (self.data.0.chunks(size).enumerate())
            .filter(|(index, _)| index % stride < used)
            .map(|(index, wanted)| {
                let wanted = wanted.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                (index, buffer.read(index * size, size), wanted)
            })
            .filter(|&(_, got, wanted)| got.unwritten != 0 || !self.accepts(got.bits, wanted));
        let (element, got, wanted) = failures.next()?;
        let got = self.show_tracked(got);
        Some(Difference { element, got, wanted: self.show(wanted), failures: failures.count() + 1 })
    }

    fn accepts(&self, got: u64, wanted: u64) -> bool {
        let number = self.element.0;
        let Some(format) = number.format() else {
            let distance = number.wide(got).abs_diff(number.wide(wanted));
            return distance <= self.ulp.into() || distance as f64 <= self.abs;
        };
        if format.is_nan(got) || format.is_nan(wanted) {
            return format.is_nan(got) && format.is_nan(wanted);
        }
        rank(format, got).abs_diff(rank(format, wanted)) <= self.ulp
            || (format.decode(got) - format.decode(wanted)).abs() <= self.abs
    }

    fn show_tracked(&self, value: Tracked) -> String {
        match value.unwritten {
            0 => self.show(value.bits),
            mask => format!("a value with never-written bits ({mask:#x})"),
        }
    }

    fn show(&self, bits: u64) -> String {
        let width = 2 + 2 * self.element_size();
        match self.element.0.format() {
            Some(Format::Double) => format!("{:?} ({bits:#0width$x})", f64::from_bits(bits)),
            Some(format) => format!("{:?} ({bits:#0width$x})", format.decode(bits) as f32),
            None => format!("{} ({bits:#0width$x})", self.element.0.wide(bits)),
        }
    }
}

/// Both dwords as text, if they differ. A float may be off by `ulp` steps.
pub fn compare_dword(got: Option<Tracked>, wanted: Literal, ulp: u64) -> Option<(String, String)> {
    let (class, ulp) = if wanted.is_float { (Class::Float, ulp) } else { (Class::Unsigned, 0) };
    let (element, data) = (Element(Number { class, ..Number::DWORD }), Hex(Vec::new()));
    let rule = Expectation { element, data, ulp, abs: 0.0, stride: None, used: None };
    let wanted = wanted.bits.into();
    match got {
        Some(got) if got.unwritten == 0 && rule.accepts(got.bits, wanted) => None,
        _ => Some((got.map_or("nothing".into(), |it| rule.show_tracked(it)), rule.show(wanted))),
    }
}

/// The number of representable steps from zero.
fn rank(format: Format, bits: u64) -> i64 {
    let magnitude = (bits & !format.sign()) as i64;
    if bits & format.sign() == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(expectation: &str, got: &str) -> Option<Difference> {
        let expectation: Expectation = serde_json::from_str(expectation).unwrap();
        expectation.compare(&Bytes::written(&hex::decode(got).unwrap()))
    }

    #[test]
    fn floats_match_within_their_tolerance() {
        let one = r#"{"type": "f32", "data": "0000803f", "ulp": 1}"#;
        assert_eq!(compare(one, "ffff7f3f"), None);
        assert_eq!(compare(one, "0200803f").unwrap().got, "1.0000002 (0x3f800002)");
        assert_eq!(compare(r#"{"type": "f16", "data": "003c", "abs": 0.5}"#, "003e"), None);
    }

    #[test]
    fn zeros_match_each_other_and_nans_match_only_nans() {
        assert_eq!(compare(r#"{"type": "f16", "data": "0000007e"}"#, "008001fc"), None);
        assert!(compare(r#"{"type": "f16", "data": "007c", "ulp": 9}"#, "017c").is_some());
    }

    #[test]
    fn padding_is_not_compared() {
        let vectors = r#"{"type": "i8", "data": "01020300040506", "stride": 4, "used": 3}"#;
        let difference = compare(vectors, "010203ee04ff06").unwrap();
        assert_eq!((difference.element, difference.failures), (5, 1));
        assert_eq!((&*difference.got, &*difference.wanted), ("-1 (0xff)", "5 (0x05)"));
    }
}
