mod refusals;
mod round_trip;
mod spellings;

use wavec_target::Target;

use crate::parse::expression::{Expression, Scope};
use crate::parse::mnemonic::Mnemonics;
use crate::parse::{Cursor, Instruction, Parser, Result};

/// Knows only numbers and their negations.
struct Numbers;

impl Scope for Numbers {
    fn symbol(&mut self, name: &str) -> std::result::Result<Expression, String> {
        Err(format!("`{name}` is not defined"))
    }

    fn is_defined(&self, _: &str) -> bool {
        false
    }

    fn number(&mut self, expression: &Expression) -> std::result::Result<Option<i64>, String> {
        Ok(match expression {
            Expression::Number(value) => Some(*value),
            Expression::Unary(operator, inner) => self.number(inner)?.map(|it| operator.apply(it)),
            _ => None,
        })
    }
}

fn parse(target: Target, mnemonics: &Mnemonics, line: &str) -> Result<(Instruction, Vec<u8>)> {
    let mut bytes = Vec::new();
    let instruction =
        Parser::new(target, Cursor::new(line), &mut Numbers).instruction(mnemonics, &mut bytes)?;
    Ok((instruction, bytes))
}

fn assemble(processor: &str, line: &str) -> Result<(Instruction, Vec<u8>)> {
    let target = Target::new(processor).unwrap();
    parse(target, &Mnemonics::new(target), line)
}
