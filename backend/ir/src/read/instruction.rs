//! The instructions that compute values and that end blocks.

use super::cursor::shown;
use super::{Reader, Result};
use crate::{Block, Error, Flags, Op, Type, Value, spelling};
use smallvec::SmallVec;

/// The instructions that no table of [`spelling`] lists.
#[rustfmt::skip]
const WORDS: &[&[u8]] = &[
    b"getelementptr", b"load", b"store", b"call", b"tail", b"icmp", b"fcmp", b"phi", b"br", b"ret",
    b"switch", b"unreachable", b"extractvalue", b"insertvalue", b"alloca", b"atomicrmw", b"cmpxchg",
    b"fence",
];

impl Reader<'_> {
    /// Reads an instruction up to its metadata, and gives its result.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let (at, word) = (self.text.at, self.text.take_word());
        let value = if let Some(op) = spelling::binary::parse(word) {
            let flags = self.flags(op)?;
            let (ty, args) = self.operand_pair()?;
            self.emit(op, ty, &args, flags)
        } else if let Some(op) = spelling::cast::parse(word) {
            let flags = self.flags(op)?;
            self.conversion(op, flags)
        } else if let Some(op) = spelling::listed::parse(word) {
            let flags = self.flags(op)?;
            self.listed_operation(op, flags)
        } else {
            match word {
                b"getelementptr" => self.flags(Op::PtrAdd).and_then(|flags| self.address(flags)),
                b"load" => self.load(),
                b"store" => return self.store().map(|()| None),
                b"call" => return self.call(Flags::NONE),
                b"tail" | b"musttail" | b"notail" => {
                    self.text.expect_word(b"call")?;
                    return self.call(match word {
                        b"tail" => Flags::TAIL,
                        b"musttail" => Flags::MUST_TAIL,
                        _ => Flags::NONE,
                    });
                }
                b"icmp" | b"fcmp" => self.comparison(word == b"fcmp"),
                b"phi" => self.phi(),
                b"br" => return self.branch().map(|()| None),
                b"ret" => return self.return_().map(|()| None),
                b"switch" => return self.switch().map(|()| None),
                b"unreachable" => return self.terminate(Op::Unreachable, &[], &[]).map(|()| None),
                b"extractvalue" => self.extract_value(),
                b"insertvalue" => self.insert_value(),
                b"alloca" => self.alloca(),
                b"atomicrmw" => self.read_modify_write(),
                b"cmpxchg" => self.compare_exchange(),
                b"fence" => return self.fence().map(|()| None),
                _ => Err(self.unknown_instruction(at)),
            }
        };
        value.map(Some)
    }

    #[cold]
    fn unknown_instruction(&self, at: usize) -> Box<Error> {
        let text = self.text.moved_to(at);
        match text.word() {
            word @ (b"invoke" | b"resume" | b"landingpad" | b"indirectbr" | b"callbr"
            | b"va_arg" | b"catchswitch" | b"catchret" | b"catchpad" | b"cleanupret"
            | b"cleanuppad") => {
                text.error(format!("the instruction `{}` is not supported", shown(word)))
            }
            word if text.peek() == b'}' || text.ahead(word.len()) == b':' => {
                text.error("the block before this does not end with a terminator")
            }
            _ => {
                use spelling::{binary, cast, listed};
                let words = [WORDS, binary::WORDS, cast::WORDS, listed::WORDS].concat();
                text.unknown_word("an instruction", words.into_iter())
            }
        }
    }

    /// The flags before the operands of `op`.
    #[inline]
    pub(super) fn flags(&mut self, op: Op) -> Result<Flags> {
        let mut flags = Flags::NONE;
        loop {
            // Two bytes tell the usual types from every flag.
            if matches!(self.text.peek(), b'<' | b'p')
                || matches!(self.text.ahead(1), b'0'..=b'9' | b'l')
            {
                return Ok(flags);
            }
            let word = self.text.word();
            let Some(flag) = spelling::flag::parse(word) else { return Ok(flags) };
            if !spelling::written_flags(op).has(flag) {
                return Err(self
                    .text
                    .error(format!("this instruction cannot be `{}`", shown(word))));
            }
            flags = flags | flag;
            self.text.advance(word.len());
        }
    }

    /// `type a, b`
    #[inline]
    fn operand_pair(&mut self) -> Result<(Type, [Value; 2])> {
        let (ty, a) = self.typed_operand()?;
        self.text.expect(b',')?;
        Ok((ty, [a, self.operand(ty)?]))
    }

    /// `type a to type`
    pub(super) fn conversion(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let (from, value) = self.typed_operand()?;
        self.text.expect_word(b"to")?;
        let to = self.value_type()?;
        if op == Op::Bitcast && from == to {
            return self.unchanged(value);
        }
        self.emit(op, to, &[value], flags)
    }

    /// `type a, type b, ...`
    pub(super) fn listed_operation(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let count = match op {
            Op::FNeg | Op::Freeze => 1,
            Op::Select | Op::InsertElement | Op::Shuffle => 3,
            _ => 2,
        };
        let (mut types, mut args) = ([Type::VOID; 3], [Value::NONE; 3]);
        for index in 0..count {
            if index > 0 {
                self.text.expect(b',')?;
            }
            (types[index], args[index]) = self.typed_operand()?;
        }
        let ty = match op {
            Op::Select => types[1],
            Op::ExtractElement => types[0].element(),
            Op::Shuffle if types[0].is_vector() => types[2].with_element(types[0].element()),
            Op::ICmp(_) | Op::FCmp(_) => types[0].with_element(Type::I1),
            _ => types[0],
        };
        self.emit(op, ty, &args[..count], flags)
    }

    pub(super) fn int_comparison(&mut self) -> Result<Op> {
        use spelling::int_predicate::{WORDS, parse};
        self.text.eat_word(b"samesign");
        self.text.keyword("an integer predicate", parse, WORDS).map(Op::ICmp)
    }

    pub(super) fn float_comparison(&mut self) -> Result<Op> {
        use spelling::float_predicate::{WORDS, parse};
        self.text.keyword("a float predicate", parse, WORDS).map(Op::FCmp)
    }

    fn comparison(&mut self, is_float: bool) -> Result<Value> {
        let (flags, op) = match is_float {
            true => (self.flags(Op::FSub)?, self.float_comparison()?),
            false => (Flags::NONE, self.int_comparison()?),
        };
        let (ty, args) = self.operand_pair()?;
        self.emit(op, ty.with_element(Type::I1), &args, flags)
    }

    fn phi(&mut self) -> Result<Value> {
        let flags = self.flags(Op::Phi(0))?;
        let ty = self.value_type()?;
        self.function.incoming.clear();
        let mut more = self.text.peek() == b'[';
        while more {
            let at = self.text.at;
            self.text.expect(b'[')?;
            let value = self.operand(ty)?;
            self.text.expect(b',')?;
            let block = self.label()?;
            self.text.expect(b']')?;
            let state = &mut self.function;
            if block.index() >= state.phi_places.len() {
                state.phi_places.resize(block.index() + 64, 0);
            }
            match state.incoming.get(state.phi_places[block] as usize) {
                Some(&(earlier, first)) if earlier == block => {
                    if !state.body.is_same(first, value) {
                        return Err(self.text.error_at(at, "this block already has another value"));
                    }
                }
                _ => {
                    state.phi_places[block] = state.incoming.len() as u32;
                    state.incoming.push((block, value));
                }
            }
            more = self.text.eat_list_comma();
        }
        let state = &mut self.function;
        let phi = state.body.make_phi(ty, &state.incoming, state.line);
        state.body[phi].flags = flags;
        state.insts.push(phi);
        Ok(phi)
    }

    /// `, N`: an index into a value of type `ty`, and that member's type.
    fn member_index(&mut self, ty: Type) -> Result<(u32, Type)> {
        let (at, index, types) = (self.text.at, self.text.number()?, &self.module.types);
        match ty.aggregate() {
            Some(id) if index < types.member_count(id) => {
                Ok((index as u32, types.member(id, index).0))
            }
            _ => Err(self.text.error_at(at, format!("`{}` has no member {index}", types.name(ty)))),
        }
    }

    fn extract_value(&mut self) -> Result<Value> {
        let (mut ty, mut value) = self.typed_operand()?;
        self.text.expect(b',')?;
        loop {
            let (index, member) = self.member_index(ty)?;
            (ty, value) =
                (member, self.emit(Op::ExtractValue(index), member, &[value], Flags::NONE)?);
            if !self.text.eat_list_comma() {
                return Ok(value);
            }
        }
    }

    fn insert_value(&mut self) -> Result<Value> {
        let (mut ty, mut whole) = self.typed_operand()?;
        self.text.expect(b',')?;
        let (_, mut value) = self.typed_operand()?;
        self.text.expect(b',')?;
        let mut path = SmallVec::<[_; 4]>::new();
        loop {
            let (index, member) = self.member_index(ty)?;
            path.push((ty, whole, index));
            if !self.text.eat_list_comma() {
                break;
            }
            (ty, whole) =
                (member, self.emit(Op::ExtractValue(index), member, &[whole], Flags::NONE)?);
        }
        for (ty, whole, index) in path.into_iter().rev() {
            value = self.emit(Op::InsertValue(index), ty, &[whole, value], Flags::NONE)?;
        }
        Ok(value)
    }

    fn terminate(&mut self, op: Op, args: &[Value], successors: &[Block]) -> Result<()> {
        self.emit(op, Type::VOID, args, Flags::NONE)?;
        if let Some(block) = self.function.block.take() {
            self.function.body.blocks[block].successors = SmallVec::from_slice(successors);
        }
        Ok(())
    }

    /// `, label %name`
    fn next_label(&mut self) -> Result<Block> {
        self.text.expect(b',')?;
        self.text.expect_word(b"label")?;
        self.label()
    }

    fn branch(&mut self) -> Result<()> {
        if self.text.eat_word(b"label") {
            let target = self.label()?;
            return self.terminate(Op::Jump, &[], &[target]);
        }
        let (_, condition) = self.typed_operand()?;
        let successors = [self.next_label()?, self.next_label()?];
        self.terminate(Op::Branch, &[condition], &successors)
    }

    fn switch(&mut self) -> Result<()> {
        let (ty, value) = self.typed_operand()?;
        let (mut args, mut successors) = (vec![value], vec![self.next_label()?]);
        self.text.expect(b'[')?;
        while !self.text.eat(b']') {
            self.expect_type(ty, "this case")?;
            args.push(self.constant(ty)?);
            successors.push(self.next_label()?);
        }
        self.terminate(Op::Switch, &args, &successors)
    }

    fn return_(&mut self) -> Result<()> {
        let (at, wanted) = (self.text.at, self.function.result.unwrap_or(Type::VOID));
        let written = self.written_type()?;
        let found = match written {
            super::types::Written::Type(ty) => ty,
            _ => self.as_sized(written, at)?,
        };
        if found != wanted {
            return Err(self.mismatch(at, "this result", found, wanted));
        }
        let value = self.function.result.map(|ty| self.operand(ty)).transpose()?;
        self.terminate(Op::Return, value.as_slice(), &[])
    }
}
