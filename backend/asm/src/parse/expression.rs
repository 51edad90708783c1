//! Expressions, with the operators and precedence of the GNU assembler.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::{Parser, Result, fault};

/// How deep the tree of an expression may be.
const MAX_DEPTH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expression {
    Number(i64),
    /// With what follows its `@`, such as `rel32@lo`.
    Symbol(SymbolId, Option<Box<str>>),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<[Expression; 2]>),
    Call(Function, Vec<Expression>),
}

/// What gives names their meanings.
pub(crate) trait Scope {
    /// A use of `name`, which may be `.` or a numbered label such as `1b`.
    fn symbol(&mut self, name: &str) -> std::result::Result<Expression, String>;

    /// A use of a name in quotes, which is never one of those.
    fn quoted_symbol(&mut self, name: &str) -> std::result::Result<Expression, String> {
        self.symbol(name)
    }

    /// Whether `name` has been given a value or a place.
    fn is_defined(&self, name: &str) -> bool;

    /// The expression's value, or `None` if that depends on an address or on what is defined later.
    fn number(&mut self, expression: &Expression) -> std::result::Result<Option<i64>, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Minus,
    Plus,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Either,
    Both,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

/// The functions with which llc states a kernel's resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Max,
    Or,
    AlignTo,
    ExtraSgprs,
    TotalVgprs,
    Occupancy,
}

pub(crate) const UNARY: [(&str, Unary); 4] =
    [("-", Unary::Minus), ("+", Unary::Plus), ("~", Unary::Complement), ("!", Unary::Not)];

/// With how tightly each binds. A spelling comes before those that it starts with.
pub(crate) const BINARY: [(&str, Binary, u8); 20] = [
    ("||", Binary::Either, 1),
    ("&&", Binary::Both, 2),
    ("==", Binary::Equal, 3),
    ("!=", Binary::Unequal, 3),
    ("<>", Binary::Unequal, 3),
    ("<=", Binary::AtMost, 3),
    (">=", Binary::AtLeast, 3),
    ("<<", Binary::ShiftLeft, 6),
    (">>", Binary::ShiftRight, 6),
    ("<", Binary::Less, 3),
    (">", Binary::Greater, 3),
    ("+", Binary::Add, 4),
    ("-", Binary::Subtract, 4),
    ("|", Binary::Or, 5),
    ("!", Binary::OrNot, 5),
    ("^", Binary::Xor, 5),
    ("&", Binary::And, 5),
    ("*", Binary::Multiply, 6),
    ("/", Binary::Divide, 6),
    ("%", Binary::Remainder, 6),
];

/// With the number of arguments, where that is fixed.
pub(crate) const FUNCTIONS: [(&str, Function, Option<usize>); 6] = [
    ("max", Function::Max, None),
    ("or", Function::Or, None),
    ("alignto", Function::AlignTo, Some(2)),
    ("extrasgprs", Function::ExtraSgprs, Some(3)),
    ("totalnumvgprs", Function::TotalVgprs, Some(2)),
    ("occupancy", Function::Occupancy, Some(7)),
];

impl Unary {
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Unary::Minus => value.wrapping_neg(),
            Unary::Plus => value,
            Unary::Complement => !value,
            Unary::Not => (value == 0).into(),
        }
    }
}

impl Binary {
    /// `None` for a division by zero. A comparison that holds gives -1, and `>>` shifts zeros in.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let truth = |holds: bool| -i64::from(holds);
        Some(match self {
            Binary::Either => (a != 0 || b != 0).into(),
            Binary::Both => (a != 0 && b != 0).into(),
            Binary::Equal => truth(a == b),
            Binary::Unequal => truth(a != b),
            Binary::Less => truth(a < b),
            Binary::AtMost => truth(a <= b),
            Binary::Greater => truth(a > b),
            Binary::AtLeast => truth(a >= b),
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::Or => a | b,
            Binary::OrNot => a | !b,
            Binary::Xor => a ^ b,
            Binary::And => a & b,
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide | Binary::Remainder if b == 0 => return None,
            Binary::Divide => a.wrapping_div(b),
            Binary::Remainder => a.wrapping_rem(b),
            Binary::ShiftLeft => a.wrapping_shl(b as u32),
            Binary::ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
        })
    }
}

