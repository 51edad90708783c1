//! Shows the plan that the compiler follows: what is where, and which line of the description says so.

use crate::{Compiler, Error, Options};
use std::fmt;
use wavec_codegen::Job;
use wavec_codegen::abi::{self as plan, ApertureSource, Passes, Plan, ScratchOrigin};
use wavec_ir::{Function, Module, Space};
use wavec_target::abi::{Abi, Input, Place, Source, StoredAperture};
use wavec_target::{Aperture, Reg, Segment, Target};

const DWORD_BYTES: u32 = 4;

/// Where the functions of a module find their inputs and leave their results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleAbi {
    /// The triple, in full.
    pub triple: &'static str,
    /// The processor's name.
    pub processor: &'static str,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// Where code finds the high half of a flat pointer into LDS, and into private memory.
    pub apertures: Vec<Placement>,
    /// Each definition that is compiled, and each declaration that is called, in order.
    pub functions: Vec<FunctionAbi>,
}

/// Where one function finds its inputs and leaves its results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionAbi {
    /// Its name, without the `@`.
    pub name: String,
    /// Its calling convention, as LLVM spells it.
    pub convention: String,
    /// Its inputs and then its arguments. An argument that is not in one piece has several, in order.
    pub entry: Vec<Placement>,
    /// A kernel's arguments in memory.
    pub kernargs: Vec<Placement>,
    /// The registers of its result, in the order of its dwords.
    pub results: Vec<Placement>,
    /// What else it agrees with its driver: the base of scratch, and which pixel inputs are on.
    pub setup: Vec<Placement>,
}

/// Something in its place, with the row of the description that put it there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The description's name for it, or else `argument`, `result` or `result_address`.
    pub name: String,
    /// The number of an argument, from 0.
    pub argument: Option<u32>,
    /// Where it is.
    pub location: Location,
    /// A path within the built-in description, or the absolute path of an overlay's file.
    pub file: &'static str,
    /// The line of that file, from 1.
    pub line: u32,
}

/// A place that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Location {
    /// `count` SGPRs, from the number `first`.
    Sgprs { first: u32, count: u32 },
    /// `count` VGPRs, from the number `first`.
    Vgprs { first: u32, count: u32 },
    /// `count` bits of a VGPR, from the bit `first`.
    Bits { vgpr: u32, first: u32, count: u32 },
    /// Bytes from the start of the function's frame.
    Stack { offset: u32, size: u32 },
    /// Bytes of the kernarg segment.
    Kernarg { offset: u32, size: u32 },
    /// A pixel input that nothing uses takes no register.
    Nowhere,
    /// Anything else, in words for people. The wording may change.
    Other(String),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sgprs { first, count: 1 } => write!(f, "s{first}"),
            Self::Vgprs { first, count: 1 } => write!(f, "v{first}"),
            Self::Sgprs { first, count } => write!(f, "s[{first}:{}]", first + count - 1),
            Self::Vgprs { first, count } => write!(f, "v[{first}:{}]", first + count - 1),
            Self::Bits { vgpr, first, count } => {
                write!(f, "v{vgpr} bits {first}-{}", first + count - 1)
            }
            Self::Stack { offset, size } => write!(f, "stack+{offset}, {size} bytes"),
            Self::Kernarg { offset, size } => write!(f, "kernarg+{offset}, {size} bytes"),
            Self::Nowhere => f.write_str("nowhere"),
            Self::Other(ref words) => f.write_str(words),
        }
    }
}

/// The plan by which [`compile`](crate::compile) would place everything, given the same arguments.
///
/// ```
/// let source = "define i32 @second(i64 %a, i32 %b) { ret i32 %b }";
/// let abi = wavec::abi(source, &wavec::Options::for_processor("gfx1100"))?;
/// let b = abi.functions[0].entry.iter().find(|it| it.argument == Some(1)).unwrap();
/// assert_eq!((b.location.to_string().as_str(), b.file), ("v2", "conventions/c.toml"));
/// # Ok::<(), wavec::Error>(())
/// ```
///
/// # Errors
///
/// If the IR is invalid, or the target cannot have one of its functions.
pub fn abi(source: impl AsRef<[u8]>, options: &Options) -> Result<ModuleAbi, Error> {
    Compiler::new(options.clone())?.abi([source.as_ref()])
}

