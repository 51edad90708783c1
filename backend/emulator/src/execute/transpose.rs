//! Loads that transpose: each lane reads some elements, and they are dealt to the lanes near it.
//!
//! The patterns are those of AMD's own emulator, rocjitsu.

use wavec_target::{Inst, Opcode, Target};

use super::address::{Addressing, Place};
use super::transfer::Spaces;
use crate::memory::Access;
use crate::wave::Wave;

/// The lanes of a wave of 32, which alone give addresses in global memory.
const NARROW_WAVE: usize = 32;

pub struct Transpose {
    element_bytes: usize,
    /// The lanes that exchange elements.
    group: usize,
}

impl Transpose {
    pub fn new(inst: &Inst) -> Option<Transpose> {
        let (element_bytes, group) = match inst.opcode {
            Opcode::ds_read_b64_tr_b8 => (1, 16),
            Opcode::ds_read_b64_tr_b16 => (2, 16),
            Opcode::global_load_tr_b64 => (1, 8),
            Opcode::global_load_tr_b128 => (2, 8),
            _ => return None,
        };
        Some(Transpose { element_bytes, group })
    }

    pub fn execute(
        &self,
        target: &Target,
        inst: &Inst,
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<(), String> {
        let Some(result) = inst.defs[0].register().filter(|_| wave.exec() != 0) else {
            return Ok(());
        };
        if wave.exec() != wave.all_lanes() {
            return Err("a load that transposes needs every lane to be active".into());
        }
        let info = inst.opcode.info();
        let (size, bytes) = (usize::from(info.bytes), self.element_bytes);
        let read = size / bytes;
        // A result of fixed size in all is spread more thinly over a wider wave.
        let readers = if info.defs[0].is_tile() { NARROW_WAVE } else { wave.size };
        let held = read * readers / wave.size;

        let addressing = Addressing::new(target, inst, wave)?;
        let mut elements = Vec::with_capacity(readers * read);
        for lane in 0..readers {
            let in_lane = |cause| format!("{cause}, in lane {lane}");
            let place = addressing.place(wave, lane, 0)?;
            if let Place::Local(address) = place {
                place.check_alignment(size as u64).map_err(in_lane)?;
                wave.waits.check_lds(address, size)?;
            }
            let (memory, offset) = spaces
                .resolve(place, size, Access::Load, lane, &mut wave.scratch)
                .map_err(in_lane)?;
            elements.extend((0..read).map(|index| memory.read(offset + index * bytes, bytes)));
        }
        // What a group has read is a matrix in row order, and each of its lanes gets a column.
        for lane in 0..wave.size {
            let (column, skipped) = (lane % self.group, lane / readers * held);
            let matrix = &elements[(lane % readers - column) * read..];
            for index in 0..held {
                let value = matrix[(skipped + index) * self.group + column];
                wave.set_element(result, lane, index, 8 * bytes as u32, value);
            }
        }
        Ok(())
    }
}
