//! Everything in an instruction that is neither its opcode nor an operand, in 16 bytes.
//!
//! A vector ALU instruction has no offset, so its SDWA or DPP controls are kept in that field.

use std::ops::{BitOr, BitOrAssign};

/// The one-bit modifiers, and the two small fields that control the caches where no single bits do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u32);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Also spelled `sc0`.
    pub const GLC: Flags = Flags(1);
    /// Also spelled `nt`.
    pub const SLC: Flags = Flags(1 << 1);
    pub const DLC: Flags = Flags(1 << 2);
    /// Also spelled `sc1`.
    pub const SCC: Flags = Flags(1 << 16);
    /// Every bit of the temporal hint: see [`Flags::th`].
    pub const TH: Flags = Flags(7 << 17);
    /// Every bit of the scope: see [`Flags::scope`].
    pub const SCOPE: Flags = Flags(3 << 20);
    /// The one-bit cache flags, in the order that assembly lists them.
    pub const CACHE_BITS: [Flags; 4] = [Flags::GLC, Flags::SLC, Flags::DLC, Flags::SCC];
    /// Everything that controls the caches.
    pub const CACHE: Flags = Flags(
        Flags::GLC.0 | Flags::SLC.0 | Flags::DLC.0 | Flags::SCC.0 | Flags::TH.0 | Flags::SCOPE.0,
    );
    /// A buffer access has an offset in its vector address.
    pub const OFFEN: Flags = Flags(1 << 3);
    /// A buffer access has an index in its vector address, before the offset.
    pub const IDXEN: Flags = Flags(1 << 4);
    pub const GDS: Flags = Flags(1 << 5);
    /// A load writes LDS and has no result.
    pub const LDS: Flags = Flags(1 << 6);
    /// A buffer or image load has one more dword in its result, which tells of a fault.
    pub const TFE: Flags = Flags(1 << 7);
    /// A buffer access has a 64-bit vector address, which is added to the descriptor's base.
    pub const ADDR64: Flags = Flags(1 << 11);
    /// The last export of its kind.
    pub const DONE: Flags = Flags(1 << 12);
    /// An export's first two sources each hold two 16-bit components, and it has no others.
    pub const COMPR: Flags = Flags(1 << 13);
    /// At an export, EXEC says which pixels are still alive.
    pub const VM: Flags = Flags(1 << 14);
    /// An export is of the row that M0 names.
    pub const ROW: Flags = Flags(1 << 15);
    /// An image's coordinates count texels, and do not run from 0 to 1.
    pub const UNORM: Flags = Flags(1 << 22);
    /// An image's address has a layer.
    pub const DA: Flags = Flags(1 << 23);
    /// Only the first half of an image's descriptor is read.
    pub const R128: Flags = Flags(1 << 24);
    /// An image's coordinates have 16 bits.
    pub const A16: Flags = Flags(1 << 25);
    /// An image access warns of a level that is not resident, in the dword after its result.
    pub const LWE: Flags = Flags(1 << 26);
    /// An image's channels have 16 bits in registers.
    pub const D16: Flags = Flags(1 << 27);
    /// A scalar memory instruction has an immediate offset beside its offset register, although it is zero.
    pub const ZERO_OFFSET: Flags = Flags(1 << 28);
    const SDWA: Flags = Flags(1 << 8);
    const DPP: Flags = Flags(1 << 9);
    const DPP8: Flags = Flags(1 << 10);
    pub(crate) const EXTENSIONS: Flags = Flags(Flags::SDWA.0 | Flags::DPP.0 | Flags::DPP8.0);

    /// The temporal hint with the hardware's code `code`. An atomic that has a result gets bit 0 without asking.
    #[inline]
    pub const fn th(code: u8) -> Flags {
        Flags::TH.holding(code as u32)
    }

    /// The scope of coherence with the hardware's code `code`.
    #[inline]
    pub const fn scope(code: u8) -> Flags {
        Flags::SCOPE.holding(code as u32)
    }

    #[inline]
    pub const fn temporal_hint(self) -> u8 {
        self.value_of(Flags::TH) as u8
    }

    #[inline]
    pub const fn scope_code(self) -> u8 {
        self.value_of(Flags::SCOPE) as u8
    }

    /// The number in `field`, which is one flag or one run of bits.
    #[inline]
    pub const fn value_of(self, field: Flags) -> u32 {
        (self.0 & field.0) >> field.0.trailing_zeros()
    }

    /// This flag or run of bits, holding the low bits of `value`.
    #[inline]
    pub const fn holding(self, value: u32) -> Flags {
        Flags(value << self.0.trailing_zeros() & self.0)
    }

    /// `|`, for constants.
    #[inline]
    pub const fn union(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub const fn has(self, flags: Flags) -> bool {
        self.0 & flags.0 != 0
    }

    #[inline]
    pub const fn without(self, flags: Flags) -> Flags {
        Flags(self.0 & !flags.0)
    }

    #[inline]
    pub const fn set(&mut self, flags: Flags, on: bool) {
        self.0 = if on { self.0 | flags.0 } else { self.0 & !flags.0 };
    }
}

