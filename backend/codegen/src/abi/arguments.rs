//! Places the arguments and results of a callable function.
//!
//! A value is split into dwords: an aggregate member by member, a vector element by element, and a
//! wide scalar from its low end. Only 16-bit elements share a dword, in pairs, and only where the
//! processor computes with them. Each dword takes the next free register, or else the next slot of
//! the stack.

use wavec_ir::{Param, Signature, Space, Type, Types};
use wavec_target::abi::{Convention, Registers, Source};
use wavec_target::{Feature, Reg, Target};

/// The most members and dwords that one argument may have.
const MAX_PARTS: u64 = 1 << 16;

/// One dword of an argument, or the whole of one that is passed `byval`.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub passes: Passes,
    pub location: Location,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passes {
    Argument(u32),
    /// The private address of a result that is too long for its registers.
    ResultAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Reg),
    /// The offset from the start of the callee's frame.
    Stack(u32),
}

/// How values of 16 bits are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halves {
    /// The elements of a vector go two to a dword.
    Paired,
    /// Each has a dword, and a float is converted to single precision.
    Widened,
}

impl Halves {
    pub fn of(target: &Target) -> Self {
        if target.has(Feature::PairedHalfArguments) { Self::Paired } else { Self::Widened }
    }

    /// Whether the elements of this type go two to a dword.
    pub fn pairs(self, ty: Type) -> bool {
        self == Self::Paired && ty.is_vector() && ty.element_bits() == 16
    }

    /// The dwords of a scalar or vector.
    pub fn dwords(self, ty: Type) -> u32 {
        let each = ty.element_bits().div_ceil(32);
        if self.pairs(ty) { ty.lanes().div_ceil(2) } else { ty.lanes() * each }
    }
}

/// Calls `visit` with each scalar and vector of `ty`, in order.
pub(super) fn for_each_leaf(
    types: &Types,
    ty: Type,
    halves: Halves,
    mut visit: impl FnMut(Type),
) -> Result<(), &'static str> {
    let (mut pending, mut weight) = (smallvec::SmallVec::<[Type; 8]>::from_slice(&[ty]), 0u64);
    while let Some(ty) = pending.pop() {
        let members = ty.aggregate().map(|id| (id, types.member_count(id)));
        weight = weight.saturating_add(members.map_or(halves.dwords(ty).into(), |it| it.1));
        match members {
            _ if weight > MAX_PARTS => return Err("is too large to pass by value"),
            Some((id, count)) => pending.extend((0..count).rev().map(|at| types.member(id, at).0)),
            None => visit(ty),
        }
    }
    Ok(())
}

pub(super) fn dwords(types: &Types, ty: Type, halves: Halves) -> Result<u32, &'static str> {
    let mut count = 0;
    for_each_leaf(types, ty, halves, |leaf| count += halves.dwords(leaf))?;
    Ok(count)
}

/// The size and alignment of the copy that a `byval` parameter points to.
pub(super) fn copy_layout(types: &Types, param: &Param) -> Option<(u64, u32)> {
    param.byval.map(|ty| (types.size(ty), param.align.unwrap_or(types.align(ty))))
}

pub(super) struct Placed {
    pub parts: Vec<Part>,
    pub stack_bytes: u32,
    /// Empty for a result that goes through memory.
    pub results: Vec<(Reg, u8)>,
}

/// `descriptor` holds private memory's buffer descriptor, if there is one.
pub(super) fn place(
    types: &Types,
    signature: &Signature,
    convention: &Convention,
    descriptor: Option<Reg>,
    halves: Halves,
) -> Result<Placed, String> {
    let is_private = |param: &Param| param.ty == Type::pointer(Space::PRIVATE);
    if signature.params.iter().any(|param| param.byval.is_some() && !is_private(param)) {
        return Err("a `byval` argument must point to private memory".into());
    }
    if signature.variadic {
        return Err("variadic functions are not supported".into());
    }
    let is_free = |reg: &Reg| {
        let inputs = convention.inputs.iter().map(|input| input.place);
        let inputs = inputs.map(|place| Registers { first: place.reg, count: place.dwords.into() });
        let count = super::Input::PrivateSegmentBuffer.dwords().into();
        let descriptor = descriptor.map(|first| Registers { first, count });
        let mut taken = inputs.chain(descriptor).chain(convention.reserved.iter().copied());
        !taken.any(|range| range.contains(*reg))
    };
    let free = |(range, source): (Registers, Source)| {
        range.iter().filter(is_free).map(move |reg| (Location::Register(reg), source))
    };
    let (mut scalars, mut vectors) =
        (free(convention.scalar_arguments), free(convention.vector_arguments));

    let result =
        dwords(types, signature.result.ty, halves).map_err(|cause| format!("a result {cause}"))?;
    let in_memory = result > convention.results.0.count.into();
    let results = convention.results.0.iter().take(if in_memory { 0 } else { result as usize });

    let (slot, stack_source) = convention.stack_slot;
    let (mut parts, mut stack) = (Vec::new(), 0u64);
    let mut on_stack = |size: u64, align: u32| {
        let offset = stack.next_multiple_of(align.max(slot).into());
        stack =
            offset.saturating_add(size.max(1).next_multiple_of(slot.into())).min(u32::MAX.into());
        (Location::Stack(offset as u32), stack_source)
    };
    let address = Param::new(Type::I32);
    let address = in_memory.then_some((Passes::ResultAddress, &address));
    for (passes, param) in
        address.into_iter().chain((0..).map(Passes::Argument).zip(&signature.params))
    {
        let mut next_register = || match param.inreg {
            true if convention.inreg_overflows_to_stack => scalars.next(),
            true => scalars.next().or_else(|| vectors.next()),
            false => vectors.next(),
        };
        if let Some((size, align)) = copy_layout(types, param) {
            let register = convention.byval_by_address.then(next_register).flatten();
            // The copy starts in the slot that its address would have had.
            let align = if convention.byval_by_address { slot } else { align };
            let (location, source) = register.unwrap_or_else(|| on_stack(size, align));
            parts.push(Part { passes, location, source });
            continue;
        }
        for_each_leaf(types, param.ty, halves, |leaf| {
            let is_stacked = convention.booleans_on_stack && leaf == Type::I1;
            for _ in 0..halves.dwords(leaf) {
                let register = if is_stacked { None } else { next_register() };
                let (location, source) = register.unwrap_or_else(|| on_stack(slot.into(), slot));
                parts.push(Part { passes, location, source });
            }
        })
        .map_err(|cause| format!("an argument {cause}"))?;
    }
    let stack_bytes = i32::try_from(stack).map_err(|_| "the arguments do not fit on the stack")?;
    Ok(Placed {
        parts,
        stack_bytes: stack_bytes as u32,
        results: results.map(|reg| (reg, 1)).collect(),
    })
}
