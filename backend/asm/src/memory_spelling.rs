//! How scalar and memory instructions are written, as far as both the printer and the parser must know it.

use wavec_target::{BufferFormat, Feature, Flags, NumberKind, Swizzle, Target};

/// The flags whose names are the same on every processor, in the order that assembly lists them.
pub const ADDRESS_FLAGS: &[(&str, Flags)] =
    &[("idxen", Flags::IDXEN), ("offen", Flags::OFFEN), ("addr64", Flags::ADDR64)];
pub const EXPORT_FLAGS: &[(&str, Flags)] =
    &[("done", Flags::DONE), ("compr", Flags::COMPR), ("vm", Flags::VM), ("row_en", Flags::ROW)];
pub const IMAGE_FLAGS: &[(&str, Flags)] = &[
    ("r128", Flags::R128),
    ("a16", Flags::A16),
    ("tfe", Flags::TFE),
    ("lwe", Flags::LWE),
    ("da", Flags::DA),
    ("d16", Flags::D16),
];

/// In the order of their bits.
pub const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
/// In the order of their codes.
pub const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// The format of a typed access that names none: one unsigned normalized byte.
pub const DEFAULT_FORMAT: BufferFormat =
    BufferFormat { bits: [8, 0, 0, 0], kind: NumberKind::Unorm };
/// What the names of a whole format, and of the two halves of a split one, start with.
pub const WHOLE_FORMAT: &str = "BUF_FMT_";
pub const SPLIT_FORMAT: [&str; 2] = ["BUF_DATA_FORMAT_", "BUF_NUM_FORMAT_"];

/// What follows [`WHOLE_FORMAT`] in the name of a format.
pub fn format_name(target: &Target, code: u8) -> Option<String> {
    if code == 0 {
        return Some("INVALID".into());
    }
    let BufferFormat { bits, kind } = target.buffer_format(code)?;
    let widths = bits.iter().rev().filter(|&&bits| bits != 0).map(|bits| format!("{bits}_"));
    Some(widths.chain([format!("{kind:?}").to_ascii_uppercase()]).collect())
}

/// The names of the two waits of a direct load from LDS. A processor with only the first has a shorter name for it.
pub fn direct_wait_names(target: &Target) -> (&'static str, Option<&'static str>) {
    match target.longest_direct_waits().skips_vmem {
        true => ("wait_va_vdst", Some("wait_vm_vsrc")),
        false => ("wait_vdst", None),
    }
}

/// Whether a scalar memory instruction with an offset register has `offset:` even for zero.
pub fn spells_zero_offset(target: &Target, flags: Flags) -> bool {
    flags.has(Flags::ZERO_OFFSET) || target.has(Feature::SmemAlwaysHasOffset)
}

/// The letters of `BITMASK_PERM`, each with its bit of `and`, `or` and `xor`: clear, set, preserve and invert.
pub const MASK_LETTERS: [(u8, [u8; 3]); 4] =
    [(b'0', [0, 0, 0]), (b'1', [0, 1, 0]), (b'p', [1, 0, 0]), (b'i', [1, 0, 1])];
/// The letters that it takes, for the bits of a lane's number from the highest down.
pub const MASK_LENGTH: u32 = Swizzle::LANE_MASK.count_ones();

/// `BROADCAST`: every lane of a group of `size` reads `lane` of that group.
pub fn broadcast(size: u8, lane: u8) -> Swizzle {
    Swizzle::Masks { and: Swizzle::LANE_MASK & !(size - 1), or: lane, xor: 0 }
}

/// `SWAP` and `REVERSE`: each lane reads the one whose number differs in these bits.
pub fn flip(xor: u8) -> Swizzle {
    Swizzle::Masks { and: Swizzle::LANE_MASK, or: 0, xor }
}
