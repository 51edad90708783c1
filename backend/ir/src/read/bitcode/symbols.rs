//! Variables, functions and aliases. Each enters the module when it is first mentioned.

use super::codes::{self, module};
use super::stream::Place;
use super::{Reader, Result, entry, fault, shown, types};
use crate::link::Contents;
use crate::read::lower::{attributes, intrinsic::Lowering, symbols, types::Written};
use crate::{Aggregate, Error, Function, Global, Initializer, Linkage, Module, Param, Signature};
use crate::{Space, Symbol, SymbolId, Type, Visibility};
use std::ops::Range;

/// A symbol's record. Numbers of sections, constants and alignments are one too high, or 0 for none.
pub(super) struct Declared {
    /// The bytes of the source.
    pub name: Range<usize>,
    /// Its number among the symbols with no name.
    pub number: u32,
    pub is_defined: bool,
    pub space: Space,
    pub form: Form,
    ty: u64,
    linkage: Linkage,
    visibility: Visibility,
    dso_local: bool,
    /// A property that is not supported.
    refused: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Variable { initializer: u64, align: u64, section: u64, constant: bool, is_for_host: bool },
    Function { convention: u64, attributes: u64, align: u64, body: Option<Place> },
    Alias { target: u64 },
}

#[derive(Clone, Copy)]
pub(super) enum Entity {
    Symbol(SymbolId),
    /// An intrinsic that leaves no call, and so no declaration.
    Lowered(Lowering),
}

impl Declared {
    pub fn new(code: u32, operands: &[u64]) -> Result<Self> {
        let field = |index: usize| operands.get(index).copied().unwrap_or(0);
        let first_of = |properties: &[(usize, &'static str)]| {
            properties.iter().find(|property| field(property.0) != 0).map(|property| property.1)
        };
        let (form, is_defined, space, [visibility, dso_local], refused) = match code {
            module::VARIABLE => {
                let (initializer, align, section) = (field(4), field(6), field(7));
                let (constant, is_for_host) = (field(3) & 1 == 1, field(11) != 0);
                let form = Form::Variable { initializer, align, section, constant, is_for_host };
                (form, initializer != 0, field(3) >> 2, [8, 15], first_of(&[(9, "thread_local")]))
            }
            module::FUNCTION => {
                let (convention, attributes, align) = (field(3), field(6), field(7));
                let form = Form::Function { convention, attributes, align, body: None };
                let refused = [(10, "gc"), (12, "prologue"), (15, "prefix"), (16, "personality")];
                (form, field(4) == 0, field(18), [9, 17], first_of(&refused))
            }
            _ => {
                let refused = (code == module::IFUNC).then_some("ifunc");
                let refused = refused.or(first_of(&[(8, "thread_local")]));
                (Form::Alias { target: field(4) }, true, field(3), [6, 10], refused)
            }
        };
        let [start, len] = [0, 1].map(|index| field(index).min(i32::MAX as u64) as usize);
        let visibilities = [Visibility::Default, Visibility::Hidden, Visibility::Protected];
        let visibility = *entry(&visibilities, field(visibility), "visibility")?;
        let (ty, linkage, space) = (field(2), codes::linkage(field(5))?, types::space(space)?);
        // The text leaves it out where it follows from the rest.
        let is_implied = linkage.is_local()
            || visibility != Visibility::Default && linkage != Linkage::ExternWeak;
        Ok(Self {
            name: start..start + len,
            number: 0,
            is_defined,
            space,
            form,
            ty,
            linkage,
            visibility,
            dso_local: field(dso_local) != 0 && !is_implied,
            refused,
        })
    }
}

/// The base-2 logarithm of an alignment, if one is stated.
pub(super) fn alignment(encoded: u64) -> Result<Option<u8>> {
    encoded.checked_sub(1).map(attributes::alignment).transpose()
}

impl<'a> Reader<'a> {
    /// Reads every symbol, in the order of the source.
    pub(super) fn whole(mut self) -> Result<Module> {
        let numbers = 0..self.index.symbols.len() as u32;
        numbers.clone().try_for_each(|number| self.entity(number).map(drop))?;
        for number in numbers {
            if let Some(&Entity::Symbol(id)) = self.entities.get(&number) {
                self.define(number, id)?;
                let Declared { form, linkage, .. } = self.index.symbols[number as usize];
                if matches!(form, Form::Alias { .. }) && !linkage.is_local() {
                    let alias = self.own_symbol(number)?;
                    self.lower.export_as(id, alias)?;
                }
            }
        }
        Ok(self.lower.module)
    }

    pub(super) fn name(&self, number: u32) -> &'a [u8] {
        self.index.name(self.source, number)
    }

    /// Names the symbol that an error is in, unless it already names a nearer one.
    #[cold]
    fn within(&self, number: u32, error: Box<Error>) -> Box<Error> {
        let name = match self.name(number) {
            _ if error.cause.starts_with("in `@") => return error,
            [] => self.index.symbols[number as usize].number.to_string(),
            name => shown(name),
        };
        fault(format!("in `@{name}`: {}", error.cause))
    }

    /// What the symbol of this value number stands for, through any aliases.
    pub(super) fn entity(&mut self, number: u32) -> Result<Entity> {
        if let Some(&entity) = self.entities.get(&number) {
            return Ok(entity);
        }
        let entity = self.declare(number).map_err(|error| self.within(number, error))?;
        self.entities.insert(number, entity);
        Ok(entity)
    }

