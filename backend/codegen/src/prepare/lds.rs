//! Gives each LDS variable an address, and replaces it by that constant.
//!
//! A variable that only kernels name is placed anew in each. One that a callable function names
//! has one address in every kernel that can reach the function, so those are placed first. The
//! arrays of unstated size all begin where a kernel's other variables end.
//!
//! Where a loader places LDS, a shader that names an external variable leaves all of its own to that.

use super::references::{References, in_data};
use super::{Prepared, is_entry, role_of};
use crate::edit::{Builder, Replacements};
use std::cmp::Reverse;
use wavec_ir::{
    Body, Error, Function, FunctionId, GlobalId, IdMap, Initializer, Linkage, Module, Op, Space,
    SymbolId, TargetOp, Type,
};
use wavec_target::abi::{Abi, Role, RoleKind};

/// The widest LDS access. A variable is aligned for it where the padding fits.
const WIDEST_ACCESS: u64 = 16;

/// The variables that one kernel needs, or anything else that has LDS of its own.
struct Kernel {
    id: FunctionId,
    own: Vec<GlobalId>,
    through_calls: Vec<GlobalId>,
}

struct Layout {
    /// The addresses that hold in every kernel.
    common: IdMap<GlobalId, Option<u64>>,
    /// For each kernel, its other addresses and its size.
    kernels: Vec<(Vec<(GlobalId, u64)>, u64)>,
}

pub fn lay_out(module: &mut Module, references: &References, abi: &Abi) -> Result<Prepared, Error> {
    let (limit, mut loader_lds) = (abi.target.limits().lds_bytes, Vec::new());
    let mut sizes = IdMap::filled(module.functions.len(), 0);
    if !module.globals.iter().any(|global| global.space == Space::LOCAL) {
        return Ok(Prepared { lds_bytes: sizes, loader_lds });
    }
    check_variables(module, references)?;
    let mut kernels = find_needs(module, references);
    let is_left = |kernel: &mut Kernel| {
        let is_external = |&id: &GlobalId| module.globals[id].symbol.linkage == Linkage::External;
        abi.os.loader_places_lds
            && role_of(&module.functions[kernel.id]) == Some(RoleKind::Shader)
            && kernel.through_calls.is_empty()
            && kernel.own.iter().any(is_external)
    };
    for Kernel { id, own, .. } in kernels.extract_if(.., is_left).collect::<Vec<_>>() {
        leave_to_loader(module, id, limit);
        loader_lds.extend(own);
    }
    loader_lds.sort_unstable();
    loader_lds.dedup();
    let mut layout = place(module, &kernels, WIDEST_ACCESS);
    if layout.kernels.iter().any(|kernel| kernel.1 > limit.into()) {
        layout = place(module, &kernels, 1);
    }
    let mut addresses = layout.common;
    for (kernel, (own, size)) in kernels.iter().zip(layout.kernels) {
        if size > limit.into() {
            let symbol = &module.functions[kernel.id].symbol;
            let name = &symbol.name;
            let cause = format!("`{name}` needs {size} bytes of LDS, and the limit is {limit}");
            return Err(Error::at(symbol.line, cause));
        }
        sizes[kernel.id] = size as u32;
        own.iter().for_each(|&(variable, address)| addresses[variable] = Some(address));
        substitute(module, kernel.id, &addresses);
        own.iter().for_each(|&(variable, _)| addresses[variable] = None);
    }
    for id in module.functions.ids() {
        if !is_entry(&module.functions[id]) && named_by(module, references, id).next().is_some() {
            substitute(module, id, &addresses);
        }
    }
    Ok(Prepared { lds_bytes: sizes, loader_lds })
}

