//! Inlines the functions that ask for it, the local ones that are called once, and the tiny ones.
//!
//! Each function that stays is walked once, and the blocks that it gains are walked in their turn,
//! so a chain of calls costs no more than the code that results. A function that can reach itself
//! through inlined calls is never inlined.

use super::is_entry;
use super::references::{References, is_discardable};
use crate::edit::{Builder, Replacements, match_phis_to_edges};
use wavec_ir::{
    Access, Block, Body, Cfg, Flags, FunctionId, IdMap, Linkage, Module, Op, Param, Space, Type,
    Types, Value,
};

/// A function of so few instructions is shorter than a call of it.
const TINY: usize = 12;
/// A body of so many values takes in no more, however its callees ask.
const MAX_VALUES: usize = 1 << 20;
/// Code means something else under another value of one of these attributes.
const MUST_AGREE: [&str; 6] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "amdgpu-ieee",
    "amdgpu-dx10-clamp",
    "strictfp",
    "target-cpu",
];

/// Says whether any call was inlined.
pub fn run(module: &mut Module, references: &References, optimize: bool) -> bool {
    let mut calls = references.of.iter().flat_map(|referred| &referred.calls);
    if !calls.any(|&callee| module.functions[callee].body.is_some()) {
        return false;
    }
    let taken = references.address_taken(module);
    let chosen = choose(module, references, &taken, optimize);
    let mut changed = false;
    for id in module.functions.ids() {
        let goes = chosen[id] && !taken[id] && is_discardable(&module.functions[id].symbol);
        if goes || !references.of[id].calls.iter().any(|&callee| chosen[callee]) {
            continue;
        }
        let mut body = module.functions[id].body.take().expect("a caller has a body");
        inline_calls(&mut body, module, id, &chosen);
        module.functions[id].body = Some(body);
        changed = true;
    }
    changed
}

fn choose(
    module: &Module,
    references: &References,
    taken: &IdMap<FunctionId, bool>,
    optimize: bool,
) -> IdMap<FunctionId, bool> {
    let mut callers = IdMap::filled(module.functions.len(), Vec::new());
    for id in module.functions.ids() {
        references.of[id].calls.iter().for_each(|&callee| callers[callee].push(id));
    }
    let is_wanted = |id: FunctionId| {
        let (function, attributes) = (&module.functions[id], module.attributes_of(id));
        let Some(body) = &function.body else { return false };
        let may_be_replaced = function.symbol.linkage == Linkage::Weak;
        let is_only_call = callers[id].len() == 1 && !taken[id] && is_discardable(&function.symbol);
        let is_tiny = body.blocks.len() == 1 && body.blocks[Body::ENTRY].insts.len() <= TINY;
        let pays = optimize && (is_only_call || is_tiny && references.of[id].calls.is_empty());
        (attributes.has("alwaysinline") || pays && !attributes.has("noinline"))
            && !(may_be_replaced || is_entry(function) || function.signature.variadic)
            && has_fixed_frame(body)
    };
    let wanted: IdMap<FunctionId, bool> = module.functions.ids().map(is_wanted).collect();

    // A function is chosen once all the wanted ones that it calls are, which leaves out cycles.
    let wanted_calls =
        |id| references.of[id].calls.iter().filter(|&&callee| wanted[callee]).count();
    let mut waiting: IdMap<FunctionId, usize> = wanted.ids().map(wanted_calls).collect();
    let mut ready: Vec<_> = wanted.ids().filter(|&id| wanted[id] && waiting[id] == 0).collect();
    let mut chosen = IdMap::filled(wanted.len(), false);
    while let Some(id) = ready.pop() {
        chosen[id] = true;
        for &caller in &callers[id] {
            waiting[caller] -= 1;
            if wanted[caller] && waiting[caller] == 0 {
                ready.push(caller);
            }
        }
    }
    chosen
}

/// Whether every alloca runs once and has a constant size, so that the caller's frame can take it.
fn has_fixed_frame(body: &Body) -> bool {
    body.blocks.ids().all(|block| {
        body.blocks[block].insts.iter().all(|&value| {
            !matches!(body[value].op, Op::Alloca { .. })
                || block == Body::ENTRY && body.as_constant(body.arg(value, 0)).is_some()
        })
    })
}

fn is_compatible(module: &Module, caller: FunctionId, callee: FunctionId) -> bool {
    let (outer, inner) = (module.attributes_of(caller), module.attributes_of(callee));
    let follows_caller = |key| inner.get(key).is_some_and(|value| value.starts_with("dynamic"));
    MUST_AGREE.iter().all(|key| outer.get(key) == inner.get(key) || follows_caller(key))
}

fn matches_call(body: &Body, call: Value, params: &[Param], result: Type, types: &Types) -> bool {
    let arg_types = body.args(call).iter().map(|&arg| body[arg].ty);
    let can_copy = |param: &Param| {
        param.byval.is_none_or(|ty| {
            param.ty.space() == Some(Space::PRIVATE) && types.size(ty) <= u32::MAX.into()
        })
    };
    body[call].ty == result
        && arg_types.eq(params.iter().map(|param| param.ty))
        && params.iter().all(can_copy)
}

