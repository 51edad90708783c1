//! How each function reaches private memory, and what an entry sets that up from.
//!
//! An entry that is not handed a buffer descriptor builds one, in SGPRs above all that it starts or
//! ends with. If it calls, they are ones that callees preserve, and each call gets a copy.

use super::Plan;
use super::attributes::number;
use super::needs::Needs;
use wavec_ir::{FunctionId, Global, Initializer, Module, Space, Symbol, SymbolId, Type};
use wavec_target::abi::{Abi, Input, Role, ScratchBase, Source};
use wavec_target::{Feature, Reg};

const QUAD: u8 = 4;

/// None of these registers is in [`Plan::entry`], unless it is also an argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scratch {
    /// Where the buffer descriptor is after the prologue. With one, buffer instructions reach
    /// private memory and the stack pointer counts the bytes of a whole wave. With none, scratch
    /// instructions do, and it counts those of one lane.
    pub descriptor: Option<Reg>,
    /// The wave's byte offset, which an entry adds to the descriptor's base and to the flat base.
    pub wave_offset: Option<Reg>,
    /// The pair from which an entry sets FLAT_SCRATCH, if the driver gives it one.
    pub flat_init: Option<Reg>,
    /// Whether an entry that has a stack sets FLAT_SCRATCH. With no `flat_init`, it takes the
    /// descriptor's base.
    pub sets_flat: bool,
    /// Where an entry finds that base, if the descriptor does not arrive whole.
    pub origin: Option<(ScratchOrigin, Source)>,
    /// Four SGPRs that hold nothing when such an entry starts.
    pub spare: Option<Reg>,
}

/// A [`ScratchBase`] in one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchOrigin {
    Registers(Reg),
    Memory {
        pointer: Reg,
        offset: u32,
    },
    /// With no `high`, that half of the table's address is the program counter's.
    Table {
        low: Reg,
        high: Option<u32>,
        offset: u32,
        wave_size: Option<u32>,
    },
    Symbols([SymbolId; 2]),
}

impl Scratch {
    /// The SGPRs that the prologue may write.
    pub(super) fn registers(&self) -> impl Iterator<Item = (Reg, u8)> + use<> {
        self.descriptor.into_iter().chain(self.spare).map(|first| (first, QUAD))
    }
}

fn symbol_named(module: &Module, name: &str) -> Option<SymbolId> {
    let globals = module.globals.ids().map(SymbolId::Global);
    let mut all = globals.chain(module.functions.ids().map(SymbolId::Function));
    all.find(|&id| module.symbol(id).name == name)
}

/// Declares the symbols from which the OS's loader supplies the base of scratch, if it has any.
pub fn declare_scratch_symbols(module: &mut Module, abi: &Abi) {
    for role in Role::all() {
        let Some(ScratchBase::Symbols(names)) = abi.scratch_base(role).map(|it| it.base) else {
            continue;
        };
        for name in names {
            if symbol_named(module, name).is_none() {
                module.globals.push(Global {
                    symbol: Symbol { name: name.into(), ..Symbol::default() },
                    ty: Type::I32,
                    space: Space::CONSTANT,
                    align: 1,
                    constant: true,
                    externally_initialized: false,
                    section: None,
                    initializer: Initializer::External,
                });
            }
        }
    }
}

impl Plan {
    fn provided_reg(&self, input: Input) -> Option<Reg> {
        self.provided.iter().find(|it| it.input == input).map(|it| it.place.reg)
    }

    fn origin(
        &self,
        abi: &Abi,
        module: &Module,
        id: FunctionId,
    ) -> Option<(ScratchOrigin, Source)> {
        let rule = abi.scratch_base(self.role)?;
        let origin = match rule.base {
            ScratchBase::Input(input) => ScratchOrigin::Registers(self.provided_reg(input)?),
            ScratchBase::Memory { pointer, offset } => {
                ScratchOrigin::Memory { pointer: self.provided_reg(pointer)?, offset }
            }
            ScratchBase::Table { offset, wave_size } => {
                let high =
                    number(module.attributes_of(id), abi.table_pointer_attribute(self.role)?, 0);
                // As in LLVM, all ones stands for the program counter's.
                let high = high.filter(|&high| high != u32::MAX);
                ScratchOrigin::Table {
                    low: self.provided_reg(Input::GlobalTableLow)?,
                    high,
                    offset,
                    wave_size,
                }
            }
            ScratchBase::Symbols([low, high]) => {
                ScratchOrigin::Symbols([symbol_named(module, low)?, symbol_named(module, high)?])
            }
        };
        Some((origin, rule.source))
    }