impl BitOr for Flags {
    type Output = Flags;

    #[inline]
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    #[inline]
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

/// In each mask, bit i is for source i.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// A memory offset in bytes; the first of two LDS offsets, in elements; a scalar instruction's immediate; or an
    /// export's target.
    pub offset: i32,
    pub flags: Flags,
    /// The second of two LDS offsets, in elements; the format of a typed buffer access; or the channels that a
    /// compressed export omits although it has their source.
    pub offset1: u8,
    /// In a packed instruction, this is for the low half.
    pub neg: u8,
    pub abs: u8,
    /// Picks the high half of a 16-bit operand, in any form; bit 3 is for the result. In a packed instruction, picks
    /// the half that feeds the low result.
    pub op_sel: u8,
    /// Picks the half that feeds the high result, so a plain packed instruction has a bit set for every source.
    pub op_sel_hi: u8,
    pub neg_hi: u8,
    /// Multiplies the result: 1 by 2, 2 by 4, and 3 by a half.
    pub omod: u8,
    pub clamp: bool,
}

/// The part of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Select {
    /// In the order of their codes.
    pub const ALL: [Select; 7] = [
        Select::Byte0,
        Select::Byte1,
        Select::Byte2,
        Select::Byte3,
        Select::Word0,
        Select::Word1,
        Select::Dword,
    ];

    /// Its lowest bit and its width.
    pub const fn bits(self) -> (u32, u32) {
        match self {
            Select::Byte0 | Select::Byte1 | Select::Byte2 | Select::Byte3 => (8 * self as u32, 8),
            Select::Word0 => (0, 16),
            Select::Word1 => (16, 16),
            Select::Dword => (0, 32),
        }
    }
}

/// What SDWA does with the rest of the result's register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    /// The sign above the selected part, and zeros below it.
    Sext,
    Preserve,
}

impl Unused {
    /// In the order of their codes.
    pub const ALL: [Unused; 3] = [Unused::Pad, Unused::Sext, Unused::Preserve];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub src_sel: [Select; 2],
    /// Extends the sign of an integer source's selected part.
    pub sext: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// The hardware's code for the lane pattern.
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no source lane reads zero; without this it is not written.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// Three bits for each of eight lanes, naming the lane that it reads.
    pub lanes: u32,
    pub fetch_inactive: bool,
}

/// A dword that follows a vector ALU instruction in place of a literal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    #[default]
    None,
    Sdwa(Sdwa),
    Dpp(Dpp),
    Dpp8(Dpp8),
}

impl Modifiers {
    pub const NONE: Modifiers = Modifiers {
        offset: 0,
        flags: Flags::NONE,
        offset1: 0,
        neg: 0,
        abs: 0,
        op_sel: 0,
        op_sel_hi: 0,
        neg_hi: 0,
        omod: 0,
        clamp: false,
    };

