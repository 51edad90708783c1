//! Scalar loads.

use std::ops::Range;

use wavec_target::{BufferField, Flags, Inst, Opcode, Operand, Target};

use super::buffer::read_descriptor;
use super::operand::Location;
use crate::meaning::Name;
use crate::memory::{Access, Memory};
use crate::seeded::{Space, hash};
use crate::unwritten::Tracked;
use crate::wave::Wave;

pub fn handles(opcode: Opcode) -> bool {
    ["s_load_", "s_buffer_load_"].iter().any(|prefix| opcode.name().starts_with(prefix))
}

/// Returns the addresses that it read.
pub fn load(
    target: &Target,
    inst: &Inst,
    wave: &mut Wave,
    memory: &mut Memory,
) -> Result<Range<u64>, String> {
    let scalar = |at: usize| Location::bits(inst.srcs[at]).written(wave, 0, "an address");
    let offset = scalar(1)?.wrapping_add_signed(inst.mods.offset.into());
    let size = u64::from(inst.opcode.info().bytes);
    let piece = size.min(4);
    let mut space = Space::Global;
    let (base, in_range) = match inst.srcs[0] {
        Operand::Reg { dwords: 4, .. } if memory.seeded.is_some() => {
            space = Space::Buffer {
                descriptor: hash(read_descriptor(target, wave, inst.srcs[0])?.dwords),
                index: 0,
            };
            (0, size)
        }
        Operand::Reg { dwords: 4, .. } => {
            if inst.mods.offset < 0 {
                return Err("a scalar buffer load has a negative offset".into());
            }
            let descriptor = read_descriptor(target, wave, inst.srcs[0])?;
            let field = |field| u64::from(descriptor.get(field));
            let bytes = field(BufferField::Records) * field(BufferField::Stride).max(1);
            (descriptor.base(), size.min(bytes.saturating_sub(offset) / piece * piece))
        }
        _ => (scalar(0)?, size),
    };
    // Hardware drops the low bits of each term, so a sum of unaligned ones goes wrong as well.
    if (base | offset) % piece != 0 {
        return Err(format!(
            "the scalar address {base:#x} + {offset:#x} is not aligned to {piece} bytes"
        ));
    }
    let address = base.wrapping_add(offset);
    let Some(result) = inst.defs[0].register() else { return Ok(0..0) };
    let mut values = [Tracked::known(0); 16];
    let is_seeded = space != Space::Global || memory.is_seeded(address);
    if let Some(seeded) = memory.seeded.as_mut().filter(|_| is_seeded) {
        let address = if space == Space::Global { address } else { address & u64::from(u32::MAX) };
        let bytes = seeded.reach(space, address, size as usize, Access::Load, 0);
        values
            .iter_mut()
            .zip((0..size as usize).step_by(4))
            .for_each(|(value, at)| *value = bytes.read(at, piece as usize));
    } else if in_range > 0 {
        let (allocation, start) = memory.resolve(address, in_range as usize, Access::Load)?;
        let is_cached = !inst.mods.has(Flags::GLC | Flags::SCOPE);
        let is_stale = |at| is_cached && allocation.is_stored(at);
        if is_stale(start) {
            return Err(format!(
                "the scalar cache may miss a vector store to offset {start} of {}",
                allocation.name
            ));
        }
        // The rest of a widened load may be stale, if nothing uses it.
        for (value, at) in values.iter_mut().zip((start..start + in_range as usize).step_by(4)) {
            *value = allocation.bytes.read(at, piece as usize);
            value.unwritten |= (0..piece as usize)
                .filter(|byte| is_stale(at + byte))
                .map(|byte| 0xff << (8 * byte))
                .sum::<u64>();
        }
    }
    if piece < 4 {
        let extension = Name::split(inst.opcode.name()).result;
        values[0] = values[0].map(|bits| extension.wide(bits) as u64);
    }
    for (dword, value) in (0..(size / piece) as u16).zip(values) {
        wave.set_scalar(result.offset(dword), 1, value);
    }
    Ok(address..address + in_range)
}