fn inline_calls(
    body: &mut Body,
    module: &Module,
    id: FunctionId,
    chosen: &IdMap<FunctionId, bool>,
) {
    let inlined_callee = |body: &Body, value: Value| {
        let Op::Call(callee) = body[value].op else { return None };
        let function = &module.functions[callee];
        let (params, result) = (&function.signature.params, function.signature.result.ty);
        let fits = chosen[callee]
            && !body[value].flags.has(Flags::MUST_TAIL)
            && body.values.len() < MAX_VALUES
            && is_compatible(module, id, callee)
            && matches_call(body, value, params, result, &module.types);
        Some((function.body.as_ref().filter(|_| fits)?, params))
    };
    let mut replacements = Replacements::default();
    let mut allocas = Vec::new();
    let mut origin: IdMap<Block, Block> = body.blocks.ids().collect();
    let mut work: Vec<Block> = body.blocks.ids().collect();
    while let Some(block) = work.pop() {
        if !body.blocks[block].insts.iter().any(|&value| inlined_callee(body, value).is_some()) {
            continue;
        }
        let old = std::mem::take(&mut body.blocks[block]);
        let mut builder = Builder::new(body, block);
        for &value in &old.insts {
            let Some((callee, params)) = inlined_callee(builder.body, value) else {
                builder.place(value);
                continue;
            };
            builder.line = builder.body[value].line;
            let mut args = builder.body.args(value).to_vec();
            for (arg, param) in args.iter_mut().zip(params) {
                *arg = copy_if_by_value(&mut builder, *arg, param, &module.types, &mut allocas);
            }
            let (first, result_type) = (builder.body.blocks.len(), builder.ty(value));
            if let Some(result) = splice(&mut builder, callee, &args, result_type, &mut allocas) {
                replacements.set(value, result);
            }
            let copies = (first..first + callee.blocks.len()).map(Block::from);
            work.extend(copies.clone());
            origin.extend(copies.chain([block]));
        }
        builder.body.blocks[builder.block].successors = old.successors;
    }
    body.blocks[Body::ENTRY].insts.splice(0..0, allocas);
    replacements.apply(body);
    let cfg = Cfg::new(body);
    match_phis_to_edges(body, &cfg, |block| origin[block]);
    body.reorder_blocks(&cfg.order);
}

/// The callee owns a `byval` argument, so it gets a copy.
fn copy_if_by_value(
    builder: &mut Builder,
    arg: Value,
    param: &Param,
    types: &Types,
    allocas: &mut Vec<Value>,
) -> Value {
    let Some(ty) = param.byval else { return arg };
    let (size, to) = (types.size(ty), Access::aligned(param.align.unwrap_or(types.align(ty))));
    let op = Op::Alloca { ty, size: size as u32, align_log2: to.align_log2 };
    let [count, length] = [1, size].map(|bits| builder.constant(Type::I32, bits));
    let copy = builder.body.make(op, param.ty, &[count], Flags::NONE, builder.line);
    allocas.push(copy);
    let op = Op::MemCopy { to, from: to, may_overlap: false };
    builder.emit(op, Type::VOID, &[copy, arg, length]);
    copy
}

/// Jumps to a copy of the callee's blocks, and goes on in one more block, to which they return.
fn splice(
    builder: &mut Builder,
    callee: &Body,
    args: &[Value],
    result_type: Type,
    allocas: &mut Vec<Value>,
) -> Option<Value> {
    let first = builder.body.blocks.len();
    let block_copy = |block: Block| Block::from(first + block.index());
    let after = Block::from(first + callee.blocks.len());
    builder.body.blocks.resize_with(after.index() + 1, Default::default);
    builder.jump(block_copy(Body::ENTRY));

    let copies = copy_values(builder.body, callee, args, block_copy);
    let mut returned = Vec::new();
    for block in callee.blocks.ids() {
        builder.block = block_copy(block);
        let successors = callee.blocks[block].successors.iter();
        builder.body.blocks[builder.block].successors =
            successors.map(|&to| block_copy(to)).collect();
        for &value in &callee.blocks[block].insts {
            match callee[value].op {
                Op::Alloca { .. } => allocas.push(copies[value]),
                Op::Return => {
                    returned
                        .extend(callee.args(value).iter().map(|&arg| (builder.block, copies[arg])));
                    builder.jump(after);
                }
                _ => _ = builder.place(copies[value]),
            }
        }
    }
    builder.block = after;
    (result_type != Type::VOID).then(|| {
        let result = builder.phi(result_type);
        builder.body.set_incoming(result, &returned);
        result
    })
}

/// Makes in `body` a copy of each of the callee's values.
fn copy_values(
    body: &mut Body,
    callee: &Body,
    args: &[Value],
    block_copy: impl Fn(Block) -> Block,
) -> IdMap<Value, Value> {
    let (first, first_signature) = (body.values.len(), body.signatures.len() as u32);
    body.signatures.extend_from_slice(&callee.signatures);
    let copy = |value: Value| {
        let inst = callee[value];
        let op = match inst.op {
            Op::Param(index) => return args[index as usize],
            Op::Const(bits) => return body.constant(inst.ty, bits),
            Op::Phi(_) => {
                let incoming = callee.incoming(value).map(|(from, arg)| (block_copy(from), arg));
                return body.make_phi(inst.ty, &incoming.collect::<Vec<_>>(), inst.line);
            }
            Op::CallIndirect(signature) => Op::CallIndirect(first_signature + signature),
            op => op,
        };
        body.make(
            op,
            inst.ty,
            callee.args(value),
            inst.flags & Flags(!(Flags::TAIL | Flags::MUST_TAIL).0),
            inst.line,
        )
    };
    let copies: IdMap<Value, Value> = callee.values.ids().map(copy).collect();
    for value in (first..body.values.len()).map(Value::from) {
        body.args_mut(value).iter_mut().for_each(|arg| *arg = copies[*arg]);
    }
    copies
}
