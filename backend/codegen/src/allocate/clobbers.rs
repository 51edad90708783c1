//! What a call really clobbers.
//!
//! A function whose definition is final is compiled before its callers, which may then keep values
//! in any register that it leaves alone. The registers that the convention preserves lie high and
//! far apart, so this saves many, and it asks nothing new of the callee.

use super::Registers;
use crate::context::Context;
use crate::mir::{Function, Op, RegFile, RegSet};
use wavec_ir::{FunctionId, IdMap, Linkage, Module};

/// For each function, the registers that it is known not to write.
pub type Untouched = IdMap<FunctionId, RegSet>;

/// The defined functions in rounds, each of which calls only into earlier ones. Those that are
/// recursive, or that call such a function, form the last.
pub fn rounds(module: &Module) -> Vec<Vec<FunctionId>> {
    let functions = &module.functions;
    let mut callers: IdMap<FunctionId, _> = IdMap::filled(functions.len(), Vec::new());
    let mut waiting: IdMap<FunctionId, u32> = IdMap::filled(functions.len(), 0);
    let defined = || functions.ids().filter(|&id| functions[id].body.is_some());
    for caller in defined() {
        let Some(body) = &functions[caller].body else { continue };
        for &inst in body.blocks.iter().flat_map(|block| &block.insts) {
            if let wavec_ir::Op::Call(callee) = body[inst].op
                && functions[callee].body.is_some()
            {
                callers[callee].push(caller);
                waiting[caller] += 1;
            }
        }
    }
    let mut rounds = Vec::new();
    let mut ready: Vec<_> = defined().filter(|&id| waiting[id] == 0).collect();
    while !ready.is_empty() {
        let mut next = Vec::new();
        for &caller in ready.iter().flat_map(|&callee| &callers[callee]) {
            waiting[caller] -= 1;
            next.extend((waiting[caller] == 0).then_some(caller));
        }
        rounds.push(std::mem::replace(&mut ready, next));
    }
    rounds.push(defined().filter(|&id| waiting[id] > 0).collect());
    rounds
}

/// Tells each direct call what its callee leaves alone.
pub fn narrow(function: &mut Function, untouched: &Untouched) {
    for boundary in &mut function.boundaries {
        boundary.untouched = boundary.callee.map(|callee| untouched[callee]).unwrap_or_default();
    }
}

/// The numbered registers that neither a finished function nor its callees write. None, if a linker
/// may put other code in its place.
pub fn untouched(function: &Function, cx: &Context) -> RegSet {
    let symbol = &cx.module.functions[cx.function].symbol;
    let is_final = symbol.linkage.is_local()
        || symbol.linkage == Linkage::External && crate::emit::is_reached_directly(symbol);
    if cx.plan.is_entry || !is_final {
        return RegSet::default();
    }
    let sgprs = RegSet::run(Registers::first(RegFile::Scalar), cx.target.limits().sgprs);
    let numbered = sgprs | RegSet::file(RegFile::Vector);
    let preserved = Registers::preserved_by(cx.plan.convention);
    let tail_calls = function.boundaries.iter().filter(|boundary| boundary.is_tail_call);
    let kept = tail_calls.fold(numbered, |kept, call| kept & (preserved | call.untouched));
    (kept & survivors(function, cx)) - function.written_registers()
}

/// The registers that every call of the function leaves alone.
pub(super) fn survivors(function: &Function, cx: &Context) -> RegSet {
    let mut survivors = RegSet::ALL;
    if function.frame.has_calls {
        let preserved = Registers::preserved_by(cx.plan.convention);
        for inst in function.blocks.iter().flat_map(|block| &block.insts) {
            if let Op::Call(index) = inst.op {
                let boundary = &function.boundaries[index as usize];
                survivors = survivors & ((preserved | boundary.untouched) - boundary.writes);
            }
        }
        survivors.remove(cx.plan.convention.return_address, 2);
    }
    survivors
}
