//! A function's blocks and local names.

use super::top_level::Definition;
use super::{Reader, Result, shown, suggestion};
use crate::{Block, Error, FunctionId, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u64),
    Text(&'a [u8]),
}

impl Name<'_> {
    fn shown(self) -> String {
        match self {
            Name::Number(number) => format!("`%{number}`"),
            Name::Text(text) => format!("`%{}`", shown(text)),
        }
    }
}

/// Values and labels share their names.
#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unknown,
    Value(Value),
    Block(Block),
    AwaitedValue(Value),
    AwaitedBlock(Block),
}

/// The buffers are kept from one function to the next.
#[derive(Default)]
pub(super) struct FunctionState<'a> {
    /// Where the current instruction starts.
    pub at: usize,
    numbered: Vec<Local>,
    /// Numbers from here on are out of proportion to the body, and count as names.
    number_limit: u64,
    named: FxHashMap<Name<'a>, Local>,
    next_number: u64,
    /// The first use of each name that came before its definition.
    awaited: Vec<(Name<'a>, usize)>,
}

impl<'a> FunctionState<'a> {
    #[inline(always)]
    fn local(&mut self, name: Name<'a>) -> &mut Local {
        match name {
            Name::Number(number) if number < self.number_limit => {
                let number = number as usize;
                if number >= self.numbered.len() {
                    self.numbered.resize(number + 64, Local::Unknown);
                }
                &mut self.numbered[number]
            }
            _ => self.named.entry(name).or_default(),
        }
    }

