//! Which inputs each function needs, itself or through what it calls.
//!
//! A definition needs what it is seen to use. A function whose body is not here, or may be
//! replaced, needs every input that its attributes do not rule out.

use wavec_ir::{
    Attributes, Body, Error, Flags, FunctionId, IdMap, Linkage, Module, Op, Space, TargetOp,
};
use wavec_target::abi::{Abi, Input, Inputs, StoredAperture};
use wavec_target::{Feature, Segment};

/// What a call of a function means to the ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Call,
    Reads(Input),
    /// The dword at this offset of the header before a kernel's arguments.
    ReadsHeader(u32),
    /// Whether a flat pointer points into this space.
    IsIn(Space),
    /// A cast between address spaces of a pointer that is not null.
    NonNullCast,
    Trap,
    MovesStack,
    OtherIntrinsic,
}

impl Meaning {
    fn of(name: &str, abi: &Abi) -> Self {
        if let Some(dword) = abi.os.kernarg_header.iter().find(|dword| dword.intrinsic == name) {
            return Self::ReadsHeader(dword.offset);
        }
        match name {
            _ if !name.starts_with("llvm.") => Self::Call,
            "llvm.trap" | "llvm.ubsantrap" => Self::Trap,
            "llvm.amdgcn.is.shared" => Self::IsIn(Space::LOCAL),
            "llvm.amdgcn.is.private" => Self::IsIn(Space::PRIVATE),
            _ if name.starts_with("llvm.stacksave") || name.starts_with("llvm.stackrestore") => {
                Self::MovesStack
            }
            _ if name.starts_with("llvm.amdgcn.addrspacecast.nonnull") => Self::NonNullCast,
            _ => {
                let input = Input::ALL.into_iter().find(|input| input.intrinsic() == Some(name));
                input.map_or(Self::OtherIntrinsic, Self::Reads)
            }
        }
    }
}

/// Where the high half of a flat pointer into a space comes from.
pub enum ApertureSource {
    Register,
    Stored(StoredAperture),
}

/// `None` if flat pointers cannot reach `space` through an aperture.
pub fn aperture_source(abi: &Abi, space: Space) -> Option<ApertureSource> {
    let segment = match space {
        Space::LOCAL => Segment::Shared,
        Space::PRIVATE => Segment::Private,
        _ => return None,
    };
    if abi.target.aperture(segment).is_some() {
        return Some(ApertureSource::Register);
    }
    let rule = abi.stored_apertures().filter(|_| abi.target.has(Feature::FlatAddressSpace))?;
    Some(ApertureSource::Stored(if space == Space::LOCAL { rule.shared } else { rule.private }))
}

/// What a callee that cannot be seen may need.
pub(super) fn unknown_needs(attributes: &Attributes) -> Inputs {
    let possible = |input: &Input| input.unused().is_some_and(|unused| !attributes.has(unused));
    Input::ALL.into_iter().filter(possible).collect()
}

#[derive(Clone, Debug, Default)]
pub(super) struct Needs {
    pub inputs: Inputs,
    /// Those of `inputs` that some body is seen to use.
    pub seen: Inputs,
    pub reads_header: bool,
    /// The functions that it calls directly, each once.
    pub callees: Vec<FunctionId>,
    pub calls_indirectly: bool,
    /// Whether it has a `musttail` call.
    pub must_jump: bool,
    /// Whether it may move the stack pointer, calls aside.
    pub grows_stack: bool,
    pub is_called: bool,
    pub is_address_taken: bool,
}

pub(super) struct CallGraph {
    pub meanings: IdMap<FunctionId, Meaning>,
    pub needs: IdMap<FunctionId, Needs>,
    /// Whether any function takes an aperture from the hidden arguments.
    pub reads_hidden_apertures: bool,
}

