//! Gives the VGPRs of strict computations their registers.
//!
//! These write inactive lanes, where an ordinary register may hold a value of the other side of a
//! branch. So they get registers that nothing else uses. Each computation is one run of a block.

use crate::context::Context;
use crate::mir::{Dword, Function, Inst, Operand, RegFile, RegSet};
use crate::spill::out_of_registers;
use rustc_hash::FxHashMap;
use wavec_ir::Error;
use wavec_target::Reg;

/// A virtual register, by its first dword.
struct Held {
    last_use: usize,
    place: Option<Reg>,
}

pub(super) fn assign(function: &mut Function, cx: &Context) -> Result<(), Error> {
    for block in function.blocks.ids() {
        if function.blocks[block].insts.iter().any(|inst| inst.is_strict) {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let code = rewrite(function, insts, cx);
            function.blocks[block].insts =
                code.ok_or_else(|| out_of_registers(function, RegFile::Vector))?;
        }
    }
    Ok(())
}

fn rewrite(function: &mut Function, insts: Vec<Inst>, cx: &Context) -> Option<Vec<Inst>> {
    let dwords = &function.dwords;
    let whole = |operand: Operand| {
        let part = operand.as_virtual().filter(|it| it.file == RegFile::Vector)?;
        Some((Dword(part.first.0 - u32::from(dwords[part.first].offset)), dwords[part.first]))
    };
    let mut held: FxHashMap<Dword, Held> = FxHashMap::default();
    for (index, inst) in insts.iter().enumerate() {
        for (first, _) in inst.defs.into_iter().filter_map(whole).filter(|_| inst.is_strict) {
            held.insert(first, Held { last_use: index, place: None });
        }
        for (first, _) in inst.srcs.into_iter().filter_map(whole) {
            held.entry(first).and_modify(|it| it.last_use = index);
        }
    }

    let all = RegSet::run(Reg::vgpr(0), cx.plan.max_vgprs);
    let mut free = function.boundaries.iter().fold(all, |set, it| set - it.reads - it.writes);
    let mut code = Vec::with_capacity(insts.len());
    for (index, mut inst) in insts.into_iter().enumerate() {
        let (tied, mut ended) = (inst.tied_source(), RegSet::default());
        for operand in inst.srcs.iter_mut().chain(&mut inst.defs) {
            let Some((first, info)) = whole(*operand) else { continue };
            let Some(Held { last_use, place }) = held.get_mut(&first) else { continue };
            if place.is_none() {
                let step = if info.len > 1 { 2 } else { 1 };
                let run = |first| RegSet::run(first, info.len.into());
                let found =
                    free.iter().find(|&it| it.0 % step == 0 && free & run(it) == run(it))?;
                (*place, free) = (Some(found), free - run(found));
                function.frame.strict_registers.insert(found, info.len);
            }
            *operand = Operand::physical(
                place.as_ref()?.offset(info.offset.into()),
                operand.dword_count(),
            );
            if *last_use == index {
                ended.insert((*place)?, info.len);
            }
        }
        if let Some(tied) = tied.filter(|&it| inst.is_strict && inst.srcs[it] != inst.defs[0]) {
            let source = std::mem::replace(&mut inst.srcs[tied], inst.defs[0]);
            code.push(Inst { is_strict: true, ..Inst::copy(inst.defs[0], source) });
        }
        free = free | ended;
        code.push(inst);
    }
    Some(code)
}
