//! Tidies the fields that merging has cut out of a wider load.

use wavec_ir::{Body, Op, TargetOp, Value};

/// The most instructions between a dword and its bytes put back in their places.
const DEPTH: u32 = 6;

pub fn tidy(body: &mut Body) {
    for value in body.values.ids() {
        let inst = body[value];
        match inst.op {
            // A user that ignores the bits above a field needs no mask.
            Op::Bitcast | Op::Trunc if inst.ty.bits() < 32 => {
                let (source, mask) = (body.arg(value, 0), (1 << inst.ty.bits()) - 1);
                if matches!(body[source].op, Op::And)
                    && body.as_constant(body.arg(source, 1)) == Some(mask)
                {
                    body.args_mut(value)[0] = body.arg(source, 0);
                }
            }
            Op::Or if inst.ty.bits() == 32 => {
                if let Field { source, shift: 0, kept: u32::MAX } = field(body, value, DEPTH)
                    && source != value
                {
                    body[value].op = Op::Freeze;
                    body.set_args(value, &[source]);
                }
            }
            _ => {}
        }
    }
}

/// The bits `kept` of `source`, after a shift to the left or, if negative, to the right.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    shift: i32,
    kept: u32,
}

fn field(body: &Body, value: Value, depth: u32) -> Field {
    let whole = Field { source: value, shift: 0, kept: u32::MAX };
    let (op @ (Op::And | Op::Or | Op::Shl | Op::LShr), 1..) = (body[value].op, depth) else {
        return whole;
    };
    let [a, b] = [0, 1].map(|index| body.arg(value, index));
    let inner = field(body, a, depth - 1);
    match (op, body.as_constant(b).map(|bits| bits as u32)) {
        (Op::And, Some(mask)) => Field { kept: inner.kept & mask, ..inner },
        (Op::Shl, Some(by @ ..32)) => inner.shifted(by as i32),
        (Op::LShr, Some(by @ ..32)) => inner.shifted(-(by as i32)),
        (Op::Or, None) => match field(body, b, depth - 1) {
            other if inner.shift == other.shift && is_same(body, inner.source, other.source) => {
                Field { kept: inner.kept | other.kept, ..inner }
            }
            _ => whole,
        },
        _ => whole,
    }
}

/// Each field has unpacked its dword for itself.
fn is_same(body: &Body, a: Value, b: Value) -> bool {
    let is_unpacked = matches!(body[a].op, Op::Target(TargetOp::Unpack(_)));
    a == b || is_unpacked && body[a].op == body[b].op && body.args(a) == body.args(b)
}

impl Field {
    fn shifted(self, by: i32) -> Self {
        let kept = if by < 0 { self.kept >> -by } else { self.kept << by };
        Self { shift: self.shift + by, kept, ..self }
    }
}