    pub(super) fn symbol(&mut self, number: u32) -> Result<SymbolId> {
        match self.entity(number)? {
            Entity::Symbol(id) => Ok(id),
            Entity::Lowered(_) => {
                Err(fault(format!("the intrinsic `@{}` has no address", shown(self.name(number)))))
            }
        }
    }

    fn own_symbol(&self, number: u32) -> Result<Symbol> {
        let declared = &self.index.symbols[number as usize];
        let &Declared { linkage, visibility, dso_local, .. } = declared;
        let name = match self.name(number) {
            [] => symbols::unnamed(declared.number.into()),
            _ => symbols::linker_name(&self.source[declared.name.clone()])?,
        };
        Ok(Symbol { name, linkage, visibility, dso_local, line: number + 1 })
    }

    fn declare(&mut self, number: u32) -> Result<Entity> {
        let (declared, name) = (&self.index.symbols[number as usize], self.name(number));
        let &Declared { ty, linkage, space, .. } = declared;
        if let Some(property) = declared.refused {
            return Err(fault(format!("`{property}` is not supported")));
        }
        let symbol = self.own_symbol(number)?;
        Ok(Entity::Symbol(match declared.form {
            Form::Variable { align, section, constant, is_for_host, .. } => {
                let ty = match self.index.types.get(ty)? {
                    Written::Unsized if !declared.is_defined => {
                        self.lower.intern(Aggregate::Array { element: Type::I8, len: 0 })?
                    }
                    written => written.sized()?,
                };
                let sections = &self.index.sections;
                let section = section.checked_sub(1).map(|it| entry(sections, it, "section"));
                let section = section.transpose()?.cloned();
                self.spend::<u8>(section.as_ref().map_or(0, String::len))?;
                let module = &mut self.lower.module;
                SymbolId::Global(module.globals.add(Global {
                    symbol,
                    ty,
                    space,
                    align: alignment(align)?.map_or(module.types.align(ty), |log2| 1 << log2),
                    constant,
                    externally_initialized: is_for_host,
                    section,
                    initializer: Initializer::External,
                }))
            }
            Form::Function { convention, attributes, align, .. } => {
                let is_intrinsic = name.starts_with(b"llvm.");
                if is_intrinsic && declared.is_defined {
                    return Err(fault("an intrinsic cannot be defined"));
                }
                if space != Space::FLAT {
                    return Err(fault("a function must be in address space 0"));
                }
                if let Some(lowering) = Lowering::of(name) {
                    return Ok(Entity::Lowered(lowering));
                }
                let function = Function {
                    symbol,
                    signature: self.signature(ty, convention, attributes, is_intrinsic)?,
                    attributes: self.attribute_set(attributes)?,
                    align_log2: alignment(align)?.unwrap_or(0),
                    kernel: Default::default(),
                    body: None,
                };
                SymbolId::Function(self.lower.module.functions.add(function))
            }
            Form::Alias { target } => {
                let is_function = matches!(self.index.types.get(ty)?, Written::Function { .. });
                let ty = Type::pointer(space);
                let target = self.nested(|reader| reader.static_scalar(target, Some(ty)))?;
                let target = target.as_symbol().filter(|&id| self.lower.address_type(id) == ty);
                symbols::alias(name, linkage, is_function, self.role, target)?
            }
        }))
    }

    fn signature(
        &mut self,
        ty: u64,
        convention: u64,
        attributes: u64,
        is_intrinsic: bool,
    ) -> Result<Signature> {
        let (result, types, variadic) = self.index.types.function(ty)?;
        self.spend::<Param>(types.len())?;
        let params = types.iter().map(|&ty| self.parameter_type(ty, is_intrinsic).map(Param::new));
        let (mut result, mut params) = (Param::new(result), params.collect::<Result<Vec<_>>>()?);
        self.parameter_attributes(attributes, &mut result, &mut params)?;
        params.retain(|param| param.ty != Type::VOID);
        Ok(Signature {
            convention: codes::convention(convention)?.into(),
            params,
            result,
            variadic,
        })
    }

    /// Reads a symbol's body or initializer, if it has one.
    fn define(&mut self, number: u32, id: SymbolId) -> Result<()> {
        let defined = match (self.index.symbols[number as usize].form, id) {
            (Form::Function { body: Some(place), .. }, SymbolId::Function(id)) => {
                self.body(id, place)
            }
            (Form::Variable { initializer: constant @ 1.., .. }, SymbolId::Global(id)) => {
                self.initializer(id, constant - 1)
            }
            _ => Ok(()),
        };
        defined.map_err(|error| self.within(number, error))
    }

    fn number_of(&self, id: SymbolId) -> u32 {
        self.lower.module.symbol(id).line - 1
    }
}

impl Contents for Reader<'_> {
    fn module(&mut self) -> &mut Module {
        &mut self.lower.module
    }

    fn find(&mut self, name: &str) -> Result<Option<SymbolId>> {
        let symbols = &self.index.symbols;
        let is_seen = |&number: &u32| {
            let Declared { is_defined, linkage, .. } = symbols[number as usize];
            is_defined && !linkage.is_local() && linkage != Linkage::Appending
        };
        let number = self.index.find(self.source, name.as_bytes()).filter(is_seen);
        let id = number.map(|number| self.symbol(number)).transpose()?;
        Ok(id.filter(|&id| symbols[self.number_of(id) as usize].is_defined))
    }

    fn load(&mut self, id: SymbolId) -> Result<()> {
        self.define(self.number_of(id), id)
    }
}
