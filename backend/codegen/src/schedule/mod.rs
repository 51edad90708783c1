//! Orders the instructions of each block, on virtual registers.
//!
//! First [`lower`] brings each block's register pressure down, where it is high enough to matter.
//! The function's highest pressure then sets a budget, within which [`latency`] moves loads up and
//! fills stalls. Neither step raises the pressure at a point that is over the budget.

mod alias;
mod graph;
mod latency;
mod lower;
mod pairs;
mod progress;
#[cfg(test)]
mod tests;
mod traits;

use crate::context::Context;
use crate::mir::Function;
use crate::mir::liveness::Liveness;
use graph::{Graph, Node, Span, indices};
use progress::{Pressure, Progress};
use wavec_target::Target;

/// So few VGPRs that having fewer gains next to nothing on any processor.
const FEW_VGPRS: u32 = 32;
/// What allocation may need beyond the pressure, for tuples and alignment.
const SLACK: Pressure = Pressure { vector: 3, scalar: 12 };

/// The modelled cycles above which a load counts as slow, and the most VGPRs to set aside for such loads.
const SLOW_LOAD: u32 = 100;
const IN_FLIGHT: i32 = 12;

/// The registers that a function may have, and the waves that a SIMD could hold if it had none.
#[derive(Clone, Copy, Debug)]
struct Room {
    vgprs: u32,
    sgprs: u32,
    waves: u32,
}

/// Gives the liveness of the result.
pub fn run(function: &mut Function, context: &Context) -> Liveness {
    let (target, plan) = (&context.target, context.plan);
    if !context.optimize {
        return Liveness::compute(function);
    }
    let waves = target.waves_for_workgroup(plan.max_workgroup_size, plan.lds_bytes);
    schedule(function, target, Room { vgprs: plan.max_vgprs, sgprs: plan.max_sgprs, waves })
}

fn schedule(function: &mut Function, target: &Target, room: Room) -> Liveness {
    pairs::run(function, target);
    let mut liveness = Liveness::compute(function);
    let graph = Graph::new(function, &liveness, target);
    let mut progress = Progress::new(&graph);
    let mut order: Vec<Node> = graph.nodes.ids().collect();

    let goal = budget(Pressure::default(), 0, target, room);
    let (mut lowerer, mut peak) = (lower::Lowerer::default(), Pressure::default());
    let mut streaming = 0;
    for span in &graph.spans {
        let given = liveness.pressure(span.block).into();
        let lowered =
            lowerer.run(&mut progress, span, &mut order[indices(&span.nodes)], given, goal);
        peak = peak.max(lowered);
        if function.blocks[span.block].loop_depth > 0 {
            streaming = streaming.max(lowered.vector + in_flight(&graph, span));
        }
    }

    let budget = budget(peak, streaming, target, room);
    let mut hider = latency::Hider::new(&mut progress, budget);
    let mut sources = Vec::new();
    for span in graph.spans.iter().filter(|span| span.nodes.len() > 1) {
        let order = &mut order[indices(&span.nodes)];
        hider.run(span, order);
        if !order.is_sorted() {
            let insts = &mut function.blocks[span.block].insts;
            sources.clear();
            sources.reserve(insts.len());
            order.iter().for_each(|&node| sources.extend(graph.nodes[node].insts.clone()));
            crate::lists::permute(insts, &mut sources);
        }
    }
    // Only spilling reads the pressures, and they cannot have come to matter where all is free.
    let has_room = || {
        let room = Pressure { vector: room.vgprs as i32, scalar: room.sgprs as i32 } - SLACK;
        let is_plain = function.boundaries.iter().all(|it| it.assembly.is_none())
            && !function.frame.has_calls
            && !function.has_matrices
            && function.frame.strict_registers == <_>::default();
        is_plain && Pressure::from(liveness.max_pressure()).max(budget).fits(room)
    };
    if !sources.is_empty() && !has_room() {
        liveness.measure(function);
    }
    liveness
}

/// The VGPRs that would let some of a block's slow loads be under way beside the first.
fn in_flight(graph: &Graph, span: &Span) -> i32 {
    let nodes = span.nodes().map(|node| &graph.nodes[node]);
    let loads = nodes.filter(|node| node.is_load && node.latency > SLOW_LOAD);
    loads.skip(1).map(|node| node.made.vector).sum::<i32>().min(IN_FLIGHT)
}

/// The pressure that hiding latency may go up to, in a function that needs `peak` anyway: a little
/// more than that, but not so much that a SIMD would hold fewer waves. Only for the loads of a loop, which
/// want `streaming` VGPRs, does it give up a quarter of them.
fn budget(peak: Pressure, streaming: i32, target: &Target, room: Room) -> Pressure {
    let needed = (peak.vector + SLACK.vector) as u32;
    let waves = target.waves_for_registers(0, needed.max(FEW_VGPRS)).min(room.waves);
    let vgprs = (needed + needed / 8).max(FEW_VGPRS).min(target.max_vgprs(waves));
    let for_loads = ((streaming + SLACK.vector) as u32).min(target.max_vgprs(waves - waves / 4));
    let vgprs = vgprs.max(for_loads).min(room.vgprs);
    let sgprs = target.max_sgprs(waves, target.extra_sgprs(true, true)).min(room.sgprs);
    Pressure { vector: vgprs as i32, scalar: sgprs as i32 } - SLACK
}
