//! The attribute that an interpolation reads from LDS.

use crate::Modifiers;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub index: u8,
    /// 0 to 3, for x, y, z and w.
    pub channel: u8,
    /// A 16-bit attribute is in the high half of its dword.
    pub high: bool,
    /// What an instruction with no source copies: an index into [`Attribute::PARAMETERS`].
    pub parameter: u8,
}

impl Attribute {
    /// In the order of their codes.
    pub const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
}

impl Modifiers {
    /// For an instruction with the property `attribute`.
    pub const fn attribute(&self) -> Attribute {
        let [index, channel, high, parameter] = self.offset.to_le_bytes();
        Attribute { index, channel, high: high != 0, parameter }
    }

    pub const fn with_attribute(self, attribute: Attribute) -> Modifiers {
        let Attribute { index, channel, high, parameter } = attribute;
        Modifiers { offset: i32::from_le_bytes([index, channel, high as u8, parameter]), ..self }
    }
}