pub(crate) fn of_module(mut module: Module, job: &Job) -> Result<ModuleAbi, wavec_ir::Error> {
    let (plans, abi) = (wavec_codegen::plan(&mut module, job)?, &job.abi);
    let planned = module.functions.ids().filter_map(|id| Some((id, plans.get(id)?)));
    Ok(ModuleAbi {
        triple: abi.os.triple,
        processor: abi.target.name(),
        wave_size: abi.target.wave_size(),
        apertures: apertures(abi),
        functions: planned
            .map(|(id, it)| function(&module, &module.functions[id], it, &abi.target))
            .collect(),
    })
}

fn placed(name: &str, location: Location, source: Source) -> Placement {
    let (file, line) = (source.file(), source.line.into());
    Placement { name: name.into(), argument: None, location, file, line }
}

fn argument(index: u32, location: Location, source: Source) -> Placement {
    Placement { argument: Some(index), ..placed("argument", location, source) }
}

fn registers(reg: Reg, dwords: u8) -> Location {
    let (first, count) = (reg.index().into(), dwords.into());
    if reg.is_vgpr() { Location::Vgprs { first, count } } else { Location::Sgprs { first, count } }
}

/// Joins each placement to the one before it, if it only goes on from that.
fn joined(placements: impl Iterator<Item = Placement>) -> Vec<Placement> {
    use Location::*;
    let mut all: Vec<_> = placements.collect();
    all.dedup_by(|next, last| {
        let is_same =
            (next.argument, next.file, next.line) == (last.argument, last.file, last.line);
        match (&mut last.location, &next.location) {
            (Sgprs { first, count }, Sgprs { first: start, count: more })
            | (Vgprs { first, count }, Vgprs { first: start, count: more })
            | (Stack { offset: first, size: count }, Stack { offset: start, size: more })
                if is_same && *first + *count == *start =>
            {
                *count += more;
                true
            }
            _ => false,
        }
    });
    all
}

fn apertures(abi: &Abi) -> Vec<Placement> {
    let aperture = |(name, space, segment)| {
        let (words, source) = match plan::aperture_source(abi, space)? {
            ApertureSource::Register => {
                let words = match abi.target.aperture(segment)? {
                    Aperture::Hwreg { field, shift } => {
                        format!("hardware field {}, shifted left by {shift}", field.name())
                    }
                    Aperture::Source(reg) => format!("high half of the source {reg:?}"),
                };
                (words, abi.aperture_row(segment)?)
            }
            ApertureSource::Stored(stored) => {
                let words = match stored {
                    StoredAperture::Queue(field) => format!("queue+{}", field.offset()),
                    StoredAperture::HiddenArgument(kind) => kind.value_kind().into(),
                };
                (words, abi.stored_apertures()?.source)
            }
        };
        Some(placed(name, Location::Other(words), source))
    };
    let segments =
        [("shared", Space::LOCAL, Segment::Shared), ("private", Space::PRIVATE, Segment::Private)];
    segments.into_iter().filter_map(aperture).collect()
}

fn function(module: &Module, function: &Function, plan: &Plan, target: &Target) -> FunctionAbi {
    let results = plan.results.iter().zip(&plan.result_sources);
    let results = results.map(|(&(reg, dwords), &at)| placed("result", registers(reg, dwords), at));
    let mut entry = inputs(plan, target);
    if let Some(kernel) = plan.kernel.as_ref().filter(|it| it.preloaded.count > 0) {
        let location = registers(kernel.preloaded.first, kernel.preloaded.count as u8);
        entry.push(placed("preloaded_kernargs", location, kernel.kernargs.explicit_source));
    }
    entry.extend(arguments(module, function, plan));
    FunctionAbi {
        name: function.symbol.name.clone(),
        convention: function.signature.convention.to_string(),
        entry,
        kernargs: plan.kernel.as_ref().map(|it| kernargs(&it.kernargs)).unwrap_or_default(),
        results: joined(results),
        setup: setup(module, plan),
    }
}