impl<'a> Parser<'a, '_> {
    /// An expression, as a `Number` if its value is known.
    pub fn expression(&mut self) -> Result<Expression> {
        let at = self.cursor.at();
        let expression = self.operation(0, 0)?;
        self.folded(at, expression)
    }

    /// The same with no binary operator outside parentheses, for where `|` or `:` means something else.
    pub fn simple_expression(&mut self) -> Result<Expression> {
        let at = self.cursor.at();
        let expression = self.term(0)?;
        self.folded(at, expression)
    }

    /// An expression whose value must be known here.
    pub fn number(&mut self) -> Result<i64> {
        let at = self.cursor.at();
        match self.expression()? {
            Expression::Number(value) => Ok(value),
            _ => fault(at, "expected a number, or an expression of symbols that are already set"),
        }
    }

    /// The same, for a `what` that has a range.
    pub fn number_in(&mut self, range: RangeInclusive<i64>, what: &str) -> Result<i64> {
        let (at, value) = (self.cursor.at(), self.number()?);
        if !range.contains(&value) {
            let (least, greatest) = range.into_inner();
            return fault(
                at,
                format_args!("{what} must be from {least} to {greatest}, not {value}"),
            );
        }
        Ok(value)
    }

    /// Whether a number may come next: anything but the end, or a name with no meaning such as a modifier's.
    pub fn at_number(&self) -> bool {
        let mut ahead = self.cursor;
        match ahead.name() {
            None => !ahead.is_done(),
            Some(_) if ahead.eat(":") => false,
            Some(name) => {
                self.scope.is_defined(name)
                    || ahead.eat("(") && FUNCTIONS.iter().any(|it| it.0 == name)
            }
        }
    }

    /// A symbol's name, bare or in quotes.
    pub fn symbol_name(&mut self) -> Result<Cow<'a, str>> {
        match self.cursor.name() {
            Some(name) => Ok(name.into()),
            None if self.cursor.peek() == Some(b'"') => Ok(self.cursor.string()?.into()),
            None => self.cursor.expected("a symbol"),
        }
    }

    fn folded(&mut self, at: usize, expression: Expression) -> Result<Expression> {
        if let Expression::Number(_) = expression {
            return Ok(expression);
        }
        let value = self.scope.number(&expression).or_else(|cause| fault(at, cause))?;
        Ok(value.map_or(expression, Expression::Number))
    }

    /// Terms joined by operators that bind more tightly than `floor`.
    fn operation(&mut self, floor: u8, mut depth: u32) -> Result<Expression> {
        let mut left = self.term(depth)?;
        while !matches!(self.cursor.peek(), None | Some(b',')) {
            let next = BINARY.iter().find(|it| self.cursor.rest().starts_with(it.0));
            let Some(&(text, operator, binding)) = next.filter(|it| it.2 > floor) else { break };
            self.cursor.advance(text.len());
            depth += 1;
            let right = self.operation(binding, depth)?;
            left = Expression::Binary(operator, Box::new([left, right]));
        }
        Ok(left)
    }

    fn term(&mut self, depth: u32) -> Result<Expression> {
        let at = self.cursor.at();
        if depth > MAX_DEPTH {
            return fault(at, format_args!("the expression is over {MAX_DEPTH} operators deep"));
        }
        if self.cursor.eat("(") {
            let inner = self.operation(0, depth + 1)?;
            return self.cursor.expect(")").map(|()| inner);
        }
        if let Some(&(_, operator)) = UNARY.iter().find(|it| self.cursor.eat(it.0)) {
            return Ok(Expression::Unary(operator, Box::new(self.term(depth + 1)?)));
        }
        if let Some(value) = self.cursor.float() {
            return Ok(Expression::Number(value.to_bits() as i64));
        }
        let is_quoted = self.cursor.peek() == Some(b'"');
        let name = match self.cursor.peek() {
            Some(b'\'') => {
                return match self.cursor.quoted(b'\'')?[..] {
                    [byte] => Ok(Expression::Number(byte.into())),
                    _ => fault(at, "expected one character between the quotes"),
                };
            }
            Some(b'0'..=b'9') => match self.cursor.peek_word().strip_suffix(['b', 'f']) {
                Some(label) if label.bytes().all(|it| it.is_ascii_digit()) => {
                    self.cursor.word().into()
                }
                _ => return self.cursor.integer().map(Expression::Number),
            },
            _ if !is_quoted && self.cursor.peek_name().is_none() => {
                return self.cursor.expected("an expression");
            }
            _ => self.symbol_name()?,
        };
        match FUNCTIONS.iter().find(|it| it.0 == name) {
            Some(&(_, function, count)) if self.cursor.eat("(") => {
                let mut arguments = vec![self.operation(0, depth + 1)?];
                while self.cursor.eat(",") {
                    arguments.push(self.operation(0, depth + 1)?);
                }
                self.cursor.expect(")")?;
                match count.filter(|&count| count != arguments.len()) {
                    Some(count) => fault(at, format_args!("`{name}` takes {count} arguments")),
                    None => Ok(Expression::Call(function, arguments)),
                }
            }
            _ => self.reference(at, &name, is_quoted),
        }
    }

    fn reference(&mut self, at: usize, name: &str, is_quoted: bool) -> Result<Expression> {
        let symbol =
            if is_quoted { self.scope.quoted_symbol(name) } else { self.scope.symbol(name) };
        let symbol = symbol.or_else(|cause| fault(at, cause))?;
        let mut parts = Vec::new();
        while self.cursor.eat("@") {
            parts.push(self.cursor.word().to_ascii_lowercase());
        }
        Ok(match symbol {
            _ if parts.is_empty() => symbol,
            Expression::Symbol(id, None) => Expression::Symbol(id, Some(parts.join("@").into())),
            _ => return fault(at, format_args!("`{name}` has no address to take a part of")),
        })
    }
}
