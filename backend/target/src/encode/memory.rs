//! The scalar memory, LDS, buffer and flat formats.

use super::{Checked, NO_SUCH_FLAG, Sources, Word, require};
use crate::layout::Field;
use crate::register::code;
use crate::{Feature, Flags, Immediate, Inst, Modifiers, Opcode, Operand, OperandType, Reg, Unit};

pub(super) fn scalar(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let info = inst.opcode.info();
    let [base, soffset, data, _] = inst.srcs;
    let flags = cache_flags(sources, inst, word)?.without(Flags::ZERO_OFFSET);
    require(info.bytes != 0 || flags == Flags::NONE, "it takes no flags")?;
    word.put_flags(flags)?;
    require(
        ![inst.defs[0], data]
            .iter()
            .any(|it| matches!(it.register(), Some(Reg::M0 | Reg::EXEC | Reg::EXEC_HI))),
        "it cannot load or store M0 or EXEC",
    )?;
    if info.srcs[2] != OperandType::None {
        word.put(Field::Data, sources.sgpr(data, width(info.srcs[2]))?);
        result_in_data(inst)?;
    } else if info.def_count() > 0 {
        word.put(Field::Data, sources.def(inst, 0)?);
    }
    require(
        inst.mods.offset1 == 0 || info.immediate != Immediate::None,
        "it has no second immediate",
    )?;
    word.put(word.layout.scalar_immediate_field(), inst.mods.offset1);
    if info.src_count() == 0 {
        return require(inst.mods.offset == 0, "it takes no offset");
    }
    if info.srcs[0] != OperandType::None {
        require(
            base.register() != Some(Reg::NULL) || info.srcs[0] == OperandType::B64,
            "the descriptor cannot be null",
        )?;
        word.put(Field::Base, sources.sgpr(base, width(info.srcs[0]))? / 2);
    }
    let offset = offset(sources, inst, word, Field::Offset)?;
    let (register, literal) = match soffset {
        Operand::None => (None, word.layout.literal_offset(inst.mods.offset)),
        Operand::Literal(steps) => (None, Some(steps)),
        _ => (Some(sources.sgpr(soffset, 1)?), None),
    };
    let has_offset = inst.mods.offset != 0 || inst.mods.has(Flags::ZERO_OFFSET);
    require(
        soffset.is_none() || !has_offset || sources.target.has(Feature::SmemOffsetWithRegister),
        "it takes an offset register or an immediate offset, but not both",
    )?;
    if let Some(steps) = literal {
        require(sources.target.has(Feature::SmemLiteralOffset), "the offset is out of range")?;
        word.put(Field::Offset, code::LITERAL);
        sources.literal = Some(steps);
    } else if !word.layout.has(Field::HasOffset) {
        let null = sources.target.register_code(Reg::NULL).map(u32::from);
        word.put(Field::Soffset, register.or(null).ok_or("it needs an offset register")?);
        word.put(Field::Offset, offset);
    } else if let Some(register) = register.filter(|_| !has_offset) {
        word.put(Field::Offset, register);
    } else {
        word.put(Field::HasOffset, true);
        word.put(Field::Offset, offset);
        word.put(Field::HasSoffset, register.is_some());
        word.put(Field::Soffset, register.unwrap_or(0));
    }
    Ok(())
}

pub(super) fn lds(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let info = inst.opcode.info();
    let gds = inst.mods.has(Flags::GDS);
    require(gds || !info.gds_only(), "it works only on GDS")?;
    require(
        inst.opcode != Opcode::ds_nop || inst.mods == Modifiers::NONE,
        "it takes no modifiers",
    )?;
    require(!gds || !info.cross_lane() || info.src_count() == 1, "a permutation cannot use GDS")?;
    require(
        !gds || info.gds_only() || sources.target.has(Feature::GlobalDataShare),
        "this processor has no GDS",
    )?;
    word.put_flags(inst.mods.flags)?;
    // With no address in LDS, the first source is data.
    let first_data = if info.gds_only() { 0 } else { 1 };
    let first = if info.gds_only() { inst.srcs[0] } else { Operand::None };
    put_file(word, &[inst.defs[0], first, inst.srcs[1], inst.srcs[2]])?;
    require(
        first.register().is_none_or(|it| it.index() % sources.target.vgpr_alignment(2) == 0),
        "the data must be in an even VGPR",
    )?;
    if let (true, Operand::Reg { reg, dwords }) = (info.odd_result(), inst.defs[0]) {
        require(dwords == width(info.defs[0]), "an operand has the wrong number of registers")?;
        let last = reg.offset(u16::from(dwords) - 1);
        require(last.is_agpr() == reg.is_agpr(), "the result ends past the last VGPR")?;
        sources.vector(Operand::reg(last, 1), 1)?;
        word.put(Field::Vdst, sources.vector(Operand::reg(reg, 1), 1)?);
    } else if info.def_count() > 0 {
        word.put(Field::Vdst, sources.vector(inst.defs[0], width(info.defs[0]))?);
    }
    require(
        info.def_count() < 2 || inst.defs[1] == inst.srcs[0],
        "the second result is not the address",
    )?;
    for (index, field) in [Field::Address, Field::Data, Field::Data1].into_iter().enumerate() {
        if info.srcs[index] != OperandType::None {
            let read = if index < first_data { Sources::vgpr } else { Sources::vector };
            word.put(field, read(sources, inst.srcs[index], width(info.srcs[index]))?);
        }
    }
    let field = if info.two_offsets() { Field::Offset0 } else { Field::Offset };
    word.put(field, offset(sources, inst, word, field)?);
    require(inst.mods.offset1 == 0 || info.two_offsets(), "it has no second offset")?;
    word.put(Field::Offset1, inst.mods.offset1);
    Ok(())
}

