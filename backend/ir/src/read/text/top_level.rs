//! The entities of a module: variables, aliases and the headers of functions.

use super::body::Name;
use super::cursor::Cursor;
use super::symbols::Entity;
use super::{Reader, Result, shown};
use crate::read::lower::{intrinsic::Lowering, symbols, types::Written};
use crate::{Aggregate, Function, FunctionId, Global, GlobalId, Initializer, Linkage, Module};
use crate::{Param, Signature, Space, Symbol, SymbolId, Type, Visibility, spelling};
use std::ops::Range;

/// What the first walk leaves to do for a function.
pub(super) struct Postponed<'a> {
    attributes: Range<usize>,
    pub definition: Option<Definition<'a>>,
}

#[derive(Clone)]
pub(super) struct Definition<'a> {
    /// At the metadata before the opening brace.
    pub start: Cursor<'a>,
    pub bytes: usize,
    pub lines: u32,
    /// Each parameter's name, if it has one, and place.
    pub params: Vec<(Option<Name<'a>>, usize)>,
}

const WORDS: [&[u8]; 5] = [b"define", b"declare", b"attributes", b"target", b"source_filename"];

impl<'a> Reader<'a> {
    pub(super) fn top_level(mut self) -> Result<Self> {
        while !self.text.is_at_end() {
            self.entity()?;
        }
        self.resolve_initializers()?;
        self.module_metadata()?;
        for index in 0..self.postponed.len() {
            let set = self.attribute_set(self.postponed[index].attributes.clone())?;
            self.lower.module.functions[FunctionId::from(index)].attributes = set;
        }
        Ok(self)
    }

    /// Reads every body.
    pub(in crate::read) fn whole(mut self) -> Result<Module> {
        self.export_aliases()?;
        for (index, postponed) in std::mem::take(&mut self.postponed).into_iter().enumerate() {
            if let Some(definition) = postponed.definition {
                self.body(index.into(), definition)?;
            }
        }
        Ok(self.lower.module)
    }

