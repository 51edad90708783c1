//! Reads back what a relocatable object tells its driver of each kernel and shader: a header before
//! the code, a section of registers, or a note on the pipeline.

use crate::load::damaged;
use crate::pipeline::{GRAPHICS, MAX_DEPTH, PIPELINES, REGISTER_BYTES, REGISTERS, STAGES, SYMBOL};
use crate::{CodeObject, Error, KernelDescriptor, LoadedSymbol};
use rmpv::Value;
use std::ops::Range;
use wavec_target::Target;
use wavec_target::abi::{Abi, DescriptorField, Key, KeyKind, Note, Pipeline, Role, RoleKind};

/// The parts of a relocatable object that its driver reads and does not load.
#[derive(Clone, Debug)]
pub struct Reports {
    pub abi: Abi,
    /// Of the variables that the loader has placed there.
    pub lds_bytes: u32,
    /// The section of registers, or the oldest form of the note.
    pairs: Vec<(u32, u32)>,
    note: Option<Value>,
}

/// A kernel or a shader of a relocatable object.
#[derive(Clone, Debug)]
pub struct LoadedProgram {
    pub code: Range<u64>,
    pub values: KernelDescriptor,
    /// The fields that the object holds. The others are the driver's to choose.
    stated: Vec<DescriptorField>,
}

impl LoadedProgram {
    pub fn stated(&self, field: DescriptorField) -> Option<u32> {
        self.stated.contains(&field).then(|| self.values.get(field))
    }

    fn state(&mut self, field: DescriptorField, value: u32) {
        self.values.set(field, value);
        self.stated.push(field);
    }

    fn read_registers(&mut self, role: &Role, pairs: &[(u32, u32)]) {
        let abi = *self.values.abi();
        self.values = KernelDescriptor::from_registers(abi, role, pairs);
        for register in abi.program_registers(role) {
            if pairs.iter().any(|pair| pair.0 == register.address) {
                self.stated.extend(register.fields.iter().map(|row| row.field));
            }
        }
    }

    fn read_keys(&mut self, role: &Role, keys: &'static [Key], map: &Value) {
        let inputs = role.shader.and_then(|shader| shader.pixel_inputs.as_ref());
        for row in self.values.abi().keys(keys, role) {
            let value = &map[row.key];
            let is_on = |name| value[&*format!(".{name}_ena")].as_bool() == Some(true);
            let value = match row.kind {
                KeyKind::Number { .. } => number(value),
                KeyKind::Flag => value.as_bool().map(u32::from),
                KeyKind::PixelInputs => inputs.filter(|_| value.is_map()).map(|inputs| {
                    inputs.names.iter().rev().fold(0, |set, it| set << 1 | u32::from(is_on(it)))
                }),
            };
            value.into_iter().for_each(|value| self.state(row.field, value));
        }
    }
}

fn number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    let words = bytes.as_chunks::<4>().0.as_chunks::<2>().0.iter();
    words.map(|&[key, value]| (u32::from_le_bytes(key), u32::from_le_bytes(value)))
}

impl Reports {
    pub(crate) fn new(abi: Abi, lds_bytes: u32) -> Self {
        Self { abi, lds_bytes, pairs: Vec::new(), note: None }
    }

    pub(crate) fn add_config(&mut self, bytes: &[u8]) {
        self.pairs.extend(pairs(bytes));
    }