pub(super) fn lds_direct(sources: &Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let (attribute, waits) = (inst.mods.attribute(), inst.mods.direct_waits());
    require(
        inst.mods.offset == 0 || inst.opcode.info().attribute(),
        "it takes no attribute or offset",
    )?;
    require(!attribute.high && attribute.parameter == 0, "it loads a whole attribute")?;
    let last = sources.target.limits().last_attribute;
    require(u32::from(attribute.index) <= last, "there is no such attribute")?;
    word.put(Field::Vdst, sources.def(inst, 0)?);
    word.put(Field::Attribute, attribute.index);
    word.put(Field::Channel, attribute.channel);
    word.put(Field::WaitValu, waits.valu);
    word.put(Field::WaitVmem, waits.skips_vmem);
    word.put_flags(inst.mods.flags)
}

pub(super) fn buffer(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let (info, mods) = (inst.opcode.info(), &inst.mods);
    let [address, descriptor, data, _] = inst.srcs;
    if info.src_count() == 0 {
        let scoped = info.scoped() && sources.target.has(Feature::ScopeFlags);
        return cache_control(inst, word, scoped);
    }
    word.put_flags(cache_flags(sources, inst, word)?)?;
    put_file(word, &[inst.defs[0], data])?;
    match u8::from(mods.has(Flags::OFFEN)) + u8::from(mods.has(Flags::IDXEN)) {
        0 if mods.has(Flags::ADDR64) => word.put(Field::Address, sources.vgpr(address, 2)?),
        _ if mods.has(Flags::ADDR64) => {
            return Err("`addr64` leaves no room for `offen` or `idxen`");
        }
        0 => require(address.is_none(), "a vector address needs `offen` or `idxen`")?,
        dwords => word.put(Field::Address, sources.vgpr(address, dwords)?),
    }
    require(descriptor.register() != Some(Reg::NULL), "the descriptor cannot be null")?;
    word.put(Field::Base, sources.sgpr(descriptor, width(info.srcs[1]))? / 4);
    require(
        inst.srcs[3].register().is_some() || !sources.target.has(Feature::BufferOffsetInRegister),
        "the scalar offset must be a register; `null` gives zero",
    )?;
    word.put(Field::Soffset, sources.src(inst, 3)?);
    word.put(Field::Offset, offset(sources, inst, word, Field::Offset)?);
    require(mods.offset1 == 0 || info.typed(), "it has no format")?;
    word.put(Field::Format, mods.offset1);
    if info.always_lds() {
        require(
            mods.has(Flags::LDS) && !mods.has(Flags::TFE),
            "a store from LDS needs `lds`, and takes no `tfe`",
        )
    } else if info.store() {
        require(!mods.has(Flags::TFE | Flags::LDS), "only a load takes `tfe` or `lds`")?;
        word.put(Field::Data, sources.vector(data, width(info.srcs[2]))?);
        result_in_data(inst)
    } else if mods.has(Flags::LDS) {
        require(!mods.has(Flags::TFE), "a load into LDS takes no `tfe`")?;
        load_into_lds(sources, inst)
    } else {
        word.put(
            Field::Data,
            sources.vector(inst.defs[0], width(info.defs[0]) + u8::from(mods.has(Flags::TFE)))?,
        );
        Ok(())
    }
}

