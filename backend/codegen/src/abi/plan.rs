//! The plan of each function: the registers with which it is entered and left, and its budget.

use super::attributes::{Budget, FloatMode, max_workgroup_size, stated_workgroup_size};
use super::needs::{CallGraph, Meaning, unknown_needs};
use super::{Kernargs, Location, Part, arguments};
use std::ops::Index;
use wavec_ir::{Attributes, Error, FunctionId, IdMap, Initializer, Module};
use wavec_ir::{Param, Signature, Space, SymbolId, Type};
use wavec_target::abi::{Abi, Convention, Input, Inputs, KernelInputs, PlacedInput};
use wavec_target::abi::{Role, RoleKind};
use wavec_target::{Feature, Reg};

pub(super) const WORKITEM_IDS: [Input; 3] =
    [Input::WorkitemIdX, Input::WorkitemIdY, Input::WorkitemIdZ];

#[derive(Clone, Debug)]
pub struct Plan {
    /// Whether the hardware starts it.
    pub is_entry: bool,
    /// How it is called, or for an entry how it calls.
    pub convention: &'static Convention,
    /// Once bound, parameter `i` arrives in `entry[i]`, a first register and a count: the inputs
    /// that the body needs, then the parts of its arguments.
    pub entry: Vec<(Reg, u8)>,
    /// Once bound, the arguments of a return, and the results of a call to this function.
    pub results: Vec<(Reg, u8)>,
    /// The bytes of arguments at the start of its frame.
    pub stack_arguments: u32,
    pub mode: FloatMode,
    pub max_workgroup_size: u32,
    /// The size that a kernel requires.
    pub workgroup_size: Option<[u32; 3]>,
    pub max_vgprs: u32,
    /// Numbered SGPRs: room for the special ones is already set aside.
    pub max_sgprs: u32,
    pub lds_bytes: u32,
    pub scratch: Scratch,
    /// The inputs that are among `entry`.
    pub inputs: Vec<PlacedInput>,
    /// The arguments of a callable function.
    pub arguments: Vec<Part>,
    pub kernel: Option<Kernel>,
    /// One for each signature of the body's indirect calls.
    pub indirect_callees: Vec<Plan>,
}

/// How private memory is reached. None of these registers is in [`Plan::entry`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scratch {
    /// Where the buffer descriptor is on entry. With one, buffer instructions reach private memory
    /// and the stack pointer counts the bytes of a whole wave. With none, scratch instructions do,
    /// and it counts those of one lane.
    pub descriptor: Option<Reg>,
    /// The wave's byte offset, which an entry adds to the descriptor's base and to the flat base.
    pub wave_offset: Option<Reg>,
    /// The pair from which an entry must set FLAT_SCRATCH, if it or a callee uses private memory.
    pub flat_init: Option<Reg>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// All that the hardware sets up.
    pub inputs: KernelInputs,
    pub kernargs: Kernargs,
}

impl Plan {
    /// How many low bits of the parameter `entry[index]` may be set, where that is known.
    pub fn known_width(&self, index: usize) -> Option<u32> {
        let reg = self.entry.get(index).filter(|_| self.is_entry)?.0;
        let mut there = self.inputs.iter().filter(|input| input.place.reg == reg);
        let only = there.next().filter(|it| it.place.shift == 0 && there.next().is_none())?;
        self.input_width(only.input)
    }

    /// How many low bits of a work-item id may be set.
    pub(super) fn input_width(&self, input: Input) -> Option<u32> {
        let axis = WORKITEM_IDS.iter().position(|&id| id == input)?;
        let size = self.workgroup_size.map_or(self.max_workgroup_size, |size| size[axis]);
        Some(u32::BITS - size.saturating_sub(1).leading_zeros())
    }

    /// A plan with no inputs or arguments yet.
    fn new(abi: &Abi, role: &Role, attributes: &Attributes) -> Self {
        let limits = abi.target.limits();
        Self {
            is_entry: role.kind != RoleKind::Callable,
            convention: role.convention,
            entry: Vec::new(),
            results: Vec::new(),
            stack_arguments: 0,
            mode: FloatMode::read(attributes, role.ieee_mode),
            max_workgroup_size: limits.workgroup_size,
            workgroup_size: None,
            max_vgprs: limits.vgprs,
            max_sgprs: limits.sgprs,
            lds_bytes: 0,
            scratch: Scratch::default(),
            inputs: Vec::new(),
            arguments: Vec::new(),
            kernel: None,
            indirect_callees: Vec::new(),
        }
    }

