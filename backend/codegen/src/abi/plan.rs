//! The plan of each function: the registers with which it is entered and left, and its budget.

use super::arguments::{self, Halves};
use super::attributes::{Budget, FloatMode, max_workgroup_size, stated_workgroup_size};
use super::needs::{CallGraph, Meaning, Needs, unknown_needs};
use super::{Kernargs, Location, Part, Scratch, Shader};
use std::ops::Index;
use wavec_ir::{Attributes, Error, FunctionId, IdMap, Initializer, Module};
use wavec_ir::{Op, Param, Signature, Space, SymbolId, TargetOp, Type};
use wavec_target::abi::{Abi, Convention, Input, Inputs, KernelInputs, PlacedInput};
use wavec_target::abi::{InputRule, Registers, Role, RoleKind, Source};
use wavec_target::{Feature, Reg};

pub(super) const WORKITEM_IDS: [Input; 3] =
    [Input::WorkitemIdX, Input::WorkitemIdY, Input::WorkitemIdZ];

#[derive(Clone, Debug)]
pub struct Plan {
    pub role: &'static Role,
    /// Whether the hardware starts it.
    pub is_entry: bool,
    /// How it is called, or for an entry how it calls.
    pub convention: &'static Convention,
    /// Once bound, parameter `i` arrives in `entry[i]`, a first register and a count: the inputs
    /// that the body needs, then the parts of its arguments.
    pub entry: Vec<(Reg, u8)>,
    /// Once bound, the arguments of a return, and the results of a call to this function.
    pub results: Vec<(Reg, u8)>,
    /// The row that placed each of `results`.
    pub result_sources: Vec<Source>,
    /// The bytes of arguments at the start of its frame.
    pub stack_arguments: u32,
    /// Whether it has a `musttail` call.
    pub must_jump: bool,
    pub mode: FloatMode,
    pub max_workgroup_size: u32,
    /// The size that a kernel requires.
    pub workgroup_size: Option<[u32; 3]>,
    pub max_vgprs: u32,
    /// The AGPRs that it can have beside all those VGPRs.
    pub max_agprs: u32,
    /// Numbered SGPRs: room for the special ones is already set aside.
    pub max_sgprs: u32,
    pub lds_bytes: u32,
    pub scratch: Scratch,
    /// The inputs that are among `entry`, and the architected ones that it reads.
    pub inputs: Vec<PlacedInput>,
    /// All that an entry is given beside its arguments, whether or not it reads it.
    pub provided: Vec<PlacedInput>,
    /// The arguments of a callable function or a shader.
    pub arguments: Vec<Part>,
    pub kernel: Option<Kernel>,
    pub shader: Option<Shader>,
    /// One for each signature of the body's indirect calls.
    pub indirect_callees: Vec<Plan>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    /// All that the hardware sets up.
    pub inputs: KernelInputs,
    pub kernargs: Kernargs,
    /// The user SGPRs that hold the first dwords of the arguments. They end [`Plan::entry`].
    pub preloaded: Registers,
}

impl Plan {
    /// Whether its wave ends with it. A shader with results runs on into the driver's code.
    pub fn ends_wave(&self) -> bool {
        self.is_entry && self.results.is_empty()
    }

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
    fn new(abi: &Abi, role: &'static Role, attributes: &Attributes) -> Self {
        let limits = abi.target.limits();
        Self {
            role,
            is_entry: role.kind != RoleKind::Callable,
            convention: role.convention,
            entry: Vec::new(),
            results: Vec::new(),
            result_sources: Vec::new(),
            stack_arguments: 0,
            must_jump: false,
            mode: FloatMode::read(attributes, role.ieee_mode).on(&abi.target),
            max_workgroup_size: limits.workgroup_size,
            workgroup_size: None,
            max_vgprs: limits.vgprs,
            max_agprs: 0,
            max_sgprs: limits.sgprs,
            lds_bytes: 0,
            scratch: Scratch::default(),
            inputs: Vec::new(),
            provided: Vec::new(),
            arguments: Vec::new(),
            kernel: None,
            shader: None,
            indirect_callees: Vec::new(),
        }
    }

    pub(super) fn take_inputs(
        &mut self,
        abi: &Abi,
        available: impl Iterator<Item = PlacedInput>,
        needs: Inputs,
    ) {
        let architected: Inputs = abi.architected_inputs().map(|it| it.input).collect();
        let passed = available.filter(|placed| !architected.contains(placed.input));
        self.inputs
            .extend(passed.chain(abi.architected_inputs()).filter(|it| needs.contains(it.input)));
        for &PlacedInput { place, .. } in &self.inputs {
            if !place.is_architected() && !self.entry.contains(&(place.reg, place.dwords)) {
                self.entry.push((place.reg, place.dwords));
            }
        }
    }

