//! The expansions that add blocks, on IR whose types are not yet legal.
//!
//! A block with something to expand is emptied and filled again through a [`Builder`], which may
//! move on to new blocks. Those remember the block that they came from, and the phis are repaired
//! once at the end.

mod atomic;
mod bulk;
mod bypass;
mod switch;
#[cfg(test)]
mod tests;
mod wide;

use crate::edit::{Builder, Replacements, match_phis_to_edges};
use crate::simplify;
use wavec_ir::{Block, Body, Cfg, Error, IdMap, Op, Type, Value};
use wavec_target::Target;

/// Leaves no switch, copy or fill of memory, atomic operation that the processor lacks, or
/// division or float conversion of a wide integer; then cleans up the control flow.
pub fn run(body: &mut Body, target: &Target) -> Result<(), Error> {
    super::split::split_fat_phis(body);
    let mut origin: IdMap<Block, Block> = IdMap::default();
    let mut replacements = Replacements::default();
    for block in body.blocks.ids() {
        if !body.blocks[block].insts.iter().any(|&value| needs_expansion(body, value, target)) {
            continue;
        }
        if origin.is_empty() {
            origin = body.blocks.ids().collect();
        }
        let old = std::mem::take(&mut body.blocks[block]);
        let mut builder = Builder::new(body, block);
        let mut bypass = bypass::Bypass::default();
        for &value in &old.insts {
            let inst = builder.body[value];
            builder.line = inst.line;
            match inst.op {
                Op::Switch => switch::expand(&mut builder, value, &old.successors, block),
                op if op.is_terminator() => {
                    builder.place(value);
                    builder.body.blocks[builder.block].successors = old.successors.clone();
                }
                _ if !needs_expansion(builder.body, value, target) => _ = builder.place(value),
                Op::MemCopy { .. } | Op::MemSet(_) => bulk::expand(&mut builder, value),
                Op::Atomic(..) | Op::CmpXchg(_) => {
                    replacements.set(value, atomic::expand(&mut builder, value)?);
                }
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem if inst.ty == Type::I64 => {
                    replacements.set(value, bypass.expand(&mut builder, value));
                }
                _ => replacements.set(value, wide::expand(&mut builder, value)),
            }
        }
        origin.resize(body.blocks.len(), block);
    }
    if !origin.is_empty() {
        replacements.apply(body);
        match_phis_to_edges(body, &Cfg::new(body), |block| origin[block]);
    }
    simplify::flow(body);
    Ok(())
}

fn needs_expansion(body: &Body, value: Value, target: &Target) -> bool {
    let is_wide = |value: Value| body[value].ty.element_bits() > 64;
    match body[value].op {
        Op::Switch | Op::MemCopy { .. } | Op::MemSet(_) => true,
        Op::Atomic(..) | Op::CmpXchg(_) => !atomic::is_native(body, value, target),
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => is_wide(value) || bypass::applies(body, value),
        Op::FpToUi | Op::FpToSi => is_wide(value) && !is_wide(body.arg(value, 0)),
        Op::UiToFp | Op::SiToFp => is_wide(body.arg(value, 0)) && !is_wide(value),
        _ => false,
    }
}
