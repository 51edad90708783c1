//! The export format.

use super::{Checked, Sources, Word, require};
use crate::layout::Field;
use crate::{Flags, Inst};

/// The field of each source, and its bits of `enable`. A compressed source has two components.
pub(crate) fn export_sources(flags: Flags) -> &'static [(Field, u32)] {
    match flags.has(Flags::COMPR) {
        true => &[(Field::Src0, 0b0011), (Field::Src1, 0b1100)],
        false => &[(Field::Src0, 1), (Field::Src1, 2), (Field::Src2, 4), (Field::Src3, 8)],
    }
}

pub(super) fn encode(sources: &Sources, inst: &Inst, word: &mut Word) -> Checked<()> {
    let code = inst.mods.offset as u32;
    require(sources.target.export_target(code).is_some(), "this processor has no such target")?;
    word.put(Field::Target, code);
    word.put_flags(inst.mods.flags)?;
    let fields = export_sources(inst.mods.flags);
    let spare = &inst.srcs[fields.len()..];
    require(spare.iter().all(|src| src.is_none()), "a compressed export has two sources")?;
    let (omitted, mut enabled) = (u32::from(inst.mods.offset1), 0);
    for (&src, &(field, enable)) in inst.srcs.iter().zip(fields).filter(|it| !it.0.is_none()) {
        word.put(field, sources.vgpr(src, 1)?);
        require(enable & !omitted != 0, "a source has no channel left")?;
        enabled |= enable;
    }
    require(omitted & !enabled == 0, "it omits a channel that has no source")?;
    word.put(Field::Enable, enabled & !omitted);
    Ok(())
}
