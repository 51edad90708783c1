//! Where an export can go.

use std::ops::Range;

use crate::Target;
use crate::processor::GENERATIONS;

wavec_codegen_macros::export_targets!();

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
