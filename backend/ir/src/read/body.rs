//! A function's blocks and local names.
//!
//! A value that is used before its definition gets a stand-in of the type that the use states.
//! One walk over the arguments replaces the stand-ins when the body ends.

use super::cursor::{shown, suggestion};
use super::top_level::Definition;
use super::{Reader, Result};
use crate::{Block, Body, Error, Flags, FunctionId, IdMap, Op, Param, Type, Value, typing};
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

const STAND_IN: Op = Op::Param(u32::MAX);

/// The buffers are kept from one function to the next.
#[derive(Default)]
pub(super) struct FunctionState<'a> {
    pub body: Body,
    pub result: Option<Type>,
    /// The flags that the function's attributes give to its float atomics.
    pub float_atomic_flags: Flags,
    /// Where the current instruction starts.
    pub at: usize,
    pub line: u32,
    /// The instructions and successors of the current block.
    pub insts: Vec<Value>,
    pub block: Option<Block>,
    /// Constant expressions, which go to the start of the entry block.
    hoisted: Vec<Value>,
    /// Values that need making only once: symbols, `undef`, and constant expressions.
    shared: FxHashMap<(Op, Type, Flags, [Value; 2]), Value>,
    numbered: Vec<Local>,
    /// Numbers from here on are out of proportion to the body, and count as names.
    number_limit: u64,
    named: FxHashMap<Name<'a>, Local>,
    next_number: u64,
    /// The first use of each name that came before its definition.
    awaited: Vec<(Name<'a>, usize)>,
    replacements: Vec<(Value, Value)>,
    /// The blocks, in the order of the text.
    order: Vec<Block>,
    /// For each block, its place in the last phi that listed it.
    pub phi_places: IdMap<Block, u32>,
    pub incoming: Vec<(Block, Value)>,
    pub args: Vec<Value>,
    pub arg_params: Vec<Param>,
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

    /// The one value of this kind, which takes no arguments.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        let key = (op, ty, Flags::NONE, [Value::NONE; 2]);
        *self.shared.entry(key).or_insert_with(|| self.body.make(op, ty, &[], Flags::NONE, 0))
    }
}

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self, id: FunctionId, definition: Definition<'a>) -> Result<()> {
        self.text = definition.start;
        self.module.functions[id].kernel = self.function_metadata(definition.params.len())?;
        self.text.expect(b'{')?;
        let (function, state) = (&self.module.functions[id], &mut self.function);
        let insts = (definition.lines as usize).min(definition.bytes / 8);
        state.body = Body::with_capacity(insts + insts / 2 + definition.params.len());
        state.result = Some(function.signature.result.ty).filter(|&ty| ty != Type::VOID);
        state.float_atomic_flags =
            match self.module.attributes_of(id).get("amdgpu-unsafe-fp-atomics") {
                Some("true") => {
                    Flags::NO_FINE_GRAINED | Flags::NO_REMOTE | Flags::IGNORE_DENORMAL_MODE
                }
                _ => Flags::NONE,
            };
        (state.next_number, state.number_limit) = (0, definition.bytes as u64);
        for (index, param) in function.signature.params.iter().enumerate() {
            let op = Op::Param(index as u32);
            let value = state.body.make(op, param.ty, &[], Flags::NONE, function.symbol.line);
            state.body.params.push(value);
        }
        for (index, (name, at)) in definition.params.into_iter().enumerate() {
            self.define_value(name, self.function.body.params[index], at)?;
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
        self.module.functions[id].body = Some(self.finish_body()?);
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let (at, label) = (self.text.at, self.label_definition()?);
        let state = &mut self.function;
        let name = state.defined_name(label);
        let block = match *state.local(name) {
            Local::Unknown => state.body.add_block(),
            Local::AwaitedBlock(block) => block,
            other => return Err(self.redefinition(name, other, at)),
        };
        *state.local(name) = Local::Block(block);
        state.order.push(block);
        state.block = Some(block);
        // A terminator ends the block by taking it.
        while self.function.block.is_some() {
            self.statement()?;
        }
        let state = &mut self.function;
        state.body.blocks[block].insts = state.insts.clone();
        state.insts.clear();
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
        (self.function.at, self.function.line) = (at, self.text.line);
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
        let first_made = self.function.insts.len();
        let result = self.instruction()?;
        if self.text.peek() == b',' {
            let made = &self.function.insts[first_made..];
            self.attachments(made.first().copied())?;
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
                state.replacements.push((stand_in, value));
                let (found, wanted) = (state.body[value].ty, state.body[stand_in].ty);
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
        if self.text.peek() != b'%' || self.nesting > 0 {
            return self.constant(ty);
        }
        let (at, name) = (self.text.at, self.local_name()?);
        let local = *self.function.local(name);
        match local {
            Local::Value(value) | Local::AwaitedValue(value)
                if self.function.body[value].ty == ty =>
            {
                Ok(value)
            }
            other => self.unready_operand(name, other, ty, at),
        }
    }

    fn unready_operand(&mut self, name: Name<'a>, is: Local, ty: Type, at: usize) -> Result<Value> {
        let state = &mut self.function;
        match is {
            Local::Unknown => {
                let stand_in = state.body.make(STAND_IN, ty, &[], Flags::NONE, 0);
                *state.local(name) = Local::AwaitedValue(stand_in);
                state.awaited.push((name, at));
                Ok(stand_in)
            }
            Local::Value(value) | Local::AwaitedValue(value) => {
                Err(self.mismatch(at, &name.shown(), self.function.body[value].ty, ty))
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
                let block = state.body.add_block();
                *state.local(name) = Local::AwaitedBlock(block);
                state.awaited.push((name, at));
                Ok(block)
            }
            _ => Err(self.text.error_at(at, format!("{} is a value, not a label", name.shown()))),
        }
    }

    /// Makes an instruction and checks its types. Inside a constant, it goes to the entry block.
    #[inline]
    pub(super) fn emit(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Result<Value> {
        let state = &mut self.function;
        let value = state.body.make(op, ty, args, flags, state.line);
        if let Err(rule) = typing::check(&state.body, &self.module.types, value) {
            let cause = typing::describe(&state.body, &self.module.types, value, rule);
            return Err(self.text.error_at(state.at, cause));
        }
        if self.nesting > 0 {
            return Ok(self.hoist(value));
        }
        state.insts.push(value);
        Ok(value)
    }

    fn hoist(&mut self, value: Value) -> Value {
        let state = &mut self.function;
        let args = match *state.body.args(value) {
            [a] => Some([a, Value::NONE]),
            [a, b] => Some([a, b]),
            _ => None,
        };
        let inst = state.body[value];
        let key = args.map(|args| (inst.op, inst.ty, inst.flags, args));
        let first = key.map_or(value, |key| *state.shared.entry(key).or_insert(value));
        if first == value {
            state.hoisted.push(value);
        } else {
            state.body.values.pop();
        }
        first
    }

    /// The result of an instruction that changes nothing.
    pub(super) fn unchanged(&mut self, value: Value) -> Result<Value> {
        // A stand-in must not replace another: in unreachable code they could form a ring.
        match self.function.body[value] {
            inst if inst.op == STAND_IN => self.emit(Op::Freeze, inst.ty, &[value], Flags::NONE),
            _ => Ok(value),
        }
    }

    fn finish_body(&mut self) -> Result<Body> {
        for index in 0..self.function.awaited.len() {
            let (name, at) = self.function.awaited[index];
            match *self.function.local(name) {
                Local::AwaitedValue(_) => return Err(self.undefined(name, at, false)),
                Local::AwaitedBlock(_) => return Err(self.undefined(name, at, true)),
                _ => {}
            }
        }
        let state = &mut self.function;
        let mut body = std::mem::take(&mut state.body);
        if !state.replacements.is_empty() {
            let mut replaced: IdMap<Value, Value> = body.values.ids().collect();
            for (stand_in, value) in state.replacements.drain(..) {
                replaced[stand_in] = value;
                body[stand_in].op = Op::Undef;
            }
            body.replace_args(&replaced);
        }
        body.blocks[Body::ENTRY].insts.splice(..0, state.hoisted.drain(..));
        if !state.order.is_sorted() {
            body.reorder_blocks(&state.order);
        }
        state.order.clear();
        state.awaited.clear();
        state.numbered.clear();
        state.named.clear();
        state.shared.clear();
        Ok(body)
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
