//! The instructions that compute values and that end blocks.

use super::{Reader, Result, shown};
use crate::read::lower::types::Written;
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
            self.lower.emit(op, ty, &args, flags)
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
                b"unreachable" => {
                    return self.lower.terminate(Op::Unreachable, &[], &[]).map(|()| None);
                }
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
        let value = self.typed_operand()?.1;
        self.text.expect_word(b"to")?;
        let to = self.value_type()?;
        self.lower.conversion(op, value, to, flags)
    }

    /// `type a, type b, ...`
    pub(super) fn listed_operation(&mut self, op: Op, flags: Flags) -> Result<Value> {
        let count = match op {
            Op::FNeg | Op::Freeze => 1,
            Op::Select | Op::InsertElement | Op::Shuffle => 3,
            _ => 2,
        };
        let mut args = [Value::NONE; 3];
        for (index, arg) in args[..count].iter_mut().enumerate() {
            if index > 0 {
                self.text.expect(b',')?;
            }
            *arg = self.typed_operand()?.1;
        }
        self.lower.operation(op, &args[..count], flags)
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
        self.lower.emit(op, ty.with_element(Type::I1), &args, flags)
    }

    fn phi(&mut self) -> Result<Value> {
        let flags = self.flags(Op::Phi(0))?;
        let ty = self.value_type()?;
        let mut more = self.text.peek() == b'[';
        while more {
            let at = self.text.at;
            self.text.expect(b'[')?;
            let value = self.operand(ty)?;
            self.text.expect(b',')?;
            let block = self.label()?;
            self.text.expect(b']')?;
            self.text.placed(at, self.lower.add_incoming(block, value))?;
            more = self.text.eat_list_comma();
        }
        Ok(self.lower.phi(ty, flags))
    }

    /// `, N, ...`: the path to a member of a value of type `ty`.
    fn member_path(&mut self, mut ty: Type) -> Result<SmallVec<[u64; 4]>> {
        let mut path = SmallVec::new();
        self.text.expect(b',')?;
        loop {
            let (at, index) = (self.text.at, self.text.number()?);
            ty = self.text.placed(at, self.lower.member_type(ty, index))?;
            path.push(index);
            if !self.text.eat_list_comma() {
                return Ok(path);
            }
        }
    }

    fn extract_value(&mut self) -> Result<Value> {
        let (ty, whole) = self.typed_operand()?;
        let path = self.member_path(ty)?;
        self.lower.extract_value(whole, &path)
    }

    fn insert_value(&mut self) -> Result<Value> {
        let (ty, whole) = self.typed_operand()?;
        self.text.expect(b',')?;
        let (value, path) = (self.typed_operand()?.1, self.member_path(ty)?);
        self.lower.insert_value(whole, value, &path)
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
            return self.lower.terminate(Op::Jump, &[], &[target]);
        }
        let (_, condition) = self.typed_operand()?;
        let successors = [self.next_label()?, self.next_label()?];
        self.lower.terminate(Op::Branch, &[condition], &successors)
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
        self.lower.terminate(Op::Switch, &args, &successors)
    }

    fn return_(&mut self) -> Result<()> {
        let (at, wanted) = (self.text.at, self.lower.result.unwrap_or(Type::VOID));
        let written = self.written_type()?;
        let found = match written {
            Written::Type(ty) => ty,
            _ => self.as_sized(written, at)?,
        };
        if found != wanted {
            return Err(self.mismatch(at, "this result", found, wanted));
        }
        let value = self.lower.result.map(|ty| self.operand(ty)).transpose()?;
        self.lower.terminate(Op::Return, value.as_slice(), &[])
    }
}
