//! Goes round a 64-bit division when both operands fit in 32 bits, as sizes and indices nearly
//! always do: the narrow sequence is a quarter as long.

use crate::edit::Builder;
use rustc_hash::FxHashMap;
use wavec_ir::{Body, IntPredicate, Op, Type, Value};

/// Whether legalization would have to make the long sequence for `division`.
pub fn applies(body: &Body, division: Value) -> bool {
    let is_extended = |&arg: &Value| matches!(body[arg].op, Op::SExt | Op::ZExt);
    let args = body.args(division);
    body[division].ty == Type::I64
        && !body[args[1]].op.is_constant()
        && !args.iter().all(is_extended)
}

/// The quotients and remainders of a block, by the operation that gives the quotient and its operands.
#[derive(Default)]
pub struct Bypass(FxHashMap<(Op, [Value; 2]), [Value; 2]>);

impl Bypass {
    /// Gives the value that replaces `division`.
    pub fn expand(&mut self, builder: &mut Builder, division: Value) -> Value {
        const UNSIGNED: [Op; 2] = [Op::UDiv, Op::URem];
        let (op, args) =
            (builder.body[division].op, [0, 1].map(|at| builder.body.arg(division, at)));
        let ops = if UNSIGNED.contains(&op) { UNSIGNED } else { [Op::SDiv, Op::SRem] };
        let wanted = usize::from(op == ops[1]);
        if let Some(results) = self.0.get(&(ops[0], args)) {
            return results[wanted];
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
        self.0.insert((ops[0], args), results);
        results[wanted]
    }
}
