//! The lane patterns that `ds_swizzle_b32` holds in its offset.

use crate::{Bits, Keywords, Target};

wavec_codegen_macros::swizzle_fields!();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// The lane of its quad that each of four lanes reads.
    Quad([u8; 4]),
    /// Within 32 lanes, lane n reads lane `(n & and | or) ^ xor`.
    Masks { and: u8, or: u8, xor: u8 },
    /// Rotates 32 lanes.
    Rotate { right: bool, lanes: u8 },
    /// One of the patterns of a fast Fourier transform.
    Fft(u8),
}

impl Swizzle {
    /// A bit for each bit of a lane's number.
    pub const LANE_MASK: u8 = SWIZZLE_AND.max() as u8;

    /// Its word in [`Keywords::SwizzleMode`].
    pub fn mode(self) -> &'static str {
        match self {
            Swizzle::Quad(_) => "QUAD_PERM",
            Swizzle::Masks { .. } => "BITMASK_PERM",
            Swizzle::Rotate { .. } => "ROTATE",
            Swizzle::Fft(_) => "FFT",
        }
    }
}

fn quad_lane(index: usize) -> Bits {
    Bits::new(
        SWIZZLE_QUAD_LANE.low + SWIZZLE_QUAD_LANE.width * index as u8,
        SWIZZLE_QUAD_LANE.width,
    )
}

impl Target {
    /// The offset for a pattern, if this processor has its mode.
    pub fn pack_swizzle(&self, swizzle: Swizzle) -> Option<u16> {
        let mode = self.keyword_code(Keywords::SwizzleMode, swizzle.mode())?;
        let fields: &[(Bits, u8)] = match swizzle {
            Swizzle::Quad(lanes) => &[0, 1, 2, 3].map(|index| (quad_lane(index), lanes[index])),
            Swizzle::Masks { and, or, xor } => {
                &[(SWIZZLE_AND, and), (SWIZZLE_OR, or), (SWIZZLE_XOR, xor)]
            }
            Swizzle::Rotate { right, lanes } => {
                &[(SWIZZLE_ROTATE_RIGHT, right.into()), (SWIZZLE_ROTATE_LANES, lanes)]
            }
            Swizzle::Fft(pattern) => &[(SWIZZLE_FFT, pattern)],
        };
        let put = |word, &(bits, value): &(Bits, u8)| bits.insert(word, value.into());
        Some(fields.iter().fold(mode.into(), put) as u16)
    }

    /// The pattern that packs to exactly `offset`.
    pub fn unpack_swizzle(&self, offset: u16) -> Option<Swizzle> {
        let get = |bits: Bits| bits.extract(offset.into()) as u8;
        let (right, lanes) = (get(SWIZZLE_ROTATE_RIGHT) != 0, get(SWIZZLE_ROTATE_LANES));
        let readings = [
            Swizzle::Masks { and: get(SWIZZLE_AND), or: get(SWIZZLE_OR), xor: get(SWIZZLE_XOR) },
            Swizzle::Quad([0, 1, 2, 3].map(quad_lane).map(get)),
            Swizzle::Rotate { right, lanes },
            Swizzle::Fft(get(SWIZZLE_FFT)),
        ];
        readings.into_iter().find(|&it| self.pack_swizzle(it) == Some(offset))
    }
}
