//! The pattern of `ds_swizzle_b32`. One that its symbolic spelling would not give back is printed as a number.

use wavec_target::Swizzle;

use super::Printer;
use crate::memory_spelling::{MASK_LENGTH, MASK_LETTERS, broadcast, flip};

impl Printer<'_> {
    pub(super) fn swizzle(&mut self) {
        let offset = self.inst.mods.offset as u16;
        if offset != 0 {
            match self.target.unpack_swizzle(offset).and_then(arguments) {
                Some(arguments) => write!(self, " offset:swizzle({arguments})"),
                None => write!(self, " offset:{offset}"),
            }
        }
    }
}

fn arguments(swizzle: Swizzle) -> Option<String> {
    let mode = swizzle.mode();
    Some(match swizzle {
        Swizzle::Quad([a, b, c, d]) => format!("{mode},{a},{b},{c},{d}"),
        Swizzle::Rotate { right, lanes } => format!("{mode},{},{lanes}", u8::from(right)),
        Swizzle::Fft(pattern) => format!("{mode},{pattern}"),
        Swizzle::Masks { and, or, xor } => {
            let size = Swizzle::LANE_MASK - and + 1;
            if swizzle == flip(xor) && xor.is_power_of_two() {
                format!("SWAP,{xor}")
            } else if swizzle == flip(xor) && xor != 0 && (xor + 1).is_power_of_two() {
                format!("REVERSE,{}", xor + 1)
            } else if size > 1
                && size.is_power_of_two()
                && or < size
                && swizzle == broadcast(size, or)
            {
                format!("BROADCAST,{size},{or}")
            } else {
                let letters = (0..MASK_LENGTH).rev().map(|bit| {
                    let bits = [and, or, xor].map(|mask| mask >> bit & 1);
                    MASK_LETTERS.iter().find(|it| it.1 == bits).map(|it| char::from(it.0))
                });
                format!("{mode},\"{}\"", letters.collect::<Option<String>>()?)
            }
        }
    })
}