/// A variable that is aligned to all of LDS can only be at its start.
fn leave_to_loader(module: &mut Module, shader: FunctionId, limit: u32) {
    let Some(body) = &mut module.functions[shader].body else { return };
    let mut replacements = Replacements::default();
    for value in body.values.ids() {
        if let Op::Global(id) = body[value].op
            && module.globals[id].space == Space::LOCAL
            && module.globals[id].align >= limit
        {
            replacements.set(value, body.constant(body[value].ty, 0));
        }
    }
    body.values.ids().for_each(|value| replacements.rewrite_args(body, value));
}

fn as_variable(module: &Module, symbol: SymbolId) -> Option<GlobalId> {
    match symbol {
        SymbolId::Global(id) if module.globals[id].space == Space::LOCAL => Some(id),
        _ => None,
    }
}

fn named_by(
    module: &Module,
    references: &References,
    function: FunctionId,
) -> impl Iterator<Item = GlobalId> {
    references.of[function].addresses.iter().filter_map(|&symbol| as_variable(module, symbol))
}

fn check_variables(module: &Module, references: &References) -> Result<(), Error> {
    for id in module.functions.ids().flat_map(|id| named_by(module, references, id)) {
        let variable = &module.globals[id];
        if !matches!(variable.initializer, Initializer::Undef | Initializer::External) {
            let cause = format!("`{}` is in LDS, which has no initial value", variable.symbol.name);
            return Err(Error::at(variable.symbol.line, cause));
        }
    }
    for id in module.globals.ids() {
        let holder = &module.globals[id].symbol;
        let held = in_data(module, id).find_map(|symbol| as_variable(module, symbol));
        if let Some(held) = held.filter(|_| !holder.name.starts_with("llvm.")) {
            let name = &module.globals[held].symbol.name;
            let cause = format!("the address of `{name}`, which is in LDS, differs by kernel");
            return Err(Error::at(holder.line, cause));
        }
    }
    Ok(())
}

fn owns_lds(function: &Function) -> bool {
    let is_exported = function.body.is_some() && !function.symbol.linkage.is_local();
    let role = Role::named(&function.signature.convention);
    is_entry(function) || is_exported && role.is_some_and(|role| role.convention.exports_own_lds)
}

fn find_needs(module: &Module, references: &References) -> Vec<Kernel> {
    let is_callable = |id: &FunctionId| !is_entry(&module.functions[*id]);
    let mut callable = module.functions.ids().filter(is_callable);
    let calls_matter = callable.any(|id| named_by(module, references, id).next().is_some());
    let taken = references.address_taken(module);
    let mut visitor = IdMap::filled(module.functions.len(), FunctionId::NONE);
    let kernels = module.functions.ids().filter(|&id| owns_lds(&module.functions[id]));
    let kernels = kernels.map(|id| {
        let mut through_calls = Vec::new();
        let mut work = if calls_matter { vec![id] } else { Vec::new() };
        while let Some(function) = work.pop() {
            let referred = &references.of[function];
            let unknown = taken.ids().filter(|&id| taken[id]);
            let unknown = referred.calls_indirectly.then_some(unknown).into_iter().flatten();
            for callee in referred.calls.iter().copied().chain(unknown).filter(is_callable) {
                if std::mem::replace(&mut visitor[callee], id) != id {
                    through_calls.extend(named_by(module, references, callee));
                    work.push(callee);
                }
            }
        }
        let mut own = named_by(module, references, id).collect();
        if is_callable(&id) {
            through_calls.append(&mut own);
        }
        Kernel { id, own, through_calls }
    });
    kernels.collect()
}