    fn take_inputs(&mut self, available: impl Iterator<Item = PlacedInput>, needs: Inputs) {
        self.inputs.extend(available.filter(|placed| needs.contains(placed.input)));
        for &PlacedInput { place, .. } in &self.inputs {
            if !self.entry.contains(&(place.reg, place.dwords)) {
                self.entry.push((place.reg, place.dwords));
            }
        }
    }

    fn place_callable(
        &mut self,
        abi: &Abi,
        module: &Module,
        signature: &Signature,
        needs: Inputs,
    ) -> Result<(), String> {
        let convention = self.convention;
        let is_buffer = !abi.target.has(Feature::EnableFlatScratch);
        self.scratch.descriptor = is_buffer.then_some(convention.scratch_descriptor);
        self.take_inputs(convention.inputs.iter().copied(), needs);
        let placed =
            arguments::place(&module.types, signature, convention, self.scratch.descriptor)?;
        self.entry.extend(placed.parts.iter().filter_map(|part| match part.location {
            Location::Register(reg) => Some((reg, 1)),
            Location::Stack(_) => None,
        }));
        (self.arguments, self.stack_arguments) = (placed.parts, placed.stack_bytes);
        self.results = placed.results;
        Ok(())
    }

    fn place_kernel(
        &mut self,
        abi: &Abi,
        module: &Module,
        id: FunctionId,
        mut needs: Inputs,
    ) -> Result<(), String> {
        let (signature, attributes) = (&module.functions[id].signature, module.attributes_of(id));
        if signature.result.ty != Type::VOID || signature.variadic {
            return Err("a kernel has no result and is not variadic".into());
        }
        let is_constant = |param: &Param| param.ty == Type::pointer(Space::CONSTANT);
        let is_misplaced =
            |it: &Param| it.byval.is_some() || it.byref.is_some() && !is_constant(it);
        if signature.params.iter().any(is_misplaced) {
            return Err("a kernel takes an argument in memory `byref`, in address space 4".into());
        }
        self.workgroup_size = module.functions[id].kernel.required_size;
        let kernargs = Kernargs::lay_out(abi, &module.types, &signature.params, attributes, needs)
            .ok_or("the kernel's arguments are too large")?;
        if kernargs.size > 0 || needs.contains(Input::ImplicitArgPtr) {
            needs.insert(Input::KernargSegmentPtr);
        }
        for id in WORKITEM_IDS.into_iter().filter(|&id| self.input_width(id) == Some(0)) {
            needs.remove(id);
        }
        let inputs =
            abi.place_kernel_inputs(|rule| rule.always || needs.contains(rule.input), None);
        let limit = abi.target.limits().user_sgprs;
        if inputs.user_sgprs > limit {
            return Err(format!("it needs {} user SGPRs, of at most {limit}", inputs.user_sgprs));
        }
        let placed = inputs.placed.iter().map(|placed| placed.0);
        let reg = |input| Some(placed.clone().find(|it| it.input == input)?.place.reg);
        self.scratch = Scratch {
            descriptor: reg(Input::PrivateSegmentBuffer),
            wave_offset: reg(Input::PrivateSegmentWavefrontOffset),
            flat_init: reg(Input::FlatScratchInit),
        };
        needs.remove(Input::FlatScratchInit);
        self.take_inputs(placed, needs);
        self.kernel = Some(Kernel { inputs, kernargs });
        Ok(())
    }
}

/// The plans of a module's definitions, and of the declarations that they call.
#[derive(Clone, Debug)]
pub struct Plans {
    pub abi: Abi,
    plans: IdMap<FunctionId, Option<Plan>>,
    pub(super) meanings: IdMap<FunctionId, Meaning>,
}

impl Index<FunctionId> for Plans {
    type Output = Plan;

    fn index(&self, function: FunctionId) -> &Plan {
        self.plans[function].as_ref().expect("a function that is defined or called has a plan")
    }
}

