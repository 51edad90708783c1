//! How much of each value its uses need, found backwards before anything is rebuilt.
//!
//! The builder cannot know that the upper half of a 64-bit sum will go unused, nor which extension
//! a loaded byte will get. A value's demand only rises, so the work list ends.

use wavec_ir::{Body, Cfg, Flags, IdMap, Kind, Op, Value};

#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// How many low bits of each element matter: none of a dead value, and all from [`Self::ALL`].
    pub bits: u8,
    /// Some use reads the value as signed.
    pub signed: bool,
}

impl Demand {
    pub const ALL: u8 = u8::MAX;
}

pub fn demands(body: &Body, cfg: &Cfg) -> IdMap<Value, Demand> {
    let mut demands = IdMap::filled(body.values.len(), Demand::default());
    let mut work = Vec::with_capacity(body.values.len());
    for &block in &cfg.order {
        for &value in
            body.blocks[block].insts.iter().filter(|&&value| body[value].op.has_side_effect())
        {
            demands[value].bits = Demand::ALL;
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        let (bits, signed) = (demands[value].bits, reads_sign(body[value].op));
        for (index, &arg) in body.args(value).iter().enumerate() {
            let bits = argument_bits(body, value, index, bits);
            let demand = &mut demands[arg];
            demand.signed |= signed;
            if bits > demand.bits {
                demand.bits = bits;
                work.push(arg);
            }
        }
    }
    demands
}

fn reads_sign(op: Op) -> bool {
    use Op::*;
    match op {
        SExt | SiToFp | AShr | SDiv | SRem | SMin | SMax | SAddSat | SSubSat | SMulHigh | Abs => {
            true
        }
        ICmp(predicate) => predicate.is_signed(),
        _ => false,
    }
}

/// The low bits of argument `index` on which the low `bits` bits of `value` depend.
fn argument_bits(body: &Body, value: Value, index: usize, bits: u8) -> u8 {
    use Op::*;
    let inst = &body[value];
    let width = inst.ty.element_bits();
    if inst.ty.kind() != Kind::Int || width > 64 {
        return Demand::ALL;
    }
    let bits = u64::from(bits).min(width.into());
    let constant = || body.as_constant(body.arg(value, 1)).filter(|_| index == 0);
    let needed = match inst.op {
        Trunc | ZExt | SExt | Add | Sub | Mul | Or | Xor | Phi(_) | Freeze => Some(bits),
        Select if index > 0 => Some(bits),
        And => Some(constant().map_or(bits, |kept| bits.min((64 - kept.leading_zeros()).into()))),
        // The promise of a flag is about the bits that are shifted out.
        Shl if bits == u64::from(width)
            && inst.flags & (Flags::NUW | Flags::NSW) != Flags::NONE =>
        {
            None
        }
        Shl if index == 0 => Some(bits.saturating_sub(constant().unwrap_or(0))),
        LShr | AShr => constant().map(|by| bits.saturating_add(by)),
        _ => None,
    };
    needed.map_or(Demand::ALL, |needed| needed.clamp(1, Demand::ALL.into()) as u8)
}