pub(super) fn flat(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let (info, target) = (inst.opcode.info(), sources.target);
    let [address, base, data, _] = inst.srcs;
    if info.scoped() {
        word.put(Field::Base, word.layout.no_base);
        return cache_control(inst, word, true);
    }
    let mut flags = cache_flags(sources, inst, word)?;
    if info.always_lds() {
        require(flags.has(Flags::LDS), "a load into LDS needs the `lds` flag")?;
        flags = flags.without(Flags::LDS);
    }
    word.put_flags(flags)?;
    put_file(word, &[inst.defs[0], data])?;
    word.put(Field::Offset, offset(sources, inst, word, Field::Offset)?);
    require(inst.mods.offset1 == 0, "it has no second offset")?;

    let scratch = info.unit == Unit::Scratch;
    if scratch {
        // LLVM assembles a load into LDS with no address wherever the format has a code for that.
        let into_lds = inst.mods.has(Flags::LDS) && word.layout.no_address != 0;
        let needs_none = into_lds || target.has(Feature::ScratchWithoutAddress);
        require(!address.is_none() || !base.is_none() || needs_none, "it needs an address")?;
        require(
            address.is_none() || base.is_none() || target.has(Feature::ScratchWithBothAddresses),
            "it takes only one address",
        )?;
        if word.layout.has(Field::HasAddress) {
            word.put(Field::HasAddress, !address.is_none());
        }
    }
    if info.srcs[0] != OperandType::None && !(scratch && address.is_none()) {
        word.put(
            Field::Address,
            sources.vgpr(address, if base.is_none() { width(info.srcs[0]) } else { 1 })?,
        );
    }
    if base.is_none() {
        word.put(
            Field::Base,
            if scratch && address.is_none() { word.layout.no_address } else { word.layout.no_base },
        );
    } else {
        let code = sources.sgpr(base, width(info.srcs[1]))?;
        let reserved = code == word.layout.no_base.into()
            || word.layout.no_address != 0 && code == word.layout.no_address.into();
        require(
            !reserved
                && base != Operand::reg(Reg::EXEC, 2)
                && base != Operand::reg(Reg::EXEC_HI, 1),
            "that register cannot be a base",
        )?;
        word.put(Field::Base, code);
    }

    if info.store() {
        word.put(Field::Data, sources.vector(data, width(info.srcs[2]))?);
    }
    if info.always_lds() {
        return Ok(());
    } else if inst.mods.has(Flags::LDS) {
        require(info.unit != Unit::Flat, "a flat access cannot load into LDS")?;
        return load_into_lds(sources, inst);
    }
    if !info.store() || !inst.defs[0].is_none() {
        let dwords = info.defs[0].dwords(target.wave_size());
        word.put(Field::Vdst, sources.vector(inst.defs[0], dwords)?);
    }
    Ok(())
}

/// Says which vector file the data and the result are in. They share one bit.
#[inline]
pub(super) fn put_file(word: &mut Word, operands: &[Operand]) -> Checked<()> {
    if operands.iter().any(|it| it.is_agpr()) {
        require(word.layout.has(Field::Acc), "an operand cannot be an AGPR")?;
        require(
            operands.iter().all(|it| it.is_agpr() || it.is_none()),
            "the data and the result must be all VGPRs or all AGPRs",
        )?;
        word.put(Field::Acc, true);
    }
    Ok(())
}

/// For an operand that does not depend on the wave size.
pub(super) fn width(ty: OperandType) -> u8 {
    ty.dwords(u32::MAX)
}

/// The immediate offset, as `field` holds it.
fn offset(sources: &Sources, inst: &Inst, word: &Word, field: Field) -> Checked<u32> {
    require(
        sources.target.holds_offset(inst.opcode, inst.mods.offset.into()),
        "the offset is out of range",
    )?;
    Ok((inst.mods.offset / i32::from(word.layout.offset_unit)) as u32
        & word.layout.bits(field).max())
}

/// The instruction's flags, with the one by which an atomic asks for its result.
#[inline]
pub(super) fn cache_flags(sources: &Sources, inst: &Inst, word: &Word) -> Checked<Flags> {
    let mut flags = inst.mods.flags;
    if inst.opcode.info().atomic() {
        let (flag, returns) = (word.layout.returns_flag(), !inst.defs[0].is_none());
        require(
            returns || !flags.has(flag),
            "an atomic that asks for the old value needs a result",
        )?;
        require(
            !returns || sources.target.atomic_can_return(inst.opcode),
            "it cannot give the old value on this processor",
        )?;
        flags.set(flag, returns);
    }
    Ok(flags)
}

/// An instruction with no operands, which takes cache flags if it is `scoped`.
fn cache_control(inst: &Inst, word: &mut Word, scoped: bool) -> Checked<()> {
    let flags = inst.mods.flags;
    let others = if scoped { flags.without(Flags::CACHE) } else { flags };
    require(others == Flags::NONE, NO_SUCH_FLAG)?;
    require(inst.mods.offset == 0 && inst.mods.offset1 == 0, "it takes no offset")?;
    word.put_flags(flags)
}

/// With one field for both, an atomic's result replaces the start of its data.
fn result_in_data(inst: &Inst) -> Checked<()> {
    let in_data =
        inst.srcs[2].register().map(|reg| Operand::reg(reg, width(inst.opcode.info().defs[0])));
    require(
        inst.defs[0].is_none() || Some(inst.defs[0]) == in_data,
        "the result is not in the data's registers",
    )
}

fn load_into_lds(sources: &Sources, inst: &Inst) -> Checked<()> {
    let info = inst.opcode.info();
    let is_wide = matches!(inst.opcode, Opcode::buffer_load_dwordx3 | Opcode::buffer_load_dwordx4)
        && sources.target.has(Feature::WideLoadsIntoLds);
    let plain = !info.store() && !info.keeps_half() && info.defs[0] == OperandType::B32;
    require(plain || is_wide, "it cannot load into LDS")?;
    require(inst.defs[0].is_none(), "a load into LDS has no result")
}