    pub(super) fn take_arguments(&mut self, parts: Vec<Part>) {
        self.entry.extend(parts.iter().filter_map(|part| match part.location {
            Location::Register(reg) => Some((reg, 1)),
            Location::Stack(_) => None,
        }));
        self.arguments = parts;
    }

    /// Refuses an input that the function, or a callee, is seen to read and cannot be given.
    fn check_inputs(&self, abi: &Abi, needs: &Needs) -> Result<(), String> {
        let (convention, os) = (self.role.names.first().unwrap_or(&self.role.name), abi.os.triple);
        if needs.reads_header && self.kernel.is_none() {
            return Err("only a kernel can read the header before its arguments".into());
        }
        let is_missing = |&input: &Input| match input {
            _ if !needs.seen.contains(input) => false,
            _ if self.inputs.iter().any(|placed| placed.input == input) => false,
            // The first is the prologue's to set up, and the second is null in a callee.
            Input::FlatScratchInit => false,
            Input::KernargSegmentPtr if !self.is_entry => false,
            Input::ImplicitArgPtr if self.kernel.is_some() => false,
            _ => self.kernel.is_none() || self.input_width(input) != Some(0),
        };
        Input::ALL.into_iter().find(is_missing).map_or(Ok(()), |input| {
            let name = input.name();
            Err(format!("it needs the input `{name}`, which `{convention}` lacks under {os}"))
        })
    }

    /// Widens the budget to the registers that the ABI names, whatever the attributes ask.
    fn cover_registers(&mut self, abi: &Abi) -> Result<(), String> {
        let provided = self
            .provided
            .iter()
            .filter(|it| !it.place.is_architected())
            .map(|it| (it.place.reg, it.place.dwords));
        let named = self.entry.iter().chain(&self.results).copied().chain(provided);
        for (reg, dwords) in named.chain(self.scratch.registers()) {
            let most = if reg.is_vgpr() { &mut self.max_vgprs } else { &mut self.max_sgprs };
            *most = u32::from(reg.index() + u16::from(dwords)).max(*most);
        }
        let limit = abi.target.max_sgprs(1, abi.target.extra_sgprs(true, true));
        match self.is_entry && self.max_sgprs > limit {
            true => Err(format!("it starts with {} SGPRs, of at most {limit}", self.max_sgprs)),
            false => Ok(()),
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
        self.take_inputs(abi, convention.inputs.iter().copied(), needs);
        let (descriptor, halves) = (self.scratch.descriptor, Halves::of(&abi.target));
        let placed = arguments::place(&module.types, signature, convention, descriptor, halves)?;
        self.take_arguments(placed.parts);
        self.result_sources = vec![convention.results.1; placed.results.len()];
        (self.results, self.stack_arguments) = (placed.results, placed.stack_bytes);
        Ok(())
    }

    fn place_kernel(
        &mut self,
        abi: &Abi,
        module: &Module,
        id: FunctionId,
        graph: &CallGraph,
    ) -> Result<(), String> {
        let mut needs = graph.needs[id].inputs;
        let (signature, attributes) = (&module.functions[id].signature, module.attributes_of(id));
        if signature.result.ty != Type::VOID || signature.variadic {
            return Err("a kernel has no result and is not variadic".into());
        }
        let spaces = [Space::FLAT, Space::GLOBAL, Space::CONSTANT, Space::CONSTANT_32];
        let is_misplaced = |it: &Param| {
            it.byval.is_some() || it.byref.is_some() && !spaces.map(Type::pointer).contains(&it.ty)
        };
        if signature.params.iter().any(is_misplaced) {
            return Err("a kernel takes an argument in memory `byref`, by a pointer that reaches constant memory".into());
        }
        self.workgroup_size = module.functions[id].kernel.required_size;
        let unread = abi.os.inputs_follow_attributes.then(|| unknown_needs(attributes));
        let mut given = needs.union(unread.unwrap_or_default());
        let kernargs = Kernargs::lay_out(
            abi,
            module,
            &signature.params,
            attributes,
            given,
            graph.reads_hidden_apertures,
        )
        .ok_or("the kernel's arguments are too large, or a hidden one is not the runtime's")?;
        if kernargs.size > 0 || given.contains(Input::ImplicitArgPtr) {
            needs.insert(Input::KernargSegmentPtr);
            given.insert(Input::KernargSegmentPtr);
        }
        for id in WORKITEM_IDS.into_iter().filter(|&id| self.input_width(id) == Some(0)) {
            needs.remove(id);
            given.remove(id);
        }
        let is_enabled = |rule: &InputRule| rule.always || given.contains(rule.input);
        let mut inputs = abi.place_kernel_inputs(is_enabled, None);
        let (count, limit) = (inputs.user_sgprs, abi.target.limits().user_sgprs);
        if count > limit {
            let os = abi.os.triple;
            return Err(format!(
                "`user_sgprs` of {os} gives it {count} user SGPRs, of at most {limit}"
            ));
        }
        let can_preload = abi.target.has(Feature::KernargPreload) && abi.os.loads_shared_objects;
        let dwords = kernargs
            .preloaded_dwords(&signature.params, if can_preload { limit - count } else { 0 });
        let preloaded = Registers { first: Reg::sgpr(count as u16), count: dwords as u16 };
        if dwords > 0 {
            inputs = abi.place_kernel_inputs(is_enabled, Some(count + dwords));
        }
        self.provided = inputs.placed.iter().map(|placed| placed.0).collect();
        needs.remove(Input::FlatScratchInit);
        self.take_inputs(abi, inputs.placed.iter().map(|placed| placed.0), needs);
        self.entry.extend(preloaded.iter().map(|reg| (reg, 1)));
        self.kernel = Some(Kernel { inputs, kernargs, preloaded });
        Ok(())
    }
}

/// The plans of a module's definitions, and of the declarations that they call.
#[derive(Clone, Debug)]
pub struct Plans {
    pub abi: Abi,
    /// The variables in LDS that the loader places.
    pub loader_lds: Vec<wavec_ir::GlobalId>,
    plans: IdMap<FunctionId, Option<Plan>>,
    pub(super) meanings: IdMap<FunctionId, Meaning>,
}

impl Plans {
    pub fn get(&self, function: FunctionId) -> Option<&Plan> {
        self.plans[function].as_ref()
    }
}

impl Index<FunctionId> for Plans {
    type Output = Plan;

