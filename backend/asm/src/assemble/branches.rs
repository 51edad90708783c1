//! Branches to labels.
//!
//! Some processors take a branch of one certain distance wrongly. As in LLVM, such a branch gets an `s_nop` after it.
//! That moves labels, so the file is assembled again, until no branch has that distance.

use rustc_hash::FxHashSet;
use wavec_target::abi::RelocationKind;
use wavec_target::{Inst, Opcode, Remedy, Target};

use super::evaluate::Value;
use super::fixups::{Field, Fixup, check_fit};
use super::sections::WORD_BYTES;
use super::{Assembler, Output};
use crate::Instruction;
use crate::parse::Result;

const MAX_PASSES: u32 = 32;

pub(super) struct Branch {
    instruction: Instruction,
    /// The offset of what follows it.
    end: u64,
    /// How many branches to labels come before.
    index: u32,
}

/// What one pass hands to the next.
#[derive(Default)]
pub(super) struct Padding {
    /// The branches that have an `s_nop`.
    padded: FxHashSet<u32>,
    branches: u32,
    passes: u32,
    has_grown: bool,
}

impl Padding {
    /// For the next pass, if this one has found more branches to pad.
    pub fn again(self) -> Option<Padding> {
        self.has_grown.then_some(Padding {
            padded: self.padded,
            passes: self.passes + 1,
            ..Padding::default()
        })
    }
}

pub(super) fn nop(target: &Target) -> Vec<u8> {
    let (mut bytes, inst) = (Vec::new(), target.shortest_form(&Inst::new(Opcode::s_nop, &[], &[])));
    inst.and_then(|inst| target.encode(&inst, &mut bytes).ok())
        .expect("every processor has `s_nop`");
    bytes
}

impl Assembler {
    /// Ends the branch that has just been emitted.
    pub(super) fn branch(&mut self, at: usize, instruction: Instruction) -> Result<Field> {
        let branch = Branch { instruction, end: self.here().offset, index: self.padding.branches };
        self.padding.branches += 1;
        if self.padding.padded.contains(&branch.index) {
            self.emit(at, &nop(&self.abi.target))?;
        }
        Ok(Field::Branch(Box::new(branch)))
    }

    /// The distance that `branch` must not have. The compiler lays out the branches of inline assembly itself.
    fn bad_distance(&self, branch: &Branch) -> Option<i16> {
        let is_plain = branch.instruction.first.opcode.info().def_count() == 0;
        self.abi.target.hazards().find_map(|(_, rule)| match rule.remedy {
            Remedy::OtherDistance(dwords) if is_plain && !self.is_fragment => Some(dwords.into()),
            _ => None,
        })
    }

    /// In words; `None` if that is left to a linker.
    fn distance(
        &mut self,
        fixup: &Fixup,
        value: Value,
        end: u64,
    ) -> std::result::Result<Option<i16>, String> {
        let (label, addend) = match value {
            Value { plus: None, minus: None, addend, .. } => {
                return check_fit(addend, size_of::<i16>()).map(|()| Some(addend as i16));
            }
            Value { plus: Some(label), minus: None, part: None, addend, .. } => (label, addend),
            _ => return Err("expected a label".into()),
        };
        let bytes = match self.settled_offset(label, fixup.place.section) {
            Some(offset) => (offset.wrapping_sub(end) as i64).wrapping_add(addend),
            None if !self.symbols[label].is_defined() => {
                return Err(self.symbols[label].undefined());
            }
            None if self.output == Output::Loadable => {
                return Err("a branch cannot leave its section".into());
            }
            None => {
                return self.relocate(fixup, RelocationKind::Rel16, label, addend).map(|()| None);
            }
        };
        if bytes % WORD_BYTES as i64 != 0 {
            return Err(format!("a branch must go a multiple of {WORD_BYTES} bytes, not {bytes}"));
        }
        let dwords = i16::try_from(bytes / WORD_BYTES as i64);
        dwords.map(Some).map_err(|_| format!("a branch cannot reach {bytes} bytes"))
    }

    pub(super) fn apply_branch(
        &mut self,
        fixup: &Fixup,
        value: Value,
        branch: &Branch,
    ) -> std::result::Result<(), String> {
        let distance = self.distance(fixup, value, branch.end)?;
        if let Some(bad) =
            self.bad_distance(branch).filter(|&bad| distance.is_none_or(|it| it == bad))
        {
            let is_new =
                self.padding.passes < MAX_PASSES && self.padding.padded.insert(branch.index);
            self.padding.has_grown |= is_new;
            if !is_new && distance.is_some() {
                let processor = self.abi.target.name();
                return Err(format!(
                    "{processor} cannot branch {bad} words on; put an `s_nop` between"
                ));
            }
        }
        let (mut instruction, mut bytes) = (branch.instruction, Vec::new());
        // Until it is linked, it goes to itself.
        instruction.first.mods.offset = distance.unwrap_or(-1).into();
        instruction
            .encode(&self.abi.target, &mut bytes)
            .map_err(|error| error.cause.to_string())?;
        self.overwrite(fixup.place, &bytes);
        Ok(())
    }
}
