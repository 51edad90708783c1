//! Goes round a 64-bit division when both operands fit in 32 bits, as sizes and indices nearly
//! always do: the narrow sequence is a fifth as long.

use crate::edit::Builder;
use wavec_ir::{Body, IntPredicate, Op, Type, Value};

/// Whether legalization would have to make the long sequence for `division`.
pub fn applies(body: &Body, division: Value) -> bool {
    let is_extended = |&arg: &Value| matches!(body[arg].op, Op::SExt | Op::ZExt);
    let args = body.args(division);
    body[division].ty == Type::I64
        && !body[args[1]].op.is_constant()
        && !args.iter().all(is_extended)
}

/// The latest division of a block, as a quotient often has its remainder beside it.
#[derive(Default)]
pub struct Bypass {
    /// The operation that gives the quotient, and its operands.
    latest: Option<(Op, [Value; 2])>,
    /// The quotient and the remainder.
    results: Vec<Value>,
}

impl Bypass {
    /// Gives the value that replaces `division`.
    pub fn expand(&mut self, builder: &mut Builder, division: Value) -> Value {
        const UNSIGNED: [Op; 2] = [Op::UDiv, Op::URem];
        let (op, args) =
            (builder.body[division].op, [0, 1].map(|at| builder.body.arg(division, at)));
        let ops = if UNSIGNED.contains(&op) { UNSIGNED } else { [Op::SDiv, Op::SRem] };
        let wanted = usize::from(op == ops[1]);
        if self.latest.replace((ops[0], args)) == Some((ops[0], args)) {
            return self.results[wanted];
        }
        let both = builder.binary(Op::Or, args[0], args[1]);
        let high = builder.with_constant(Op::LShr, both, 32);
        let fits = builder.compare_with(IntPredicate::Eq, high, 0);
        let [short, long, after] = [(); 3].map(|()| builder.body.add_block());
        builder.branch(fits, short, long);

        builder.block = short;
        let [a, b] = args.map(|arg| builder.resize(arg, Type::I32));
        let narrow = UNSIGNED.map(|op| {
            let result = builder.binary(op, a, b);
            builder.resize(result, Type::I64)
        });
        builder.jump(after);
        builder.block = long;
        let wide = ops.map(|op| builder.binary(op, args[0], args[1]));
        builder.jump(after);

        builder.block = after;
        let results = [0, 1].map(|at| {
            let phi = builder.phi(Type::I64);
            builder.body.set_incoming(phi, &[(short, narrow[at]), (long, wide[at])]);
            phi
        });
        self.results = results.to_vec();
        results[wanted]
    }
}