    /// The bit of `op_sel` that is for the result.
    pub const RESULT_HIGH: u8 = 1 << 3;

    #[inline]
    pub const fn offset(offset: i32) -> Modifiers {
        Modifiers { offset, ..Modifiers::NONE }
    }

    /// For a packed instruction with that many sources: low halves with low halves, and high with high.
    #[inline]
    pub const fn packed(sources: usize) -> Modifiers {
        Modifiers { op_sel_hi: (1 << sources) - 1, ..Modifiers::NONE }
    }

    #[inline]
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.has(flags)
    }

    #[inline]
    pub fn with(self, flags: Flags) -> Modifiers {
        Modifiers { flags: self.flags | flags, ..self }
    }

    #[inline]
    pub const fn has_extension(&self) -> bool {
        self.has(Flags::EXTENSIONS)
    }

    #[inline]
    pub fn extension(&self) -> Extension {
        let [a, b, c, d] = self.offset.to_le_bytes();
        if !self.has_extension() {
            Extension::None
        } else if self.has(Flags::SDWA) {
            let select =
                |byte: u8| Select::ALL.get(usize::from(byte & 7)).copied().unwrap_or_default();
            let dst_unused = Unused::ALL.get(usize::from(b)).copied().unwrap_or_default();
            let (src_sel, sext) = ([select(c), select(d)], [c & 8 != 0, d & 8 != 0]);
            Extension::Sdwa(Sdwa { dst_sel: select(a), dst_unused, src_sel, sext })
        } else if self.has(Flags::DPP) {
            let control = u16::from_le_bytes([a, b]);
            Extension::Dpp(Dpp {
                control,
                row_mask: c >> 4,
                bank_mask: c & 15,
                bound_ctrl: d & 1 != 0,
                fetch_inactive: d & 2 != 0,
            })
        } else {
            Extension::Dpp8(Dpp8 {
                lanes: u32::from_le_bytes([a, b, c, 0]),
                fetch_inactive: d != 0,
            })
        }
    }

    pub fn with_extension(self, extension: Extension) -> Modifiers {
        let (flag, bytes) = match extension {
            Extension::None => (Flags::NONE, [0; 4]),
            Extension::Sdwa(Sdwa { dst_sel, dst_unused, src_sel, sext }) => {
                let source = |i: usize| src_sel[i] as u8 | u8::from(sext[i]) << 3;
                (Flags::SDWA, [dst_sel as u8, dst_unused as u8, source(0), source(1)])
            }
            Extension::Dpp(Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive }) => {
                let [a, b] = control.to_le_bytes();
                (
                    Flags::DPP,
                    [
                        a,
                        b,
                        row_mask << 4 | bank_mask & 15,
                        u8::from(bound_ctrl) | u8::from(fetch_inactive) << 1,
                    ],
                )
            }
            Extension::Dpp8(Dpp8 { lanes, fetch_inactive }) => {
                let [a, b, c, _] = lanes.to_le_bytes();
                (Flags::DPP8, [a, b, c, fetch_inactive.into()])
            }
        };
        Modifiers {
            offset: i32::from_le_bytes(bytes),
            flags: self.flags.without(Flags::EXTENSIONS) | flag,
            ..self
        }
    }

    /// The modifiers for the first two sources exchanged. DPP applies only to the first, so it cannot be.
    pub fn commuted(mut self) -> Option<Modifiers> {
        for mask in
            [&mut self.neg, &mut self.abs, &mut self.op_sel, &mut self.op_sel_hi, &mut self.neg_hi]
        {
            *mask = *mask & !3 | (*mask & 1) << 1 | *mask >> 1 & 1;
        }
        match self.extension() {
            Extension::None => Some(self),
            Extension::Sdwa(mut sdwa) => {
                sdwa.src_sel.reverse();
                sdwa.sext.reverse();
                Some(self.with_extension(Extension::Sdwa(sdwa)))
            }
            Extension::Dpp(_) | Extension::Dpp8(_) => None,
        }
    }
}

const _: () = assert!(size_of::<Modifiers>() <= 16);
