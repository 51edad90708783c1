//! Gives every virtual register physical ones, and turns the copies that remain into moves.
//!
//! Live ranges are segments over the order of the blocks ([`ranges`]). Registers that are copied to
//! each other join into groups ([`coalesce`]), and each group takes the lowest registers that are
//! free wherever it is live ([`colour`]). No range is split, so the pressure that spilling reached
//! does not promise a colouring. Where there is none, the function spills more and coalesces less
//! until there is.

pub mod clobbers;
mod coalesce;
mod colour;
pub(crate) mod constraints;
mod nodes;
mod occupancy;
mod ranges;
mod registers;
mod rewrite;
#[cfg(test)]
pub(crate) mod tests;
mod wishes;

pub(crate) use registers::Registers;

use crate::context::Context;
use crate::mir::liveness::{Liveness, Pressure};
use crate::mir::{Dword, Function, RegFile};
use crate::spill;

use coalesce::{Groups, Joining};
use colour::Colouring;
use nodes::Nodes;
use ranges::Ranges;
use wavec_ir::{Error, IdMap};
use wavec_target::Reg;
use wishes::Wishes;

/// What to give up after each failure to colour a file: how many registers spilling leaves unused,
/// and which copies may still be coalesced. The last step keeps only operands in registers.
const RETREAT: [(u32, Joining); 9] = [
    (0, Joining::All),
    (2, Joining::All),
    (4, Joining::All),
    (8, Joining::All),
    (8, Joining::EqualWidths),
    (16, Joining::EqualWidths),
    (32, Joining::EqualWidths),
    (64, Joining::Nothing),
    (u32::MAX, Joining::Nothing),
];

/// Leaves only physical operands, and no [`Op::Copy`](crate::mir::Op::Copy). The live sets of
/// `liveness` must hold for `function`.
pub fn run(function: &mut Function, cx: &Context, mut liveness: Liveness) -> Result<(), Error> {
    let mut failures = Pressure::default();
    loop {
        constraints::isolate(function, &cx.target, cx.plan.convention.return_address);
        constraints::add_detours(function, &cx.target);
        let registers = Registers::new(cx, function);
        let ranges =
            Ranges::build(&cx.target, function, &liveness, failures == Pressure::default());
        let file = match assign(function, cx, &registers, &ranges, failures) {
            Ok(places) => {
                drop(ranges);
                rewrite::run(function, &cx.target, &liveness, &places);
                return Ok(());
            }
            Err(file) => file,
        };
        failures[file] += 1;
        let Some(&(margin, _)) = RETREAT.get(failures[file] as usize) else {
            return Err(spill::out_of_registers(function, file));
        };
        liveness = spill::tighten(function, cx, file, margin)?;
    }
}

/// The register of each dword, or else the file that does not fit.
fn assign(
    function: &Function,
    cx: &Context,
    registers: &Registers,
    ranges: &Ranges,
    failures: Pressure,
) -> Result<IdMap<Dword, Reg>, RegFile> {
    let dwords = &function.dwords;
    let joining = |file| RETREAT[failures[file] as usize].1;
    let wishes = Wishes::collect(&cx.target, function);
    let groups = Groups::coalesce(&cx.target, dwords, ranges, &wishes.copies, joining);
    // A group that never holds a value may be read from anywhere.
    let mut firsts: IdMap<_, _> = dwords.iter().map(|it| Registers::first(it.file)).collect();
    for &file in function.files() {
        let nodes = Nodes::new(&cx.target, dwords, &groups, &wishes, file);
        let colouring = Colouring::new(&cx.target, registers, ranges, &groups, &nodes, file);
        if !colouring.run(&mut firsts) {
            return Err(file);
        }
    }
    let places = dwords.ids().map(|dword| groups.locate(dword));
    Ok(places.map(|(group, offset)| firsts[group].offset(offset.into())).collect())
}