fn role_of(signature: &Signature, is_called: bool) -> Result<&'static Role, String> {
    let name = &signature.convention;
    match Role::named(name) {
        None => Err(format!("the calling convention `{name}` is not supported")),
        Some(role) if is_called && role.kind != RoleKind::Callable => {
            Err(format!("a function of the convention `{name}` cannot be called"))
        }
        Some(role) => Ok(role),
    }
}

/// The register budget of each definition. A callee runs within its callers' registers; one that
/// only they can reach is bound by nothing else.
fn budgets(module: &Module, abi: &Abi, graph: &CallGraph) -> IdMap<FunctionId, Option<Budget>> {
    let mut escapes: IdMap<FunctionId, bool> =
        graph.needs.iter().map(|it| it.is_address_taken).collect();
    for global in module.globals.iter() {
        if let Initializer::Bytes { addresses, .. } = &global.initializer {
            for address in addresses {
                if let SymbolId::Function(function) = address.target {
                    escapes[function] = true;
                }
            }
        }
    }
    let own = |id| {
        let (function, needs) = (&module.functions[id], &graph.needs[id]);
        function.body.as_ref()?;
        let (attributes, target) = (module.attributes_of(id), &abi.target);
        let is_private = function.symbol.linkage.is_local() && needs.is_called && !escapes[id];
        let work_items = match is_private {
            true => stated_workgroup_size(attributes, target).unwrap_or(1),
            false => max_workgroup_size(module, id, target),
        };
        let is_callable = role_of(&function.signature, true).is_ok();
        let calls = is_callable || needs.calls_indirectly || !needs.callees.is_empty();
        Some(Budget::new(target, attributes, work_items, calls))
    };
    let mut budgets: IdMap<FunctionId, _> = module.functions.ids().map(own).collect();
    let mut changed: Vec<_> = budgets.ids().collect();
    while let Some(caller) = changed.pop() {
        for &callee in &graph.needs[caller].callees {
            let least = budgets[callee].zip(budgets[caller]).map(|(own, outer)| own.min(outer));
            if std::mem::replace(&mut budgets[callee], least) != least {
                changed.push(callee);
            }
        }
    }
    budgets
}

/// Plans a prepared module. `lds_bytes` is the LDS that each kernel's variables take.
pub fn plan_module(
    module: &Module,
    abi: Abi,
    lds_bytes: &IdMap<FunctionId, u32>,
) -> Result<Plans, Error> {
    let graph = CallGraph::of(module, &abi)?;
    let budgets = budgets(module, &abi, &graph);
    let plan = |id: FunctionId| -> Result<Plan, String> {
        let (function, needs) = (&module.functions[id], &graph.needs[id]);
        let role = role_of(&function.signature, needs.is_called)?;
        let mut plan = Plan::new(&abi, role, module.attributes_of(id));
        plan.max_workgroup_size = max_workgroup_size(module, id, &abi.target);
        plan.lds_bytes = lds_bytes[id];
        if let Some(budget) = budgets[id] {
            (plan.max_vgprs, plan.max_sgprs) = (budget.vgprs, budget.sgprs);
        }
        match role.kind {
            RoleKind::Kernel => plan.place_kernel(&abi, module, id, needs.inputs)?,
            RoleKind::Callable => {
                plan.place_callable(&abi, module, &function.signature, needs.inputs)?
            }
        }
        let none = Attributes::default();
        for signature in function.body.iter().flat_map(|body| &body.signatures) {
            let mut callee = Plan::new(&abi, role_of(signature, true)?, &none);
            callee.place_callable(&abi, module, signature, unknown_needs(&none))?;
            plan.indirect_callees.push(callee);
        }
        Ok(plan)
    };
    let plans = module.functions.ids().map(|id| {
        let function = &module.functions[id];
        let placed = |cause| {
            Error::at(function.symbol.line, format!("`@{}`: {cause}", function.symbol.name))
        };
        let is_planned = function.body.is_some() || graph.needs[id].is_called;
        is_planned.then(|| plan(id).map_err(placed)).transpose()
    });
    let plans = plans.collect::<Result<_, _>>()?;
    Ok(Plans { abi, plans, meanings: graph.meanings })
}
