//! The alignment that follows from the instructions that make an address.

use wavec_ir::{Body, IdMap, Op, Value};

/// How many low bits of each integer and pointer are known to be zero.
pub struct KnownAlignment(IdMap<Value, u8>);

impl KnownAlignment {
    /// No access gains from more.
    const MAX_LOG2: u8 = 6;

    /// `of_symbol` gives the base-2 logarithm of the alignment of a parameter or a global.
    pub fn new(body: &Body, of_symbol: impl Fn(Op) -> u8) -> Self {
        let start = body.values.iter().map(|inst| match inst.op {
            Op::Const(bits) => (bits.trailing_zeros() as u8).min(Self::MAX_LOG2),
            Op::Param(_) | Op::Global(_) => of_symbol(inst.op).min(Self::MAX_LOG2),
            op if op.is_floating() => 0,
            _ => Self::MAX_LOG2,
        });
        let mut known = Self(start.collect());
        // Optimistic, so that a pointer that a loop advances keeps its alignment. In reverse
        // postorder this settles in a few rounds; a body that does not gets the safe answer.
        const MAX_ROUNDS: usize = 8;
        for _ in 0..MAX_ROUNDS {
            let mut changed = false;
            for &value in body.blocks.iter().flat_map(|block| &block.insts) {
                let zeros = known.derive(body, value).min(Self::MAX_LOG2);
                changed |= std::mem::replace(&mut known.0[value], zeros) != zeros;
            }
            if !changed || body.goes_only_forward() {
                return known;
            }
        }
        known.0.fill(0);
        known
    }

    fn derive(&self, body: &Body, value: Value) -> u8 {
        use wavec_ir::TargetOp::{Pack, Unpack};
        let args = body.args(value);
        let of = |index: usize| self.0[args[index]];
        match body[value].op {
            _ if body[value].ty.is_vector() => 0,
            Op::Alloca { align_log2, .. } => align_log2,
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::PtrAdd => of(0).min(of(1)),
            Op::And => of(0).max(of(1)),
            Op::Mul => of(0) + of(1),
            Op::Shl => of(0) + body.as_constant(args[1]).map_or(0, |amount| (amount & 31) as u8),
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => of(0),
            Op::Bitcast | Op::Target(Pack | Unpack(0)) => of(0),
            Op::Select => of(1).min(of(2)),
            Op::Phi(_) => args.iter().map(|&arg| self.0[arg]).min().unwrap_or(0),
            _ => 0,
        }
    }

    /// The base-2 logarithm of a number that divides `value`.
    pub fn log2(&self, value: Value) -> u8 {
        self.0.get(value.index()).copied().unwrap_or(0)
    }
}