    fn index(&self, function: FunctionId) -> &Plan {
        self.get(function).expect("a function that is defined or called has a plan")
    }
}

fn role_of(abi: &Abi, signature: &Signature, is_called: bool) -> Result<&'static Role, String> {
    let (name, (roles, rule)) = (&signature.convention, abi.os.roles);
    match Role::named(name) {
        None => Err(format!("the calling convention `{name}` is not supported")),
        Some(role) if !roles.contains(role) => {
            Err(format!("`{name}` is not among the `conventions` of {} ({rule})", abi.os.triple))
        }
        Some(role) if is_called && role.kind != RoleKind::Callable => Err(format!(
            "a function of the convention `{name}` is an entry point, so it cannot be called"
        )),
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
    let has_agprs: Vec<_> =
        module.assemblies.iter().map(|it| super::assembly::has_agprs(it, &abi.target)).collect();
    let any_has_agprs = has_agprs.contains(&true);
    let own = |id| {
        let (function, needs) = (&module.functions[id], &graph.needs[id]);
        let body = function.body.as_ref()?;
        let (attributes, target) = (module.attributes_of(id), &abi.target);
        let is_private = function.symbol.linkage.is_local() && needs.is_called && !escapes[id];
        let work_items = match is_private {
            true => stated_workgroup_size(attributes, target).unwrap_or(1),
            false => max_workgroup_size(module, id, target),
        };
        let is_callable = role_of(abi, &function.signature, true).is_ok();
        let calls = is_callable || needs.calls_indirectly || !needs.callees.is_empty();
        let budget = Budget::new(target, attributes, work_items, calls);
        let asks = |inst: &wavec_ir::Inst| matches!(inst.op, Op::Target(TargetOp::Assembly(index)) if has_agprs[index as usize]);
        let names_agprs = any_has_agprs && (calls || body.values.iter().any(asks));
        Some(if names_agprs { budget.shared_evenly(target) } else { budget })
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
        let role = role_of(&abi, &function.signature, needs.is_called)?;
        let mut plan = Plan::new(&abi, role, module.attributes_of(id));
        plan.max_workgroup_size = max_workgroup_size(module, id, &abi.target);
        (plan.lds_bytes, plan.must_jump) = (lds_bytes[id], needs.must_jump);
        if let Some(budget) = budgets[id] {
            (plan.max_vgprs, plan.max_sgprs) = (budget.vgprs, budget.sgprs);
            plan.max_agprs = budget.agprs;
        }
        match role.kind {
            RoleKind::Kernel => plan.place_kernel(&abi, module, id, &graph)?,
            RoleKind::Shader => plan.place_shader(&abi, module, id, needs.inputs)?,
            RoleKind::Callable => {
                plan.place_callable(&abi, module, &function.signature, needs.inputs)?
            }
        }
        if plan.is_entry {
            plan.place_scratch(&abi, module, id, needs)?;
        }
        plan.check_inputs(&abi, needs)?;
        plan.cover_registers(&abi)?;
        let none = Attributes::default();
        for signature in function.body.iter().flat_map(|body| &body.signatures) {
            let mut callee = Plan::new(&abi, role_of(&abi, signature, true)?, &none);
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
    Ok(Plans { abi, plans, meanings: graph.meanings, loader_lds: Vec::new() })
}