impl CallGraph {
    pub fn of(module: &Module, abi: &Abi) -> Result<Self, Error> {
        let functions = &module.functions;
        let meanings = functions.iter().map(|it| Meaning::of(&it.symbol.name, abi)).collect();
        let mut graph = Self {
            meanings,
            needs: IdMap::filled(functions.len(), Needs::default()),
            reads_hidden_apertures: false,
        };
        for id in functions.ids() {
            if let Some(body) = &functions[id].body {
                graph.scan(id, body, abi)?;
            }
        }
        let mut callers = IdMap::filled(functions.len(), Vec::new());
        for id in functions.ids() {
            graph.needs[id].callees.iter().for_each(|&callee| callers[callee].push(id));
        }
        for id in functions.ids() {
            let (function, needs) = (&functions[id], &mut graph.needs[id]);
            needs.is_called = !callers[id].is_empty();
            let is_open = function.body.is_none() || function.symbol.linkage == Linkage::Weak;
            if is_open && needs.is_called {
                needs.inputs = needs.inputs.union(unknown_needs(module.attributes_of(id)));
            }
        }

        // A function returns to the list only when a set grows, which each can do once an input.
        let mut changed: Vec<_> = functions.ids().filter(|&id| graph.needs[id].is_called).collect();
        while let Some(callee) = changed.pop() {
            for &caller in &callers[callee] {
                let Needs { inputs, seen, .. } = graph.needs[callee];
                let own = &mut graph.needs[caller];
                let before = (own.inputs, own.seen);
                (own.inputs, own.seen) = (own.inputs.union(inputs), own.seen.union(seen));
                if before != (own.inputs, own.seen) {
                    changed.push(caller);
                }
            }
        }
        Ok(graph)
    }

    fn scan(&mut self, id: FunctionId, body: &Body, abi: &Abi) -> Result<(), Error> {
        let (mut inputs, mut callees) = (Inputs::default(), Vec::new());
        for inst in body.values.iter() {
            if let Op::Function(function) = inst.op {
                self.needs[function].is_address_taken = true;
            }
        }
        let placed = |block| body.blocks[block].insts.iter().map(move |&value| (block, value));
        for (block, value) in body.blocks.ids().flat_map(placed) {
            self.needs[id].must_jump |= body[value].flags.has(Flags::MUST_TAIL);
            let meaning = match body[value].op {
                Op::Alloca { .. } => {
                    let count = body.as_constant(body.arg(value, 0));
                    let is_small = count.is_some_and(|count| u32::try_from(count).is_ok());
                    self.needs[id].grows_stack |= block != Body::ENTRY || !is_small;
                    continue;
                }
                Op::Target(TargetOp::SaveStack | TargetOp::RestoreStack) => Meaning::MovesStack,
                Op::Call(callee) if self.meanings[callee] == Meaning::Call => {
                    callees.push(callee);
                    continue;
                }
                Op::Call(callee) => self.meanings[callee],
                Op::AddrSpaceCast => Meaning::NonNullCast,
                Op::Target(TargetOp::Trap) => Meaning::Trap,
                Op::CallIndirect(_) => {
                    self.needs[id].calls_indirectly = true;
                    continue;
                }
                _ => continue,
            };
            let space = match meaning {
                Meaning::Reads(input) => {
                    inputs.insert(input);
                    continue;
                }
                Meaning::Trap if abi.trap_queue_ptr().is_some() => {
                    inputs.insert(Input::QueuePtr);
                    continue;
                }
                Meaning::MovesStack => {
                    self.needs[id].grows_stack = true;
                    continue;
                }
                Meaning::ReadsHeader(_) => {
                    self.needs[id].reads_header = true;
                    continue;
                }
                Meaning::IsIn(space) => Some(space),
                Meaning::NonNullCast if body[value].ty.space() == Some(Space::FLAT) => {
                    let from = body.args(value).first().and_then(|&it| body[it].ty.space());
                    if from == Some(Space::PRIVATE) {
                        inputs.insert(Input::FlatScratchInit);
                    }
                    from.filter(|from| matches!(*from, Space::LOCAL | Space::PRIVATE))
                }
                _ => None,
            };
            match space.map(|space| aperture_source(abi, space)) {
                None | Some(Some(ApertureSource::Register)) => {}
                Some(Some(ApertureSource::Stored(StoredAperture::Queue(_)))) => {
                    inputs.insert(Input::QueuePtr)
                }
                Some(Some(ApertureSource::Stored(StoredAperture::HiddenArgument(_)))) => {
                    inputs.insert(Input::ImplicitArgPtr);
                    self.reads_hidden_apertures = true;
                }
                Some(None) => {
                    let (processor, os) = (abi.target.name(), abi.os.triple);
                    let cause = match abi.target.has(Feature::FlatAddressSpace) {
                        true => format!("{os} gives {processor} no apertures for flat addresses"),
                        false => format!("{processor} has no flat addresses"),
                    };
                    return Err(Error::at(body[value].line, cause));
                }
            }
        }
        callees.sort_unstable();
        callees.dedup();
        let needs = &mut self.needs[id];
        let unknown = needs.calls_indirectly.then(|| unknown_needs(&Attributes::default()));
        needs.inputs = inputs.union(unknown.unwrap_or_default());
        (needs.seen, needs.callees) = (inputs, callees);
        Ok(())
    }
}
