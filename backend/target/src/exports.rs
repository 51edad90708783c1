//! Where an export can go.

use std::ops::Range;

use crate::Target;
use crate::processor::GENERATIONS;

wavec_codegen_macros::export_targets!();

impl ExportKind {
    /// How assembly spells the target `code`, if any processor has it.
    pub fn spell(code: u32) -> Option<String> {
        ExportKind::ALL.into_iter().find_map(|kind| {
            let (first, counts) = TARGETS[kind as usize];
            let most = u32::from(counts.into_iter().max()?);
            let index = code.checked_sub(first.into()).filter(|&index| index < most)?;
            Some(if most == 1 { kind.name().into() } else { format!("{}{index}", kind.name()) })
        })
    }
}

impl Target {
    /// The codes of the targets of one kind that this processor has.
    pub fn export_codes(&self, kind: ExportKind) -> Range<u32> {
        let (first, counts) = TARGETS[kind as usize];
        first.into()..u32::from(first) + u32::from(counts[self.generation()])
    }

    /// The kind of target that `code` names, and which of that kind it is.
    pub fn export_target(&self, code: u32) -> Option<(ExportKind, u32)> {
        let kind = ExportKind::ALL.into_iter().find(|&it| self.export_codes(it).contains(&code))?;
        Some((kind, code - self.export_codes(kind).start))
    }
}
