//! What an entry must ask for: the most registers of all that it may call, and the deepest stack.
//!
//! Recursion, an indirect call, or a callee that the module does not define leaves the stack's
//! depth unknown. The kernel then says so to a runtime that can be told, and otherwise sets aside
//! what the convention assumes. An indirect call may reach any callable function of the module.

use super::{Functions, defined};
use crate::abi::Plans;
use wavec_ir::{FunctionId, IdMap};
use wavec_object::RegisterCounts;
use wavec_target::abi::{Input, PlacedInput};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Resources {
    pub registers: RegisterCounts,
    /// Private memory, in bytes a lane.
    pub stack: u32,
    pub is_stack_dynamic: bool,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The entry whose walk last came here.
    entry: FunctionId,
    /// The stack that it and its callees need; `None` while they are being walked.
    depth: Option<u64>,
}

pub(super) struct Sums<'a> {
    plans: &'a Plans,
    functions: &'a Functions,
    visits: IdMap<FunctionId, Visit>,
}

fn include(counts: &mut RegisterCounts, usage: crate::finish::Usage) {
    (counts.sgprs, counts.vgprs) = (counts.sgprs.max(usage.sgprs), counts.vgprs.max(usage.vgprs));
    counts.agprs = counts.agprs.max(usage.agprs);
    counts.vcc |= usage.vcc;
    counts.flat_scratch |= usage.flat_scratch;
}

impl<'a> Sums<'a> {
    pub fn new(plans: &'a Plans, functions: &'a Functions) -> Self {
        let unvisited = Visit { entry: FunctionId::NONE, depth: None };
        Self { plans, functions, visits: IdMap::filled(functions.len(), unvisited) }
    }

    pub fn of_entry(&mut self, entry: FunctionId) -> Result<Resources, String> {
        let (abi, plan) = (&self.plans.abi, &self.plans[entry]);
        let mut registers = RegisterCounts::default();
        let (mut grows, mut calls_unknown) = (false, false);
        // The calls in progress, each with the next of its callees.
        let mut path = vec![(entry, 0)];
        self.visits[entry] = Visit { entry, depth: None };
        while let Some((function, next)) = path.pop() {
            let Some(compiled) = &self.functions[function] else {
                calls_unknown = true;
                self.visits[function].depth = Some(self.plans[function].stack_arguments.into());
                continue;
            };
            let code = &compiled.code;
            if let Some(&callee) = code.callees.get(next) {
                path.push((function, next + 1));
                if self.visits[callee].entry != entry {
                    self.visits[callee] = Visit { entry, depth: None };
                    path.push((callee, 0));
                } else {
                    grows |= self.visits[callee].depth.is_none();
                }
                continue;
            }
            include(&mut registers, code.usage);
            calls_unknown |= code.has_indirect_calls;
            grows |= compiled.frame.is_dynamic;
            let deepest = code.callees.iter().filter_map(|&callee| self.visits[callee].depth).max();
            self.visits[function].depth =
                Some(u64::from(compiled.frame.size) + deepest.unwrap_or(0));
        }

        let unknown = plan.convention.unknown_callee;
        if calls_unknown {
            let (sgprs, vgprs, flat_scratch) =
                (unknown.sgprs, unknown.vgprs, plan.scratch.sets_flat);
            include(
                &mut registers,
                crate::finish::Usage { sgprs, vgprs, agprs: 0, vcc: true, flat_scratch },
            );
            for (_, callable) in defined(self.functions).filter(|it| !self.plans[it.0].is_entry) {
                include(&mut registers, callable.code.usage);
            }
        }
        registers.vgprs = registers.vgprs.max(plan.shader.as_ref().map_or(0, |it| it.vgprs));
        let is_set = |input: &&PlacedInput| match input.input {
            Input::GlobalTableLow => false,
            Input::PrivateSegmentWavefrontOffset => plan.kernel.is_some(),
            _ => !input.place.is_architected(),
        };
        for &PlacedInput { place, .. } in plan.provided.iter().filter(is_set) {
            let count =
                if place.reg.is_vgpr() { &mut registers.vgprs } else { &mut registers.sgprs };
            *count = u32::from(place.reg.index() + u16::from(place.dwords)).max(*count);
        }

        let is_stack_dynamic = grows || calls_unknown;
        let assumes = is_stack_dynamic && !abi.code_object.reports_dynamic_stack;
        let stack = self.visits[entry].depth.unwrap_or(0)
            + u64::from(if assumes { unknown.stack } else { 0 });
        let limit = abi.target.limits().scratch_bytes_per_wave / abi.target.wave_size();
        if stack > limit.into() {
            return Err(format!("it needs {stack} bytes of private memory, of at most {limit}"));
        }
        Ok(Resources { registers, stack: stack as u32, is_stack_dynamic })
    }
}
