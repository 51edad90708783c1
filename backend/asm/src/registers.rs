//! One register or tuple, as the operands and constraints of inline assembly have it.

use wavec_target::{Operand, Target};

use crate::parse::expression::{Expression, Scope};
use crate::parse::{Cursor, Parser};

struct NoSymbols;

impl Scope for NoSymbols {
    fn symbol(&mut self, name: &str) -> Result<Expression, String> {
        Err(format!("`{name}` is not defined"))
    }

    fn is_defined(&self, _: &str) -> bool {
        false
    }

    fn number(&mut self, _: &Expression) -> Result<Option<i64>, String> {
        Ok(None)
    }
}

/// The whole registers that `text` names, such as `v[0:1]` or `vcc`, if the processor has them.
pub fn parse_register(target: &Target, text: &str) -> Option<Operand> {
    let mut scope = NoSymbols;
    let mut parser = Parser::new(*target, Cursor::new(text), &mut scope);
    let register = parser.register().ok()?;
    (parser.cursor.is_done() && register.high.is_none()).then(|| register.operand())
}
