//! Decides which lanes run, where that is not just the control flow's doing. It works on Legal IR.
//!
//! [`strict`] marks off the computations that inactive lanes take part in. [`helpers`] switches on
//! the lanes that derivatives need, and makes plain branches of all that takes lanes away again.

mod helpers;
mod strict;

use crate::context::Context;
use wavec_ir::{Body, Error, LaneOp, Op, TargetOp};
use wavec_target::{Intrinsic, Opcode, Unit};

const fn lanes(op: LaneOp) -> Op {
    Op::Target(TargetOp::Lanes(op))
}

/// Whether `op` fills a quad's lanes with one primitive's parameters.
fn loads_parameters(op: Op) -> bool {
    matches!(op, Op::Target(TargetOp::Described(row, _))
        if Intrinsic(row).opcode().info().unit == Unit::LdsDirect)
}

fn opcode(number: u16) -> Opcode {
    Opcode::ALL[usize::from(number)]
}

pub fn run(body: &mut Body, cx: &Context) -> Result<(), Error> {
    let matters = |op: Op| matches!(op, Op::Target(TargetOp::Lanes(_))) || loads_parameters(op);
    if helpers::is_pixel_shader(cx) || body.values.iter().any(|inst| matters(inst.op)) {
        let layout = crate::reconverge::run(body);
        strict::run(body, &layout, cx)?;
        helpers::run(body, &layout, cx);
    }
    Ok(())
}
