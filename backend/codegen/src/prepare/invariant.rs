//! Marks the global loads of a kernel that nothing can have written before them, so that the
//! scalar cache, which does not see vector stores, may serve the uniform ones.
//!
//! Global memory falls into regions: one for each `noalias` argument, and one for all the rest.
//! Each pointer gets the set of regions that it may point into, and each point of the kernel the
//! set that may have been written on a path to it. Every lane runs this same code, so what another
//! lane wrote before a barrier is on such a path too. Only an atomic or volatile access can learn
//! of a write that is not, so in a kernel that acquires, those count as writing everything.

use wavec_ir::{Attributes, Body, Cfg, Flags, Function, IdMap, Module, Op, Ordering, Space, Value};

type Regions = u64;

const SHARED: Regions = 1;
const ALL: Regions = Regions::MAX;

/// Words in the names of the intrinsics that reach memory through a descriptor.
const THROUGH_DESCRIPTOR: [&str; 3] = ["buffer", "image", "tensor"];

pub fn mark_loads(body: &mut Body, kernel: &Function, module: &Module) {
    let cfg = Cfg::new(body);
    let (regions, read_only) = find_regions(body, &cfg, kernel);
    let acquires = body.blocks.iter().flat_map(|block| &block.insts).any(|&value| {
        use Op::{Atomic, CmpXchg, Fence, Load};
        matches!(body[value].op, Load(a) | Atomic(_, a) | CmpXchg(a) | Fence(a) if a.ordering.acquires())
    });
    let mut harmless = IdMap::filled(module.functions.len(), None);
    let mut writes = |body: &Body, value: Value| {
        let pointer = || body.arg(value, 0);
        match body[value].op {
            Op::Load(access) | Op::Atomic(_, access) | Op::CmpXchg(access)
                if acquires
                    && (access.volatile || access.ordering > Ordering::Unordered)
                    && body[pointer()].ty.space() != Some(Space::PRIVATE) =>
            {
                ALL
            }
            Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_) | Op::MemCopy { .. } | Op::MemSet(_) => {
                regions[pointer()]
            }
            Op::Call(callee) => {
                let judge = || {
                    has_no_address(&module.functions[callee])
                        || writes_nothing(module.attributes_of(callee))
                };
                if *harmless[callee].get_or_insert_with(judge) { 0 } else { ALL }
            }
            Op::CallIndirect(_) | Op::Target(wavec_ir::TargetOp::Assembly(_)) => ALL,
            _ => 0,
        }
    };

    let mut written_after = IdMap::filled(body.blocks.len(), 0);
    for &block in &cfg.order {
        let insts = body.blocks[block].insts.iter();
        written_after[block] = insts.fold(0, |sum, &value| sum | writes(body, value));
    }
    // A block's set only grows, and has few members.
    let mut work: Vec<_> = cfg.order.iter().rev().copied().collect();
    let mut written_before = IdMap::filled(body.blocks.len(), 0);
    while let Some(block) = work.pop() {
        let written = written_before[block] | written_after[block];
        for &next in &body.blocks[block].successors {
            if written & !written_before[next] != 0 {
                written_before[next] |= written;
                work.push(next);
            }
        }
    }
    for &block in &cfg.order {
        let mut written = written_before[block];
        for index in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[index];
            if matches!(body[value].op, Op::Load(access) if access.is_simple()) {
                let pointer = body.arg(value, 0);
                let is_global = body[pointer].ty.space() == Some(Space::GLOBAL);
                if is_global && regions[pointer] & written & !read_only == 0 {
                    body[value].flags = body[value].flags | Flags::INVARIANT;
                }
            }
            written |= writes(body, value);
        }
    }
}

/// Whether `callee` is an intrinsic that is given no way to memory, however it is declared.
fn has_no_address(callee: &Function) -> bool {
    let name = &callee.symbol.name;
    name.starts_with("llvm.")
        && !THROUGH_DESCRIPTOR.iter().any(|word| name.contains(word))
        && callee.signature.params.iter().all(|param| param.ty.space().is_none())
}

fn writes_nothing(attributes: &Attributes) -> bool {
    let only_reads = |effects: &str| {
        let mut parts = effects.split(',');
        parts.all(|part| !part.contains("write") || part.contains("inaccessiblemem"))
    };
    attributes.get("memory").is_some_and(only_reads)
        || ["readnone", "readonly", "inaccessiblememonly"].iter().any(|key| attributes.has(key))
}

/// The regions of each pointer, and those that the kernel promises never to write.
fn find_regions(body: &Body, cfg: &Cfg, kernel: &Function) -> (IdMap<Value, Regions>, Regions) {
    let start = body.values.iter().map(|inst| match inst.op {
        _ if matches!(inst.ty.space(), Some(Space::LOCAL | Space::PRIVATE)) => 0,
        Op::Param(_) | Op::Global(_) if inst.ty.space().is_some() && !inst.ty.is_vector() => SHARED,
        Op::PtrAdd | Op::AddrSpaceCast | Op::Select | Op::Phi(_) => 0,
        _ => ALL,
    });
    let mut regions: IdMap<Value, Regions> = start.collect();
    let mut read_only = 0;
    let params = body.params.iter().zip(&kernel.signature.params);
    let exclusive = params.filter(|(_, param)| param.noalias && param.ty.space().is_some());
    for ((&value, param), bit) in exclusive.zip(1..Regions::BITS) {
        regions[value] = 1 << bit;
        read_only |= Regions::from(param.readonly) << bit;
    }
    const MAX_ROUNDS: usize = 8;
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for &value in cfg.order.iter().flat_map(|&block| &body.blocks[block].insts) {
            let sources = match body[value].op {
                _ if body[value].ty.space().is_none_or(|space| space == Space::LOCAL) => continue,
                Op::PtrAdd | Op::AddrSpaceCast => &body.args(value)[..1],
                Op::Select => &body.args(value)[1..],
                Op::Phi(_) => body.args(value),
                _ => continue,
            };
            let all = sources.iter().fold(0, |sum, &source| sum | regions[source]);
            changed |= std::mem::replace(&mut regions[value], all) != all;
        }
        if !changed || body.goes_only_forward() {
            return (regions, read_only);
        }
    }
    regions.fill(ALL);
    (regions, read_only)
}
