//! PAL's metadata: one pipeline, with a function for each hardware stage.
//!
//! The front end may begin it, and that settles its form: pairs of dwords, MessagePack with
//! registers, or MessagePack with names in their place. A register keeps the bits that the front
//! end set; any other value replaces the front end's.

use crate::{Error, KernelDescriptor, Section};
use rmpv::Value;
use std::collections::BTreeMap;
use std::fmt::Write;
use wavec_target::abi::{Abi, Key, KeyKind, Pipeline, PipelineStage, Role};

pub(crate) const MAX_DEPTH: usize = 32;
pub(crate) const REGISTER_BYTES: u32 = 4;
pub(crate) const PIPELINES: &str = "amdpal.pipelines";
pub(crate) const REGISTERS: &str = ".registers";
pub(crate) const GRAPHICS: &str = ".graphics_registers";
pub(crate) const STAGES: &str = ".hardware_stages";
pub(crate) const SYMBOL: &str = ".entry_point_symbol";

/// A function, with what its driver may be told of it.
#[derive(Clone, Debug)]
pub struct Program {
    pub symbol: String,
    pub role: &'static Role,
    pub values: KernelDescriptor,
}

#[derive(Clone, Debug)]
enum Form {
    Pairs(BTreeMap<u32, u32>),
    Tree(Value),
}

#[derive(Clone, Debug)]
pub struct PipelineNote {
    abi: Abi,
    format: &'static Pipeline,
    form: Form,
    /// Of the registers that have been added, by key.
    names: BTreeMap<u32, &'static str>,
}

fn misshapen(key: impl std::fmt::Display) -> Error {
    Error(format!("the PAL metadata has a value of the wrong type at or above {key}"))
}

/// The value of `key` in a map, which is added as nil if it is missing. Nil is an empty map.
fn entry(map: &mut Value, key: impl Into<Value>) -> Result<&mut Value, Error> {
    let key = key.into();
    if map.is_nil() {
        *map = Value::Map(Vec::new());
    }
    let Value::Map(entries) = map else { return Err(misshapen(key)) };
    let index = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
        entries.push((key, Value::Nil));
        entries.len() - 1
    });
    Ok(&mut entries[index].1)
}

fn first_pipeline(root: &mut Value) -> Result<&mut Value, Error> {
    let all = entry(root, PIPELINES)?;
    if all.is_nil() || all.as_array().is_some_and(Vec::is_empty) {
        *all = Value::Array(vec![Value::Map(Vec::new())]);
    }
    match all {
        Value::Array(all) => Ok(&mut all[0]),
        _ => Err(misshapen(PIPELINES)),
    }
}

/// Puts each map in the order of its keys, as an assembler does.
pub(crate) fn sort(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sort),
        Value::Map(entries) => {
            entries.sort_by(|a, b| (a.0.as_str(), a.0.as_u64()).cmp(&(b.0.as_str(), b.0.as_u64())));
            entries.iter_mut().for_each(|entry| sort(&mut entry.1));
        }
        _ => {}
    }
}

pub(crate) fn is_printable(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_printable),
        Value::Map(entries) => {
            entries.iter().all(|(key, value)| (key.is_str() || key.is_u64()) && is_printable(value))
        }
        _ => value.is_bool() || value.is_str() || value.is_u64() || value.is_i64(),
    }
}

impl Program {
    fn set_keys(&self, map: &mut Value, keys: &'static [Key]) -> Result<(), Error> {
        for row in self.values.abi().keys(keys, self.role) {
            let (value, place) = (self.values.get(row.field), entry(map, row.key)?);
            match row.kind {
                KeyKind::Number { multiple } => *place = value.next_multiple_of(multiple).into(),
                KeyKind::Flag => *place = (value != 0).into(),
                KeyKind::PixelInputs => {
                    let rules = self.role.shader.and_then(|shader| shader.pixel_inputs.as_ref());
                    for (bit, name) in rules.iter().flat_map(|rules| rules.names).enumerate() {
                        *entry(place, format!(".{name}_ena"))? = (value >> bit & 1 != 0).into();
                    }
                }
            }
        }
        Ok(())
    }
}

impl PipelineNote {
    /// A note that starts from the front end's MessagePack, which may be empty.
    pub fn new(abi: Abi, format: &'static Pipeline, mut given: &[u8]) -> Result<Self, Error> {
        let mut root = match given {
            [] => Value::Nil,
            _ => rmpv::decode::read_value_with_max_depth(&mut given, MAX_DEPTH)
                .map_err(|error| Error(format!("the PAL metadata is not MessagePack: {error}")))?,
        };
        first_pipeline(&mut root)?;
        Ok(Self { abi, format, form: Form::Tree(root), names: BTreeMap::new() })
    }

    /// A note of the oldest form.
    pub fn of_pairs(abi: Abi, format: &'static Pipeline, given: &[(u32, u32)]) -> Self {
        let mut pairs = BTreeMap::new();
        given.iter().for_each(|&(key, value)| *pairs.entry(key).or_default() |= value);
        Self { abi, format, form: Form::Pairs(pairs), names: BTreeMap::new() }
    }

