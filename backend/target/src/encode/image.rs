//! The image formats.

use super::memory::{cache_flags, put_file, width};
use super::{Checked, Encoded, NO_SUCH_FLAG, Sources, Word, require};
use crate::images::{CHANNELS, PIECE_FIELDS};
use crate::layout::Field;
use crate::{Flags, Inst, Operand, Reg};

const EVERY_CHANNEL: u8 = (1 << CHANNELS) - 1;

pub(super) fn encode(sources: &Sources, inst: &Inst, word: &mut Word) -> Checked<Encoded> {
    let (info, target) = (inst.opcode.info(), sources.target);
    require(inst.mods.offset1 == 0, "it takes no offset")?;
    if info.ray_query() {
        ray_controls(inst, word)?;
    } else {
        texel_controls(sources, inst, word)?;
    }

    let data = if info.store() { inst.srcs[2] } else { inst.defs[0] };
    put_file(word, &[data])?;
    word.put(Field::Data, sources.vector(data, target.image_data_dwords(inst))?);
    require(
        inst.defs[0].is_none() || inst.defs[0] == data,
        "the result is not in the data's registers",
    )?;
    for (index, field) in [(1, Field::Base), (3, Field::Sampler)] {
        if index == 1 || info.has_sampler() {
            let descriptor = inst.srcs[index];
            require(descriptor.register() != Some(Reg::NULL), "a descriptor cannot be null")?;
            word.put(field, sources.sgpr(descriptor, width(info.srcs[index]))? / 4);
        }
    }
    address(sources, inst, word)
}

/// A ray query has fixed values in the fields that it has no use for.
fn ray_controls(inst: &Inst, word: &mut Word) -> Checked<()> {
    let allowed = if inst.opcode.info().instanced_ray() { Flags::NONE } else { Flags::A16 };
    require(inst.mods.flags.without(allowed) == Flags::NONE, NO_SUCH_FLAG)?;
    require(inst.mods.offset == 0, "it has no `dmask` or dimension")?;
    word.put(Field::Dmask, EVERY_CHANNEL);
    word.put(Field::Unorm, word.layout.has(Field::Unorm));
    word.put_flags(inst.mods.flags | Flags::R128)
}

fn texel_controls(sources: &Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let (info, target, controls) = (inst.opcode.info(), sources.target, inst.mods.image());
    require(inst.mods == inst.mods.with_image(controls), "it takes no offset")?;
    require(!inst.mods.has(Flags::D16) || info.converts(), "it does not take `d16`")?;
    let dwords = target.image_data_dwords(inst);
    if info.gather() {
        require(controls.dmask.is_power_of_two(), "a gather's `dmask` must name one channel")?;
        require(dwords != 3 || !info.has_sampler(), "a gather takes no `tfe` with packed `d16`")?;
    } else if info.atomic() {
        let least = width(info.srcs[2]);
        require(
            [1, 0b11, EVERY_CHANNEL].contains(&controls.dmask)
                && (least..=2 * least + 1).contains(&dwords),
            "an atomic's `dmask` must cover its data, of 32 or 64 bits",
        )?;
    }
    require(
        !target.names_dimension(inst.opcode) || target.takes_dimension(inst),
        "it cannot be used in that dimension",
    )?;
    word.put(Field::Dmask, controls.dmask);
    word.put(Field::Dimension, controls.dimension as u8);
    word.put_flags(cache_flags(sources, inst, word)?)
}

fn address(sources: &Sources, inst: &Inst, word: &mut Word) -> Checked<Encoded> {
    const MISMATCH: &str = "the address is not what the dimension and `a16` call for";
    let (target, more) = (sources.target, inst.more_addresses.vgprs());
    if more.is_empty() {
        let Operand::Reg { dwords, .. } = inst.srcs[0] else { return Err("it needs an address") };
        require(target.takes_address_tuple(inst, dwords), MISMATCH)?;
        word.put(Field::Address, sources.vgpr(inst.srcs[0], dwords)?);
        return word.finish(None);
    }
    let pieces = target.address_pieces(inst);
    require(pieces.clone().count() == 1 + more.len(), MISMATCH)?;
    for (index, (piece, dwords)) in target.image_addresses(inst).zip(pieces).enumerate() {
        let vgpr = sources.vgpr(piece, dwords)?;
        match index.checked_sub(1) {
            None => word.put(Field::Address, vgpr),
            Some(nth) if target.needs_address_list(inst.opcode) => {
                word.put(PIECE_FIELDS[nth], vgpr)
            }
            Some(_) => {}
        }
    }
    let dwords = target.address_list_dwords(inst);
    word.put(Field::AddressDwords, dwords);
    let mut encoded = word.finish(None)?;
    for four in more.chunks(4).take(dwords.into()) {
        let dword = four.iter().rev().fold(0, |dword, &vgpr| dword << 8 | u32::from(vgpr));
        encoded.dwords[encoded.count] = dword;
        encoded.count += 1;
    }
    Ok(encoded)
}