    /// The name of a definition, which is the next number if none is written.
    #[inline]
    fn defined_name(&mut self, written: Option<Name<'a>>) -> Name<'a> {
        let name = written.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number + 1;
        }
        name
    }
}

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self, id: FunctionId, definition: Definition<'a>) -> Result<()> {
        self.text = definition.start;
        self.function_metadata(id)?;
        self.text.expect(b'{')?;
        let insts = (definition.lines as usize).min(definition.bytes / 8);
        self.lower.begin_body(id, insts);
        (self.function.next_number, self.function.number_limit) = (0, definition.bytes as u64);
        for (index, (name, at)) in definition.params.into_iter().enumerate() {
            self.define_value(name, self.lower.body.params[index], at)?;
        }
        loop {
            self.block()?;
            while self.text.eat_word(b"uselistorder") {
                self.skip_use_list_order()?;
            }
            if self.text.peek() == b'}' {
                break;
            }
        }
        self.forget_names()?;
        self.lower.finish_body(id);
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let (at, label) = (self.text.at, self.label_definition()?);
        let state = &mut self.function;
        let name = state.defined_name(label);
        let block = match *state.local(name) {
            Local::Unknown => self.lower.body.add_block(),
            Local::AwaitedBlock(block) => block,
            other => return Err(self.redefinition(name, other, at)),
        };
        *state.local(name) = Local::Block(block);
        self.lower.begin_block(block);
        // A terminator ends the block by taking it.
        while self.lower.block.is_some() {
            self.statement()?;
        }
        Ok(())
    }

    fn label_definition(&mut self) -> Result<Option<Name<'a>>> {
        let before = self.text;
        let name = match self.text.digits(0) {
            _ if self.text.peek() == b'"' => Name::Text(self.text.raw_string()?),
            Some((number, len)) => {
                self.text.advance(len);
                Name::Number(number)
            }
            None => Name::Text(self.text.take_word()),
        };
        if self.text.at != before.at && self.text.eat(b':') {
            return Ok(Some(name));
        }
        self.text = before;
        Ok(None)
    }

    #[inline]
    fn statement(&mut self) -> Result<()> {
        let at = self.text.at;
        (self.function.at, self.lower.line) = (at, self.text.line);
        let name = match self.text.peek() {
            b'%' => {
                let name = self.local_name()?;
                self.text.expect(b'=')?;
                Some(name)
            }
            b'#' if self.text.rest().starts_with(b"#dbg_") => {
                self.text.name()?;
                return self.text.skip_brackets();
            }
            _ => None,
        };
        let first_made = self.lower.insts.len();
        let result = self.instruction();
        let result = self.text.placed(at, result)?;
        if self.text.peek() == b',' {
            self.attachments(self.lower.insts.get(first_made).copied())?;
        }
        match (result, name) {
            (Some(value), _) => self.define_value(name, value, at),
            (None, None) => Ok(()),
            (None, Some(_)) => {
                Err(self.text.error_at(at, "this instruction has no result to name"))
            }
        }
    }

    #[inline(always)]
    pub(super) fn local_name(&mut self) -> Result<Name<'a>> {
        match self.text.digits(1) {
            Some((number, len)) => {
                self.text.advance(1 + len);
                Ok(Name::Number(number))
            }
            None => self.text.name().map(Name::Text),
        }
    }

    #[inline]
    fn define_value(&mut self, name: Option<Name<'a>>, value: Value, at: usize) -> Result<()> {
        let state = &mut self.function;
        let name = state.defined_name(name);
        match std::mem::replace(state.local(name), Local::Value(value)) {
            Local::Unknown => Ok(()),
            Local::AwaitedValue(stand_in) => {
                self.lower.replace(stand_in, value);
                let (found, wanted) = (self.lower.body[value].ty, self.lower.body[stand_in].ty);
                if found == wanted {
                    return Ok(());
                }
                let first_use = state.awaited.iter().find(|awaited| awaited.0 == name);
                let at = first_use.map_or(at, |awaited| awaited.1);
                Err(self.mismatch(at, &name.shown(), found, wanted))
            }
            other => Err(self.redefinition(name, other, at)),
        }
    }

    #[cold]
    fn redefinition(&self, name: Name, was: Local, at: usize) -> Box<Error> {
        let problem = match was {
            Local::AwaitedValue(_) => "is a label, but was used as a value",
            Local::AwaitedBlock(_) => "is a value, but was used as a label",
            _ => "is defined twice",
        };
        self.text.error_at(at, format!("{} {problem}", name.shown()))
    }

    /// A value of type `ty`.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Result<Value> {
        if self.text.peek() != b'%' || self.lower.is_in_constant() {
            return self.constant(ty);
        }
        let (at, name) = (self.text.at, self.local_name()?);
        let local = *self.function.local(name);
        match local {
            Local::Value(value) | Local::AwaitedValue(value) if self.lower.body[value].ty == ty => {
                Ok(value)
            }
            other => self.unready_operand(name, other, ty, at),
        }
    }

    fn unready_operand(&mut self, name: Name<'a>, is: Local, ty: Type, at: usize) -> Result<Value> {
        let state = &mut self.function;
        match is {
            Local::Unknown => {
                let stand_in = self.lower.stand_in(ty);
                *state.local(name) = Local::AwaitedValue(stand_in);
                state.awaited.push((name, at));
                Ok(stand_in)
            }
            Local::Value(value) | Local::AwaitedValue(value) => {
                Err(self.mismatch(at, &name.shown(), self.lower.body[value].ty, ty))
            }
            _ => Err(self.text.error_at(at, format!("{} is a label, not a value", name.shown()))),
        }
    }

    #[inline]
    pub(super) fn typed_operand(&mut self) -> Result<(Type, Value)> {
        let ty = self.value_type()?;
        Ok((ty, self.operand(ty)?))
    }

    /// `%name`, as a block.
    pub(super) fn label(&mut self) -> Result<Block> {
        if self.text.peek() != b'%' {
            return Err(self.text.expected("a label"));
        }
        let (at, name) = (self.text.at, self.local_name()?);
        let state = &mut self.function;
        match *state.local(name) {
            Local::Block(block) | Local::AwaitedBlock(block) => Ok(block),
            Local::Unknown => {
                let block = self.lower.body.add_block();
                *state.local(name) = Local::AwaitedBlock(block);
                state.awaited.push((name, at));
                Ok(block)
            }
            _ => Err(self.text.error_at(at, format!("{} is a value, not a label", name.shown()))),
        }
    }

    fn forget_names(&mut self) -> Result<()> {
        for index in 0..self.function.awaited.len() {
            let (name, at) = self.function.awaited[index];
            match *self.function.local(name) {
                Local::AwaitedValue(_) => return Err(self.undefined(name, at, false)),
                Local::AwaitedBlock(_) => return Err(self.undefined(name, at, true)),
                _ => {}
            }
        }
        let state = &mut self.function;
        state.awaited.clear();
        state.numbered.clear();
        state.named.clear();
        Ok(())
    }

    #[cold]
    fn undefined(&self, name: Name, at: usize, is_label: bool) -> Box<Error> {
        let candidates = self.function.named.iter().filter_map(|pair| match pair {
            (Name::Text(text), Local::Block(_)) if is_label => Some(*text),
            (Name::Text(text), Local::Value(_)) if !is_label => Some(*text),
            _ => None,
        });
        let hint = match name {
            Name::Text(text) => suggestion("%", text, candidates),
            Name::Number(_) => String::new(),
        };
        let what = if is_label { "label" } else { "value" };
        self.text.error_at(at, format!("the {what} {} is not defined{hint}", name.shown()))
    }
}