fn inputs(plan: &Plan, target: &Target) -> Vec<Placement> {
    let mut all = Vec::new();
    if !plan.is_entry {
        let (convention, descriptor) = (plan.convention, Input::PrivateSegmentBuffer);
        let [for_descriptor, for_return, for_stack] = convention.frame_sources;
        let location = plan.scratch.descriptor.map(|reg| registers(reg, descriptor.dwords()));
        all.extend(location.map(|it| placed("scratch_descriptor", it, for_descriptor)));
        all.push(placed("return_address", registers(convention.return_address, 2), for_return));
        all.push(placed("stack_pointer", registers(convention.stack_pointer, 1), for_stack));
    }
    for input in if plan.is_entry { &plan.provided } else { &plan.inputs } {
        let location = match input.place {
            place @ Place { reg, shift, width, .. } if place.is_architected() => {
                let mut words = String::new();
                wavec_asm::print_register(target, reg, 1, &mut words);
                if width > 0 {
                    words += &format!(" bits {shift}-{}", shift + width - 1);
                }
                Location::Other(words)
            }
            Place { reg, dwords, width: 0, .. } => registers(reg, dwords),
            Place { reg, shift, width, .. } => Location::Bits {
                vgpr: reg.index().into(),
                first: shift.into(),
                count: width.into(),
            },
        };
        all.push(placed(input.input.name(), location, input.source));
    }
    all
}

fn arguments(module: &Module, function: &Function, plan: &Plan) -> Vec<Placement> {
    let parts = plan.arguments.iter().map(|part| {
        let location = |copied: Option<u64>| match part.location {
            plan::Location::Register(reg) => registers(reg, 1),
            plan::Location::Stack(offset) => {
                let size = copied.map_or(plan.convention.stack_slot.0, |size| size as u32);
                Location::Stack { offset, size }
            }
        };
        match part.passes {
            Passes::ResultAddress => placed("result_address", location(None), part.source),
            Passes::Argument(index) => {
                let copied = function.signature.params[index as usize].byval;
                argument(index, location(copied.map(|ty| module.types.size(ty))), part.source)
            }
        }
    });
    let mut all = joined(parts);
    if let Some((shader, rules)) = plan.shader.as_ref().zip(pixel_rules(plan)) {
        all.extend(shader.skipped.iter().map(|&it| argument(it, Location::Nowhere, rules.source)));
        all.sort_by_key(|placement| placement.argument);
    }
    all
}

fn kernargs(layout: &plan::Kernargs) -> Vec<Placement> {
    let at = |offset, size| Location::Kernarg { offset, size };
    let header = layout.header.iter();
    let header = header.map(|it| placed(it.intrinsic, at(it.offset, DWORD_BYTES), it.source));
    let explicit = (0..).zip(&layout.explicit);
    let explicit =
        explicit.map(|(index, it)| argument(index, at(it.offset, it.size), layout.explicit_source));
    let hidden = layout.hidden.iter().map(|it| {
        placed(it.kind.value_kind(), at(layout.hidden_offset + it.offset, it.size), it.source)
    });
    header.chain(explicit).chain(hidden).collect()
}

fn pixel_rules(plan: &Plan) -> Option<&'static wavec_target::abi::PixelInputRules> {
    plan.role.shader?.pixel_inputs.as_ref()
}

fn setup(module: &Module, plan: &Plan) -> Vec<Placement> {
    let mut all = Vec::new();
    if let Some((origin, source)) = plan.scratch.origin {
        let words = |words| Location::Other(words);
        let location = match origin {
            ScratchOrigin::Registers(first) => registers(first, 2),
            ScratchOrigin::Memory { pointer, offset } => {
                words(format!("byte {offset} at {}", registers(pointer, 2)))
            }
            ScratchOrigin::Table { low, high, offset, .. } => {
                let high = high.map_or("pc_hi".into(), |high| format!("{high:#x}"));
                words(format!("byte {offset} at {high}:{}", registers(low, 1)))
            }
            ScratchOrigin::Symbols(ids) => words(ids.map(|id| &*module.symbol(id).name).join(", ")),
        };
        all.push(placed("scratch_base", location, source));
    }
    let inputs = plan.shader.as_ref().and_then(|shader| shader.pixel_inputs);
    if let Some((inputs, rules)) = inputs.zip(pixel_rules(plan)) {
        let source = if inputs.is_forced { rules.forced_vgprs.1 } else { rules.source };
        for (name, set) in
            [("pixel_inputs_enabled", inputs.enabled), ("pixel_inputs_allocated", inputs.allocated)]
        {
            all.push(placed(name, Location::Other(format!("{set:#x}")), source));
        }
    }
    all
}
