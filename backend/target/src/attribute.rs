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
    pub const P0: u8 = 2;
}

/// What a load of [`crate::Unit::LdsDirect`] waits for before it writes its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DirectWaits {
    /// The most vector ALU instructions that may still be in flight.
    pub valu: u8,
    /// Whether memory instructions may still have sources to read.
    pub skips_vmem: bool,
}

impl Modifiers {
    pub const fn direct_waits(&self) -> DirectWaits {
        DirectWaits { valu: self.offset1 >> 1, skips_vmem: self.offset1 & 1 != 0 }
    }

    pub const fn with_direct_waits(self, waits: DirectWaits) -> Modifiers {
        Modifiers { offset1: waits.valu.saturating_mul(2) & !1 | waits.skips_vmem as u8, ..self }
    }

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