    pub(crate) fn add_note(
        &mut self,
        owner: &[u8],
        kind: u32,
        mut bytes: &[u8],
    ) -> Result<(), Error> {
        let is = |note: Note| note.owner.as_bytes() == owner && note.kind == kind;
        if self.abi.os.note.is_some_and(is) {
            let note = rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH);
            self.note = Some(note.map_err(|_| damaged("its note is not MessagePack"))?);
        } else if self.abi.os.pipeline.is_some_and(|format| is(format.pairs_note)) {
            self.pairs.extend(pairs(bytes));
        }
        Ok(())
    }

    /// The section has a list for each function in turn, and no names. `index` counts `functions`.
    fn config(&self, role: &Role, index: usize, functions: usize) -> Option<&[(u32, u32)]> {
        let first = |role| self.abi.program_registers(role).first().map(|it| it.address);
        let starts: Vec<_> = Role::all().iter().filter_map(first).collect();
        let mut lists: Vec<_> = self.pairs.chunk_by(|_, next| !starts.contains(&next.0)).collect();
        if lists.len() == functions {
            lists = vec![lists[index]];
        }
        lists.retain(|list| Some(list[0].0) == first(role));
        lists.first().copied().filter(|_| lists.len() == 1)
    }

    fn read_pipeline(
        &self,
        format: &'static Pipeline,
        name: &str,
        role: &Role,
        program: &mut LoadedProgram,
    ) -> Option<()> {
        let stage = format.stages.iter().find(|stage| stage.roles.contains(role))?;
        let by_address = |(key, value): (u32, u32)| Some((key.checked_mul(REGISTER_BYTES)?, value));
        let Some(note) = &self.note else {
            let registers: Vec<_> = self.pairs.iter().copied().filter_map(by_address).collect();
            program.read_registers(role, &registers);
            for &(key, field) in stage.pairs {
                program.state(field, self.pairs.iter().find(|pair| pair.0 == key)?.1);
            }
            return Some(());
        };
        let pipeline = &note[PIPELINES][0];
        let map =
            Some(&pipeline[STAGES][stage.key]).filter(|it| it[SYMBOL].as_str() == Some(name))?;
        let registers = pipeline[REGISTERS].as_map().into_iter().flatten();
        let registers = registers.filter_map(|it| by_address((number(&it.0)?, number(&it.1)?)));
        program.read_registers(role, &registers.collect::<Vec<_>>());
        program.read_keys(role, format.stage_keys, map);
        program.read_keys(role, format.named_stage_keys, map);
        program.read_keys(role, format.named_graphics_keys, &pipeline[GRAPHICS]);
        Some(())
    }
}

impl CodeObject {
    /// What the object says of the function `symbol`. Its `role`, and the wave size and features of
    /// `target`, are not in the object: a driver knows what it asked the compiler for.
    pub fn program(
        &self,
        symbol: &LoadedSymbol,
        role: &Role,
        target: Target,
    ) -> Result<LoadedProgram, Error> {
        let missing = || {
            Error(format!("the code object describes no `{}` named `{}`", role.name, symbol.name))
        };
        let reports = self.reports.as_ref().ok_or_else(missing)?;
        let mut abi = reports.abi;
        abi.target = target;
        let code = symbol.address..symbol.address.wrapping_add(symbol.size);
        let values = KernelDescriptor::new(abi);
        let mut program = LoadedProgram { code, values, stated: Vec::new() };
        if let Some(format) = abi.os.pipeline {
            reports.read_pipeline(format, &symbol.name, role, &mut program).ok_or_else(missing)?;
        } else {
            // An alias shares its function's list.
            let functions = self.symbols.iter().filter(|it| it.is_function);
            let mut starts: Vec<_> = functions.map(|it| (it.address, it.size)).collect();
            starts.dedup();
            let index = starts.partition_point(|&it| it < (symbol.address, symbol.size));
            let registers = reports.config(role, index, starts.len()).ok_or_else(missing)?;
            program.read_registers(role, registers);
        }
        if let Some(header) = abi.os.kernel_header.filter(|_| role.kind == RoleKind::Kernel) {
            let bytes = self.segments.iter().find_map(|segment| {
                let rest =
                    segment.bytes.get(symbol.address.checked_sub(segment.address)? as usize..);
                rest.filter(|rest| !rest.is_empty())
            });
            let values = bytes.and_then(|bytes| KernelDescriptor::from_header(abi, role, bytes));
            program.values = values.ok_or_else(missing)?;
            let layouts = header.layouts.iter().flat_map(|it| abi.layout(it.1, role));
            let fields = header.fields.iter().filter_map(|row| row.field);
            program.stated = fields.chain(layouts.map(|row| row.field)).collect();
            program.code.start = symbol.address.wrapping_add(header.size.into());
        }
        if !program.code.start.is_multiple_of(abi.os.code_alignment.into()) {
            return Err(Error(format!("the code of `{}` is not aligned", symbol.name)));
        }
        Ok(program)
    }
}