    /// Of several programs for one stage, the note describes the last.
    pub fn add(&mut self, programs: &[Program]) -> Result<(), Error> {
        let format = self.format;
        let stage_of = |role| format.stages.iter().find(|stage| stage.roles.contains(role));
        let mut stages = BTreeMap::new();
        for program in programs {
            stages.extend(stage_of(program.role).map(|stage| (stage.key, (stage, program))));
            if let Form::Tree(root) = &mut self.form
                && self.format.functions.contains(program.role)
            {
                let functions = entry(first_pipeline(root)?, ".shader_functions")?;
                program.set_keys(entry(functions, &*program.symbol)?, self.format.function_keys)?;
            }
        }
        let stage = &format.stages[format.functions_stage];
        if !stages.contains_key(stage.key) {
            let mut functions = programs.iter().filter(|it| format.functions.contains(it.role));
            functions.try_for_each(|function| self.add_registers(stage, function))?;
        }
        for (stage, program) in stages.into_values() {
            self.add_registers(stage, program)?;
            self.add_entry(stage, program)?;
        }
        if let Form::Tree(root) = &mut self.form {
            sort(root);
        }
        Ok(())
    }

    /// Names the stage's entry point, with its counts and sizes.
    fn add_entry(&mut self, stage: &PipelineStage, program: &Program) -> Result<(), Error> {
        match &mut self.form {
            Form::Pairs(pairs) => {
                for &(key, field) in stage.pairs {
                    *pairs.entry(key).or_default() |= program.values.get(field);
                }
                Ok(())
            }
            Form::Tree(root) => {
                let map = entry(entry(first_pipeline(root)?, STAGES)?, stage.key)?;
                *entry(map, ".entry_point")? = stage.entry_point.into();
                *entry(map, SYMBOL)? = program.symbol.as_str().into();
                program.set_keys(map, self.format.stage_keys)
            }
        }
    }

    /// Adds the stage's registers, or the names that take their place.
    fn add_registers(&mut self, stage: &PipelineStage, program: &Program) -> Result<(), Error> {
        let mut registers = Vec::new();
        for (register, value) in program.values.registers(program.role)? {
            self.names.insert(register.address / REGISTER_BYTES, register.name);
            registers.push((register.address / REGISTER_BYTES, value));
        }
        let root = match &mut self.form {
            Form::Tree(root) => root,
            Form::Pairs(pairs) => {
                for (key, value) in registers {
                    *pairs.entry(key).or_default() |= value;
                }
                return Ok(());
            }
        };
        let version = root["amdpal.version"][0].as_u64();
        let is_named = version >= Some(self.format.named_from_version.into());
        let pipeline = first_pipeline(root)?;
        if is_named {
            let map = entry(entry(pipeline, STAGES)?, stage.key)?;
            program.set_keys(map, self.format.named_stage_keys)?;
            let keys = self.format.named_graphics_keys;
            if !self.abi.keys(keys, program.role).is_empty() {
                program.set_keys(entry(pipeline, GRAPHICS)?, keys)?;
            }
            return Ok(());
        }
        for (key, value) in registers {
            let place = entry(entry(pipeline, REGISTERS)?, key)?;
            *place = (place.as_u64().unwrap_or(0) | u64::from(value)).into();
        }
        Ok(())
    }

    pub fn to_section(&self) -> Section {
        match &self.form {
            Form::Pairs(pairs) => {
                let words = pairs.iter().flat_map(|(&key, &value)| [key, value]);
                let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
                Section::note(self.format.pairs_note, &bytes)
            }
            Form::Tree(root) => {
                let mut bytes = Vec::new();
                rmpv::encode::write_value(&mut bytes, root).expect("a vector can grow");
                Section::note(self.abi.os.note.expect("a pipeline has a note"), &bytes)
            }
        }
    }

    /// Appends the directives from which an assembler makes the same note.
    pub fn print(&self, out: &mut String) -> Result<(), Error> {
        let mut root = match &self.form {
            Form::Tree(root) if is_printable(root) => root.clone(),
            Form::Tree(_) => return Err(Error("assembly cannot hold this PAL metadata".into())),
            Form::Pairs(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| format!("{key:#x},{value:#x}"));
                let list = pairs.collect::<Vec<_>>().join(",");
                if !list.is_empty() {
                    _ = writeln!(out, "\t.amd_amdgpu_pal_metadata {list}");
                }
                return Ok(());
            }
        };
        let pipeline = first_pipeline(&mut root)?;
        if pipeline[REGISTERS].is_map()
            && let Value::Map(registers) = entry(pipeline, REGISTERS)?
        {
            for (key, _) in registers {
                let number = key.as_u64().and_then(|number| u32::try_from(number).ok());
                if let Some((number, name)) = number.and_then(|it| self.names.get_key_value(&it)) {
                    *key = format!("{number:#x} ({name})").into();
                }
            }
        }
        out.push_str("\t.amdgpu_pal_metadata\n");
        crate::yaml::print_document(&root.as_ref(), crate::yaml::Numbers::Hexadecimal, out);
        out.push_str("\t.end_amdgpu_pal_metadata\n");
        Ok(())
    }
}