    fn entity(&mut self) -> Result<()> {
        let start = self.text;
        match self.text.peek() {
            b'!' => return self.metadata_definition(),
            b'%' => return self.type_definition(),
            b'@' => return self.variable(),
            b'$' => {
                self.text.name()?;
                self.text.expect(b'=')?;
                self.text.expect_word(b"comdat")?;
                self.text.take_word();
                return Ok(());
            }
            // An entry of a link-time summary.
            b'^' => {
                self.text.name()?;
                self.text.expect(b'=')?;
                self.text.take_word();
                self.text.expect(b':')?;
                return match self.text.peek() {
                    b'(' => self.text.skip_brackets(),
                    _ => self.text.number().map(drop),
                };
            }
            _ => {}
        }
        match self.text.take_word() {
            b"define" => self.function_header(true)?,
            b"declare" => self.function_header(false)?,
            b"attributes" => self.attribute_group()?,
            b"source_filename" => {
                self.text.expect(b'=')?;
                self.text.raw_string()?;
            }
            // As in llc, the target's data layout holds whatever the module states.
            b"target" if self.text.eat_word(b"datalayout") => {
                self.text.expect(b'=')?;
                self.text.raw_string()?;
            }
            b"target" => {
                self.text.expect_word(b"triple")?;
                self.text.expect(b'=')?;
                self.lower.module.triple =
                    Some(self.text.string()?).filter(|triple| !triple.is_empty());
            }
            b"module" => {
                self.text.expect_word(b"asm")?;
                if !self.text.raw_string()?.is_empty() {
                    return Err(start.error("`module asm` is not supported"));
                }
            }
            b"uselistorder" | b"uselistorder_bb" => self.skip_use_list_order()?,
            _ => return Err(start.unknown_word("a definition or declaration", WORDS.into_iter())),
        }
        Ok(())
    }

    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        loop {
            self.skip_operand()?;
            self.text.expect(b',')?;
            if self.text.peek() == b'{' {
                return self.text.skip_brackets();
            }
        }
    }

    /// Linkage, visibility and the like. Tells whether a linkage is stated.
    fn symbol_properties(&mut self, symbol: &mut Symbol) -> Result<bool> {
        let mut has_linkage = false;
        loop {
            let word = self.text.word();
            match word {
                b"dso_local" => symbol.dso_local = true,
                b"hidden" => symbol.visibility = Visibility::Hidden,
                b"protected" => symbol.visibility = Visibility::Protected,
                b"default"
                | b"dso_preemptable"
                | b"dllimport"
                | b"dllexport"
                | b"unnamed_addr"
                | b"local_unnamed_addr" => {}
                b"thread_local" => return Err(self.text.error("`thread_local` is not supported")),
                _ => match spelling::linkage::parse(word) {
                    Some(linkage) => (symbol.linkage, has_linkage) = (linkage, true),
                    None => return Ok(has_linkage),
                },
            }
            self.text.advance(word.len());
        }
    }

    fn variable(&mut self) -> Result<()> {
        let (at, line, name) = (self.text.at, self.text.line, self.text.name()?);
        let mut symbol = Symbol { name: self.linker_name(name, at)?, line, ..Symbol::default() };
        self.text.expect(b'=')?;
        let is_declaration = self.symbol_properties(&mut symbol)?
            && matches!(symbol.linkage, Linkage::External | Linkage::ExternWeak);
        let space = self.address_space()?.unwrap_or(Space::FLAT);
        let externally_initialized = self.text.eat_word(b"externally_initialized");
        let before = self.text;
        let constant = match self.text.take_word() {
            b"global" => false,
            b"constant" => true,
            b"alias" => return self.alias(name, at, &symbol),
            b"ifunc" => return Err(before.error("`ifunc` is not supported")),
            _ => {
                let words = spelling::linkage::WORDS.iter().copied();
                let words = words.chain([&b"global"[..], b"constant"]);
                return Err(before.unknown_word("`global` or `constant`", words));
            }
        };
        let type_at = self.text.at;
        let ty = match self.written_type()? {
            Written::Unsized if is_declaration => {
                self.intern(Aggregate::Array { element: Type::I8, len: 0 })?
            }
            written => self.as_sized(written, type_at)?,
        };
        let id = GlobalId::from(self.lower.module.globals.len());
        let initializer =
            if is_declaration { Initializer::External } else { self.initializer(id, ty)? };
        let (mut align, mut section) = (self.lower.module.types.align(ty), None);
        while self.text.eat(b',') {
            if self.text.eat_word(b"align") {
                align = 1 << self.alignment()?;
            } else if self.text.eat_word(b"section") {
                section = Some(self.text.string()?);
            } else if !self.skip_symbol_detail()? {
                return Err(self.text.expected("`align`, `section` or metadata"));
            }
        }
        self.skip_function_attributes()?;
        let global = Global {
            symbol,
            ty,
            space,
            align,
            constant,
            externally_initialized,
            section,
            initializer,
        };
        self.lower.module.globals.push(global);
        self.define_symbol(name, at, Entity::Symbol(SymbolId::Global(id)))
    }

    /// Steps over a property of a variable or function that does not change its code.
    fn skip_symbol_detail(&mut self) -> Result<bool> {
        if self.text.peek() == b'!' {
            self.text.name()?;
            return self.skip_node().map(|()| true);
        }
        let before = self.text;
        match self.text.take_word() {
            b"comdat" if self.text.peek() == b'(' => self.text.skip_brackets()?,
            b"comdat"
            | b"no_sanitize_address"
            | b"no_sanitize_hwaddress"
            | b"sanitize_address_dyninit"
            | b"sanitize_memtag" => {}
            b"section" | b"partition" | b"code_model" => drop(self.text.raw_string()?),
            word @ (b"gc" | b"prefix" | b"prologue" | b"personality") => {
                return Err(before.error(format!("`{}` is not supported", shown(word))));
            }
            _ => {
                self.text = before;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn alias(&mut self, name: &'a [u8], at: usize, symbol: &Symbol) -> Result<()> {
        let is_function = matches!(self.written_type()?, Written::Function { .. });
        self.text.expect(b',')?;
        let ty = self.sized_type()?;
        let target = self.static_scalar(ty)?.as_symbol().filter(|target| target.ty == ty);
        let target = symbols::alias(name, symbol.linkage, is_function, self.role, target);
        let target = self.text.placed(at, target)?;
        if !symbol.linkage.is_local() {
            self.symbols.exported.push((symbol.clone(), target, at));
        }
        self.define_symbol(name, at, Entity::Alias(target, symbol.linkage))
    }

    fn function_header(&mut self, is_definition: bool) -> Result<()> {
        let mut symbol = Symbol { line: self.text.line, ..Symbol::default() };
        while !is_definition && self.text.peek() == b'!' && self.skip_symbol_detail()? {}
        self.symbol_properties(&mut symbol)?;
        let convention = spelling::convention::spell(self.convention()?).unwrap_or_default();
        let mut result = Param::new(Type::VOID);
        self.parameter_attributes(&mut result)?;
        let result_at = self.text.at;
        result.ty = match self.written_type()? {
            Written::Type(Type::VOID) => Type::VOID,
            written => self.as_value_type(written, result_at)?,
        };
        if self.text.peek() != b'@' {
            return Err(self.text.expected("the function's name"));
        }
        let (at, name) = (self.text.at, self.text.name()?);
        let is_intrinsic = name.starts_with(b"llvm.");
        if is_intrinsic && is_definition {
            return Err(self.text.error_at(at, "an intrinsic cannot be defined"));
        }
        let mut signature = Signature {
            convention: convention.into(),
            params: Vec::new(),
            result,
            variadic: false,
        };
        let params = self.parameters(&mut signature, is_intrinsic)?;
        let _ = self.text.eat_word(b"unnamed_addr") || self.text.eat_word(b"local_unnamed_addr");
        if self.address_space()?.is_some_and(|space| space != Space::FLAT) {
            return Err(self.text.error_at(at, "a function must be in address space 0"));
        }
        let attributes_at = self.text.at;
        self.skip_function_attributes()?;
        let attributes = attributes_at..self.text.at;
        let mut align_log2 = 0;
        while self.text.peek() != b'!' {
            if self.text.eat_word(b"align") {
                align_log2 = self.alignment()?;
            } else if !self.skip_symbol_detail()? {
                break;
            }
        }
        if let Some(lowering) = Lowering::of(name) {
            return self.define_symbol(name, at, Entity::Lowered(lowering));
        }
        let definition =
            is_definition.then(|| self.skip_definition(name, at, params)).transpose()?;
        symbol.name = self.linker_name(name, at)?;
        let function = self.declare(name, at, symbol, signature)?;
        self.lower.module.functions[function].align_log2 = align_log2;
        self.postponed.push(Postponed { attributes, definition });
        Ok(())
    }

    pub(super) fn declare(
        &mut self,
        name: &'a [u8],
        at: usize,
        symbol: Symbol,
        signature: Signature,
    ) -> Result<FunctionId> {
        let kernel = Default::default();
        let function =
            Function { symbol, signature, attributes: 0, align_log2: 0, kernel, body: None };
        let id = self.lower.module.functions.add(function);
        self.define_symbol(name, at, Entity::Symbol(SymbolId::Function(id))).map(|()| id)
    }

    fn parameters(
        &mut self,
        signature: &mut Signature,
        is_intrinsic: bool,
    ) -> Result<Vec<(Option<Name<'a>>, usize)>> {
        let mut names = Vec::new();
        self.text.expect(b'(')?;
        self.list(b')', |reader| {
            if signature.variadic {
                return Err(reader.text.error("no parameter can follow `...`"));
            }
            signature.variadic = reader.text.eat_word(b"...");
            if signature.variadic {
                return Ok(());
            }
            let at = reader.text.at;
            let mut param = match reader.written_type()? {
                Written::Metadata if is_intrinsic => return reader.skip_operand(),
                written => Param::new(reader.as_value_type(written, at)?),
            };
            reader.parameter_attributes(&mut param)?;
            let at = reader.text.at;
            let name = (reader.text.peek() == b'%').then(|| reader.local_name()).transpose()?;
            if let (Some(Name::Text(name)), true) = (name, signature.convention.ends_with("kernel"))
            {
                param.name = Some(String::from_utf8_lossy(&super::cursor::unescape(name)).into());
            }
            signature.params.push(param);
            names.push((name, at));
            Ok(())
        })?;
        Ok(names)
    }

    fn skip_definition(
        &mut self,
        name: &[u8],
        at: usize,
        params: Vec<(Option<Name<'a>>, usize)>,
    ) -> Result<Definition<'a>> {
        let start = self.text;
        while self.text.peek() == b'!' && self.skip_symbol_detail()? {}
        if self.text.peek() != b'{' {
            return Err(self
                .text
                .unknown_word("`{`", spelling::FUNCTION_ATTRIBUTES.iter().copied()));
        }
        if !self.text.skip_body() {
            let cause = format!("the body of `@{}` has no closing `}}`", shown(name));
            return Err(self.text.error_at(at, cause));
        }
        let (bytes, lines) = (self.text.at - start.at, self.text.line - start.line);
        Ok(Definition { start, bytes, lines, params })
    }
}