    /// Completes the plan of an entry whose inputs, arguments and results are placed.
    pub(super) fn place_scratch(
        &mut self,
        abi: &Abi,
        module: &Module,
        id: FunctionId,
        needs: &Needs,
    ) -> Result<(), String> {
        let (target, os, convention) = (&abi.target, abi.os.triple, self.convention);
        self.provided.extend(abi.table_pointer(self.role));
        let provided = self.provided.iter().map(|it| (it.place.reg, it.place.dwords));
        let ends = self.entry.iter().copied().chain(provided).filter(|it| it.0.is_sgpr());
        let first_free = ends.map(|(reg, dwords)| reg.0 + u16::from(dwords)).max().unwrap_or(0);
        let calls = needs.calls_indirectly || !needs.callees.is_empty();
        let has_stack_pointer = calls || needs.grows_stack;
        if has_stack_pointer && first_free > convention.stack_pointer.0 {
            let pointer = convention.stack_pointer;
            return Err(format!(
                "it calls or grows its stack, but its SGPRs on entry reach the `stack_pointer`, {pointer:?}"
            ));
        }
        if target.has(Feature::ArchitectedFlatScratch) {
            return Ok(());
        }

        let is_buffer = !target.has(Feature::EnableFlatScratch);
        let flat_init = self.provided_reg(Input::FlatScratchInit);
        let has_flat = flat_init.is_some() || target.has(Feature::FlatScratchIsPointer);
        if needs.seen.contains(Input::FlatScratchInit) && !has_flat {
            return Err(format!(
                "it makes a flat pointer to private memory, but {os} gives it no `flat_scratch_init`"
            ));
        }
        let mut scratch = Scratch {
            descriptor: self.provided_reg(Input::PrivateSegmentBuffer),
            wave_offset: self.provided_reg(Input::PrivateSegmentWavefrontOffset),
            flat_init,
            sets_flat: !is_buffer || has_flat && needs.inputs.contains(Input::FlatScratchInit),
            ..Scratch::default()
        };
        if scratch.descriptor.is_none() && (is_buffer || flat_init.is_none()) {
            let missing = || format!("no rule of `scratch_base` of {os} gives it private memory");
            scratch.origin = Some(self.origin(abi, module, id).ok_or_else(missing)?);
        }
        let mut quads = (first_free.next_multiple_of(QUAD.into())..target.limits().sgprs as u16)
            .step_by(QUAD.into())
            .map(Reg::sgpr);
        if is_buffer && scratch.descriptor.is_none() {
            let is_result = |reg| self.results.iter().any(|result| result.0 == reg);
            let direct = needs.callees.iter().map(|&callee| &module.functions[callee].signature);
            let indirect = module.functions[id].body.iter().flat_map(|body| &body.signatures);
            let callees = direct.chain(indirect).filter_map(|it| Role::named(&it.convention));
            let is_safe = |reg: Reg| {
                reg.0 > convention.base_pointer.0
                    && callees.clone().all(|callee| callee.convention.preserves(reg))
            };
            let fits = |first: &Reg| {
                let mut all = (0..QUAD.into()).map(|index| first.offset(index));
                all.all(|reg| !is_result(reg) && (!has_stack_pointer || is_safe(reg)))
            };
            let found =
                quads.clone().find(fits).ok_or("no SGPRs are left for the scratch descriptor")?;
            scratch.descriptor = Some(found);
        }
        if scratch.origin.is_some() || scratch.sets_flat && flat_init.is_none() {
            let found = quads.find(|&first| Some(first) != scratch.descriptor);
            scratch.spare = Some(found.ok_or("no SGPRs are left for setting up scratch")?);
        }
        self.scratch = scratch;
        Ok(())
    }
}
