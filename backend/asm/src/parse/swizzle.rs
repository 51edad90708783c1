//! The pattern of `ds_swizzle_b32`.

use std::ops::RangeInclusive;

use wavec_target::Swizzle;

use super::{Parser, Result, fault};
use crate::memory_spelling::{MASK_LENGTH, MASK_LETTERS, broadcast, flip};

const LAST_LANE: u8 = Swizzle::LANE_MASK;

impl Parser<'_, '_> {
    /// What follows `offset`: a number, or `swizzle(MODE, ..)`.
    pub(super) fn swizzle(&mut self) -> Result<u16> {
        self.cursor.expect(":")?;
        if !self.cursor.eat_pair("swizzle", "(") {
            return Ok(self.number_in(0..=u16::MAX.into(), "the pattern")? as u16);
        }
        let (start, mode) = (self.cursor, self.cursor.word());
        let swizzle = match mode {
            "QUAD_PERM" => {
                let mut lane = || self.argument(0..=3, "a lane");
                Swizzle::Quad([lane()?, lane()?, lane()?, lane()?])
            }
            "BITMASK_PERM" => self.masks()?,
            "BROADCAST" => {
                let size = self.group_size(2..=LAST_LANE + 1)?;
                broadcast(size, self.argument(0..=size - 1, "the lane")?)
            }
            "SWAP" => flip(self.group_size(1..=LAST_LANE.div_ceil(2))?),
            "REVERSE" => flip(self.group_size(2..=LAST_LANE + 1)? - 1),
            "ROTATE" => Swizzle::Rotate {
                right: self.argument(0..=1, "the direction")? != 0,
                lanes: self.argument(0..=LAST_LANE, "the number of lanes")?,
            },
            "FFT" => Swizzle::Fft(self.argument(0..=LAST_LANE, "the pattern")?),
            _ => return start.expected("a mode such as `QUAD_PERM`"),
        };
        self.cursor.expect(")")?;
        let lacks =
            || fault(start.at(), format_args!("{} has no mode `{mode}`", self.target.name()));
        self.target.pack_swizzle(swizzle).map_or_else(lacks, Ok)
    }

    fn argument(&mut self, range: RangeInclusive<u8>, what: &str) -> Result<u8> {
        self.cursor.expect(",")?;
        let (least, greatest) = range.into_inner();
        Ok(self.number_in(least.into()..=greatest.into(), what)? as u8)
    }

    fn group_size(&mut self, range: RangeInclusive<u8>) -> Result<u8> {
        let mut start = self.cursor;
        start.eat(",");
        match self.argument(range, "the size of a group")? {
            size if size.is_power_of_two() => Ok(size),
            _ => fault(start.at(), "the size of a group must be a power of two"),
        }
    }

    fn masks(&mut self) -> Result<Swizzle> {
        self.cursor.expect(",")?;
        let (at, letters) = (self.cursor.at(), self.cursor.quoted(b'"')?);
        let masks = letters.iter().try_fold([0u8; 3], |masks, letter| {
            let bits = MASK_LETTERS.iter().find(|it| it.0 == *letter)?.1;
            Some([0, 1, 2].map(|index| masks[index] << 1 | bits[index]))
        });
        match masks.filter(|_| letters.len() == MASK_LENGTH as usize) {
            Some([and, or, xor]) => Ok(Swizzle::Masks { and, or, xor }),
            None => fault(at, format_args!("a mask is {MASK_LENGTH} of the letters 0, 1, p and i")),
        }
    }
}
