//! Brings the register pressure within the budget.
//!
//! First [`accumulators`] may move to AGPRs. Then constants are made again, SGPRs go to the lanes
//! of reserved VGPRs, AGPRs go to VGPRs, and VGPRs go to idle AGPRs or to the frame.
//!
//! A first walk over the crowded blocks, innermost loops first, chooses which of the dwords that
//! cross blocks are *spilled*: stored after each definition, and in no register at any block's
//! edge. The second walk rewrites every block. So all edges agree on what is in registers, and no
//! code is needed on them. Within a block, a reloaded value stays while there is room.
//!
//! Spill code leaves SCC alone. A VGPR's runs with the lanes of the vector instruction that causes it:
//! it stands beside that, or for a reload [`early`] in the same block.

mod accumulators;
mod early;
mod evict;
mod homes;
mod values;

use crate::allocate::Registers;
use crate::context::Context;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, Function, Op, RegFile, RegSet};
use evict::{Budget, Phase, Walk};
use homes::Homes;
use std::cmp::Reverse;
use values::{Class, Values};
use wavec_ir::Error;

/// Spills what does not fit, and gives the liveness of the result.
pub fn run(
    function: &mut Function,
    cx: &Context,
    mut liveness: Liveness,
) -> Result<Liveness, Error> {
    if function.has_matrices {
        accumulators::tie(function, &liveness);
        if accumulators::place(function, cx, &liveness) {
            liveness = Liveness::compute(function);
        }
    }
    let mut is_stale = false;
    for &file in function.files() {
        is_stale |= fit(function, cx, &liveness, file, 0)?;
        // Spilling SGPRs leaves what is known of the other files true.
        if is_stale && file != RegFile::Scalar {
            (liveness, is_stale) = (Liveness::compute(function), false);
        }
    }
    if cx.optimize && function.frame.vgpr_spills > 0 {
        /// Left free, so that colouring is no harder.
        const SPARE: u32 = 8;
        let room = Registers::new(cx, function).count(RegFile::Vector).saturating_sub(SPARE);
        early::run(function, &liveness, room);
    }
    Ok(liveness)
}

/// Spills further, until `margin` registers of `file` are free everywhere.
pub(crate) fn tighten(
    function: &mut Function,
    cx: &Context,
    file: RegFile,
    margin: u32,
) -> Result<Liveness, Error> {
    let liveness = Liveness::compute(function);
    let has_changed = fit(function, cx, &liveness, file, margin)?;
    Ok(if has_changed { Liveness::compute(function) } else { liveness })
}

pub(crate) fn out_of_registers(function: &Function, file: RegFile) -> Error {
    let name = match file {
        RegFile::Scalar => "SGPRs",
        RegFile::Vector => "VGPRs",
        RegFile::Accumulator => "AGPRs",
    };
    Error::at(function.line, format!("the function cannot be compiled with so few {name}"))
}

/// Whether it changed the function.
fn fit(
    function: &mut Function,
    cx: &Context,
    liveness: &Liveness,
    file: RegFile,
    margin: u32,
) -> Result<bool, Error> {
    /// Past this margin, twins may be why the colouring fails.
    const TRUSTING: u32 = 8;
    let registers = Registers::new(cx, function);
    let available = registers.allocatable & RegSet::file(file);
    let budget = Budget {
        anywhere: available.count().saturating_sub(margin),
        across_calls: (available & registers.survivors).count().saturating_sub(margin),
        has_free_twins: margin <= TRUSTING,
        registers: available,
    };
    let has_call = |block: Block| {
        let mut insts = function.blocks[block].insts.iter();
        function.frame.has_calls && insts.any(|inst| matches!(inst.op, Op::Call(_)))
    };
    let has_assembly = function.boundaries.iter().any(|it| it.assembly.is_some());
    let is_crowded = |&block: &Block| {
        let insts = function.blocks[block].insts.iter().filter(|_| has_assembly);
        let taken = insts.filter_map(|inst| function.taken_by_assembly(inst));
        let taken = taken.map(|set| (set & available).count()).max().unwrap_or(0);
        let is_counted = |&&it: &&_| !budget.has_free_twins && function.dwords[it].file == file;
        let twins = liveness.twins(block).iter().filter(is_counted).count() as u32;
        let pressure = liveness.pressure(block)[file] + taken + twins;
        pressure > budget.anywhere || pressure > budget.across_calls && has_call(block)
    };
    let mut crowded: Vec<Block> = function.blocks.ids().filter(is_crowded).collect();
    if crowded.is_empty() {
        return Ok(false);
    }

    // Once a file is full, gaps between tuples and the address of a far slot need some room too.
    const SLACK: u32 = 2;
    let budget = Budget { anywhere: budget.anywhere.saturating_sub(SLACK), ..budget };
    let values = Values::survey(function, liveness, file, |it| crowded.binary_search(&it).is_ok());
    let homes = Homes::new(cx, function, &registers, liveness, file);
    let mut walk = Walk::new(&cx.target, liveness, file, budget, values, homes);
    crowded.sort_by_key(|&block| Reverse(function.blocks[block].loop_depth));
    crowded.iter().for_each(|&block| walk.block(function, block, Phase::Choose));

    let is_spilled = |&dword: &_| walk.values[dword].class == Class::Spilled;
    let mut by_end: Vec<_> = walk.values.ids().filter(is_spilled).collect();
    by_end.sort_by_key(|&dword| Reverse(walk.values[dword].last));
    let mut by_start = by_end.clone();
    by_start.retain(|&dword| walk.values[dword].constant.is_none());
    by_start.sort_by_key(|&dword| Reverse(walk.values[dword].first));
    walk.homes = Homes::new(cx, function, &registers, liveness, file);
    for block in function.blocks.ids() {
        while let Some(dword) = by_start.pop_if(|dword| walk.values[*dword].first <= block) {
            walk.homes.reserve(dword);
        }
        walk.block(function, block, Phase::Rewrite);
        while let Some(dword) = by_end.pop_if(|dword| walk.values[*dword].last <= block) {
            walk.homes.release(dword);
        }
    }
    walk.homes.record(function)?;
    Ok(true)
}
