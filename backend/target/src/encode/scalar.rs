//! The scalar ALU and program control formats.

use super::{Checked, Sources, Word, require};
use crate::layout::{Field, Format};
use crate::{Accepts, Immediate, Inst, Modifiers};

pub(super) fn encode(
    sources: &mut Sources,
    inst: &Inst,
    format: Format,
    word: &mut Word,
) -> Checked<()> {
    let info = inst.opcode.info();
    require(
        inst.mods == Modifiers::offset(inst.mods.offset),
        "a scalar instruction takes no flags",
    )?;
    if info.def_count() > 0 {
        word.put(Field::Sdst, sources.def(inst, 0)?);
    }
    for (index, field) in [Field::Src0, Field::Src1].into_iter().enumerate() {
        match info.src_accepts[index] {
            Accepts::Nothing => {}
            _ if info.tied == Some(index as u8) => {}
            Accepts::Literal => drop(sources.src(inst, index)?),
            _ if format == Format::Sopk => word.put(
                Field::Sdst,
                sources
                    .sgpr(inst.srcs[index], info.srcs[index].dwords(sources.target.wave_size()))?,
            ),
            _ => word.put(field, sources.src(inst, index)?),
        }
    }
    let value = inst.mods.offset;
    let in_range = match info.immediate {
        Immediate::None => value == 0,
        Immediate::Branch | Immediate::SignedHex => i16::try_from(value).is_ok(),
        _ => u16::try_from(value).is_ok(),
    };
    require(in_range, "the immediate is out of range")?;
    word.put(format.immediate_field(), value as u16);
    Ok(())
}
