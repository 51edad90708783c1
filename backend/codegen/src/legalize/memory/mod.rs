//! Merges neighbouring memory accesses of a block into wider ones, on Legal IR.
//!
//! Accesses merge when they have one base and constant offsets from it. A merged load stands where
//! the first of its members stood and a merged store where the last did, so each member must be
//! free to move that far. Loads are done before stores are looked at, so that a load and a store
//! never cross by both moving.

mod access;
mod buffers;
mod fetches;
mod fields;
mod loads;
mod stores;
#[cfg(test)]
mod tests;
mod trim;

use crate::edit::{KnownAlignment, remove_dead};
use wavec_ir::{Body, Op, Space, TargetOp};
use wavec_target::{Feature, Opcode, Reg, Target};

/// The most bytes that one vector instruction moves at this alignment: 1, 2, 4, 8 or 16.
pub fn widest_access(target: &Target, space: Space, align: u64) -> u32 {
    let is_global = matches!(space, Space::GLOBAL | Space::CONSTANT);
    let any_address = target.has(Feature::UnalignedAccessMode)
        && target.has(if is_global {
            Feature::UnalignedGlobalAccess
        } else {
            Feature::UnalignedAccess
        });
    let has_scratch_instructions =
        target.has(Feature::EnableFlatScratch) || target.has(Feature::ArchitectedFlatScratch);
    match space {
        // Two dwords or two qwords go in one instruction that has two offsets.
        Space::LOCAL | Space::REGION if align >= 4 => 2 * align.min(8) as u32,
        Space::LOCAL | Space::REGION if any_address => 4,
        // A buffer of scratch interleaves the lanes dword by dword.
        Space::PRIVATE if !has_scratch_instructions => align.min(4) as u32,
        Space::FLAT if align >= 4 && target.has(Feature::FlatScratchSingleDwords) => 4,
        Space::FLAT if wants_natural_alignment(target) && (align >= 4 || any_address) => {
            align.clamp(4, 16) as u32
        }
        _ if align >= 4 || any_address => 16,
        _ => align as u32,
    }
}

/// Whether a flat access of several dwords, which may reach LDS, must be aligned to its size.
fn wants_natural_alignment(target: &Target) -> bool {
    target.has(Feature::LdsMisalignedBug) && !target.has(Feature::CuMode)
}

/// Whether one vector instruction moves this many dwords at this alignment.
pub fn is_one_access(target: &Target, space: Space, dwords: u32, align: u64) -> bool {
    let has_three_dwords = match space {
        // No instruction with two offsets moves three.
        Space::LOCAL | Space::REGION => align >= 16 && target.supports(Opcode::ds_read_b96),
        _ => target.has(Feature::ThreeDwordAccess),
    };
    4 * dwords <= widest_access(target, space, align) && (dwords != 3 || has_three_dwords)
}

fn has_descriptor(op: Op) -> bool {
    matches!(op, Op::Target(TargetOp::Buffer(_) | TargetOp::Image(_)))
}

/// `entry` has the registers in which the body's parameters arrive.
pub fn merge(body: &mut Body, target: &Target, entry: &[(Reg, u8)]) {
    let mut changed = false;
    if body.values.iter().any(|inst| has_descriptor(inst.op)) {
        trim::run(body, target);
        changed = fetches::merge(body, target) | buffers::merge(body, entry);
    }
    let alignment = KnownAlignment::new(body, |_| 0);
    changed |= loads::merge(body, target, &alignment, entry);
    if stores::merge(body, target, &alignment) | changed {
        remove_dead(body);
    }
}
