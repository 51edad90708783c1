//! A guess at which values differ by lane, for the passes that run before that is known.

use wavec_ir::{Body, IdMap, Op, TargetOp, Value};
use wavec_target::Reg;

/// Follows data only, in two rounds so that most values that a loop carries are seen.
/// `entry` has the registers in which the body's parameters arrive.
pub fn guess_variation(body: &Body, entry: &[(Reg, u8)]) -> IdMap<Value, bool> {
    let mut varies = IdMap::filled(body.values.len(), false);
    body.params.iter().zip(entry).for_each(|(&param, place)| varies[param] = place.0.is_vgpr());
    for _ in 0..if body.goes_only_forward() { 1 } else { 2 } {
        for &value in body.blocks.iter().flat_map(|block| &block.insts) {
            varies[value] = match body[value].op {
                Op::Atomic(..) | Op::CmpXchg(_) | Op::Alloca { .. } | Op::Call(_) => true,
                Op::Target(TargetOp::CallResult(_) | TargetOp::AssemblyResult(_)) => true,
                _ => body.args(value).iter().any(|&arg| varies[arg]),
            };
        }
    }
    varies
}
