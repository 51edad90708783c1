//! Tracks, bit by bit, which values were never written.
//!
//! Registers and memory carry a mask beside each value. Garbage may be moved and computed with; it
//! is a fault only where it decides an address, a branch or a checked result.
//!
//! One rule serves every instruction: a result bit counts as never written if it changes when the
//! never-written bits of the inputs do. The instruction is tried on a fixed set of fillings, which
//! is exact for moves, logic, shifts, selections and integer comparisons. Elsewhere a dependence
//! can be missed, but none is invented.

use crate::meaning::{Context, Inputs};

/// What never-written storage holds, so that a use which escapes tracking still goes wrong.
pub const GARBAGE: u32 = 0xbad5_eed5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tracked {
    pub bits: u64,
    pub unwritten: u64,
}

impl Tracked {
    pub const NEVER_WRITTEN: Tracked =
        Tracked { bits: (GARBAGE as u64) << 32 | GARBAGE as u64, unwritten: u64::MAX };

    pub const fn known(bits: u64) -> Tracked {
        Tracked { bits, unwritten: 0 }
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub fn map(self, function: impl Fn(u64) -> u64) -> Tracked {
        Tracked { bits: function(self.bits), unwritten: function(self.unwritten) }
    }

    /// Replaces the bits of `field` with those of `other`.
    #[inline]
    pub fn merge(self, other: Tracked, field: u64) -> Tracked {
        Tracked {
            bits: self.bits & !field | other.bits & field,
            unwritten: self.unwritten & !field | other.unwritten & field,
        }
    }

    /// Two dwords as one value.
    #[inline]
    pub fn join(self, high: Tracked) -> Tracked {
        self.merge(high.map(|bits| bits << 32), !0 << 32)
    }

    /// Whether any bit is set, if the written ones decide it.
    pub fn is_nonzero(self) -> Option<bool> {
        let certainly = self.bits & !self.unwritten != 0;
        (certainly || self.unwritten == 0).then_some(certainly)
    }
}

/// Which bits of the result, and whether the flag, depend on never-written inputs.
/// `twins` says that the first two inputs are one register, and so hold the same garbage.
#[cold]
pub fn dependence(
    context: &Context,
    inputs: &Inputs,
    unwritten: &Inputs,
    twins: bool,
) -> (u64, bool) {
    const NOISE: Inputs = [
        0x3fe9_e377_3f79_b97f,
        0x4005_1cc1_40b7_4222,
        0xc01a_09e6_c0f3_bcc9,
        0x5555_aaaa_3333_cccc,
    ];
    let tops = unwritten.map(|mask| mask.checked_ilog2().map_or(0, |top| 1 << top));
    let fillings = [
        [0; 4],
        [!0; 4],
        [0, !0, 0, !0],
        [!0, 0, 0, 0],
        tops,
        tops.map(|top| !top),
        NOISE,
        NOISE.map(|noise| !noise),
        // The one filling under which an equality holds.
        [inputs[1], inputs[0], inputs[0], 0],
    ];
    let (value, flag) = context.evaluate(inputs);
    fillings.iter().fold((0, false), |(value_changes, flag_changes), filling| {
        let mut trial: Inputs =
            std::array::from_fn(|at| inputs[at] & !unwritten[at] | filling[at] & unwritten[at]);
        if twins {
            trial[1] = trial[0];
        }
        let (other_value, other_flag) = context.evaluate(&trial);
        (value_changes | (value ^ other_value), flag_changes | (flag != other_flag))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meaning::{Mode, vector};

    fn spread(key: &str, inputs: [u64; 3], unwritten: [u64; 3], twins: bool) -> u32 {
        let context = vector::meaning(key).unwrap().operation.under(Mode::default());
        let pad = |[a, b, c]: [u64; 3]| [a, b, c, 0];
        dependence(&context, &pad(inputs), &pad(unwritten), twins).0 as u32
    }

    #[test]
    fn garbage_reaches_only_the_bits_that_depend_on_it() {
        const ALL: u64 = 0xffff_ffff;
        const HIGH: u64 = 0xffff_0000;
        for (key, inputs, unwritten, wanted) in [
            ("v_and_b32", [0, 0x00ff_ffff, 0], [HIGH, 0, 0], 0x00ff_0000),
            ("v_or_b32", [0, 0xff00_0000, 0], [HIGH, 0, 0], 0x00ff_0000),
            ("v_xor_b32", [0, 0, 0], [ALL, ALL, 0], ALL),
            ("v_lshlrev_b32", [12, 0, 0], [0, HIGH, 0], 0xf000_0000),
            ("v_ashrrev_i32", [8, 0, 0], [0, HIGH, 0], 0xffff_ff00),
            ("v_perm_b32", [0, 0, 0x0504_0100], [HIGH, HIGH, 0], 0),
            ("v_add_nc_u32", [7, 9, 0], [HIGH, 0, 0], HIGH),
            ("v_cndmask_b32", [1, 2, 1], [ALL, 0, 0], 0),
            ("v_cndmask_b32", [1, 2, 1], [0, 0, 1], 3),
            ("v_cmp_eq_u32", [0, 12345, 0], [ALL, 0, 0], 1),
            ("v_cmp_eq_u32", [0, 12345, 0], [HIGH, 0, 0], 0),
            ("v_cmp_gt_i32", [0, 0x7fff_fffe, 0], [ALL, 0, 0], 1),
        ] {
            assert_eq!(u64::from(spread(key, inputs, unwritten, false)), wanted, "{key}");
        }
    }

    #[test]
    fn a_register_minus_itself_is_written() {
        assert_eq!(spread("v_sub_nc_u32", [5, 5, 0], [0xffff_ffff, 0xffff_ffff, 0], true), 0);
    }
}