/// Lays out every kernel, aligning each variable up to `preferred` bytes if it is that large.
fn place(module: &Module, kernels: &[Kernel], preferred: u64) -> Layout {
    let size = |id: GlobalId| module.types.size(module.globals[id].ty);
    let is_dynamic =
        |id: GlobalId| size(id) == 0 && module.globals[id].initializer == Initializer::External;
    let align = |id: GlobalId| {
        let useful = if is_dynamic(id) { 1 } else { size(id).next_power_of_two().min(preferred) };
        useful.max(module.globals[id].align.into())
    };
    let in_order = |mut variables: Vec<GlobalId>| {
        variables.sort_by_key(|&id| (is_dynamic(id), Reverse(align(id)), id));
        variables.dedup();
        variables
    };
    let mut users = IdMap::filled(module.globals.len(), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        kernel.through_calls.iter().for_each(|&variable| users[variable].push(index));
    }
    let shared = in_order(users.ids().filter(|&id| !users[id].is_empty()).collect());
    let mut own: Vec<Vec<GlobalId>> = Vec::new();
    for (index, kernel) in kernels.iter().enumerate() {
        let (also_shared, rest): (Vec<_>, _) =
            kernel.own.iter().partition(|&&variable| !users[variable].is_empty());
        also_shared.into_iter().for_each(|variable| users[variable].push(index));
        own.push(in_order(rest));
    }

    let mut common = IdMap::filled(module.globals.len(), None);
    let mut placed = vec![(Vec::new(), 0u64); kernels.len()];
    let (fixed, dynamic) = shared.split_at(shared.partition_point(|&id| !is_dynamic(id)));
    for &variable in fixed {
        let end = users[variable].iter().map(|&kernel| placed[kernel].1).max().unwrap_or(0);
        let address = end.next_multiple_of(align(variable));
        common[variable] = Some(address);
        users[variable].iter().for_each(|&kernel| placed[kernel].1 = address + size(variable));
    }
    for (variables, (addresses, end)) in own.iter().zip(&mut placed) {
        for &variable in variables.iter().filter(|&&variable| !is_dynamic(variable)) {
            let address = end.next_multiple_of(align(variable));
            addresses.push((variable, address));
            *end = address.saturating_add(size(variable)).min(u64::MAX / 2);
        }
        let dynamic_align = variables.iter().filter(|&&id| is_dynamic(id)).map(|&id| align(id));
        *end = end.next_multiple_of(dynamic_align.max().unwrap_or(1));
    }
    // The kernels that share a dynamic array through calls are padded to one size.
    let sharers = || dynamic.iter().flat_map(|&variable| users[variable].iter().copied());
    let strictest = module.globals.ids().filter(|&id| is_dynamic(id)).map(align).max();
    let end = sharers().map(|kernel| placed[kernel].1).max().unwrap_or(0);
    let end = end.next_multiple_of(strictest.unwrap_or(1));
    sharers().for_each(|kernel| placed[kernel].1 = end);
    dynamic.iter().for_each(|&variable| common[variable] = Some(end));
    for (variables, (addresses, end)) in own.iter().zip(&mut placed) {
        addresses.extend(variables.iter().filter(|&&id| is_dynamic(id)).map(|&id| (id, *end)));
    }
    Layout { common, kernels: placed }
}

fn substitute(module: &mut Module, function: FunctionId, addresses: &IdMap<GlobalId, Option<u64>>) {
    let Some(body) = &mut module.functions[function].body else { return };
    let mut replacements = Replacements::default();
    let mut is_placed = true;
    for value in body.values.ids() {
        let Op::Global(id) = body[value].op else { continue };
        if module.globals[id].space == Space::LOCAL {
            is_placed &= addresses[id].is_some();
            replacements.set(value, body.constant(body[value].ty, addresses[id].unwrap_or(0)));
            body[value].op = Op::Undef;
        }
    }
    // Constant lists hold addresses too, and stand in no block.
    body.values.ids().for_each(|value| replacements.rewrite_args(body, value));
    if !is_placed {
        trap_on_entry(body);
    }
}

/// No kernel of this module reaches the function, so none has room for its variables.
fn trap_on_entry(body: &mut Body) {
    body.blocks.clear();
    let entry = body.add_block();
    let mut builder = Builder::new(body, entry);
    builder.emit(Op::Target(TargetOp::Trap), Type::VOID, &[]);
    builder.emit(Op::Unreachable, Type::VOID, &[]);
}
