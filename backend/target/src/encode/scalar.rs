//! The scalar ALU and program control formats.

use super::{Checked, Sources, Word, require};
use crate::layout::{Field, Format};
use crate::{Accepts, Feature, Immediate, Inst, M0Fields, Modifiers, Operand, Reg};

/// The field of each source. Of three sources, the second or the third is tied or the literal, and needs none.
pub(crate) const SOURCE_FIELDS: [Field; 3] = [Field::Src0, Field::Src1, Field::Src1];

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
    require(
        !info.names_barrier()
            || matches!(inst.srcs[0], Operand::Inline(_) | Operand::Reg { reg: Reg::M0, .. }),
        "a barrier is named by M0 or an inline constant",
    )?;
    require(!info.no_literal() || !inst.has_literal(), "it takes no literal")?;
    let target = sources.target;
    require(
        format != Format::Sopk
            || !target.has(Feature::WaitsTakeNoRegister)
            || target.waits_of(inst).is_none()
            || inst.srcs[0].register() == Some(Reg::NULL),
        "its register must be `null`",
    )?;
    for (index, field) in SOURCE_FIELDS.into_iter().enumerate() {
        match info.src_accepts[index] {
            Accepts::Nothing => {}
            _ if info.tied == Some(index as u8) => {}
            Accepts::Literal => drop(sources.src(inst, index)?),
            Accepts::Sgpr if info.srcs[index].is_64_bit() => {
                word.put(field, sources.sgpr(inst.srcs[index], 2)?);
            }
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
        Immediate::IndexMode => value as u32 <= M0Fields::INDEXED_OPERANDS.max(),
        Immediate::Branch | Immediate::SignedHex => i16::try_from(value).is_ok(),
        Immediate::Number => i16::try_from(value).is_ok() || u16::try_from(value).is_ok(),
        _ => u16::try_from(value).is_ok(),
    };
    require(in_range, "the immediate is out of range")?;
    word.put(format.immediate_field(), value as u16);
    Ok(())
}
