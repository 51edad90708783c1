//! Atomic operations that no one instruction performs.
//!
//! Private memory belongs to one lane, so a load and a store will do. Anything else becomes a loop
//! around a compare-and-swap of the dword or qword that holds the value.

use crate::edit::Builder;
use wavec_ir::{
    Access, AtomicOp, Body, Error, Flags, FloatPredicate, IntPredicate, Kind, Op, Scope, Space,
    Type, Value,
};
use wavec_target::{Feature, Opcode, Target};

fn space_of(body: &Body, atomic: Value) -> Space {
    body[body.arg(atomic, 0)].ty.space().expect("an address is a pointer")
}

/// Whether selection can give `atomic` one instruction.
pub fn is_native(body: &Body, atomic: Value, target: &Target) -> bool {
    use AtomicOp::*;
    let (inst, space) = (body[atomic], space_of(body, atomic));
    let (Op::Atomic(_, access) | Op::CmpXchg(access)) = inst.op else { return false };
    let fits = matches!(inst.ty.bits(), 32 | 64) && access.align() * 8 >= inst.ty.bits().into();
    let adds_pair = matches!(inst.op, Op::Atomic(FAdd, _)) && inst.ty.bits() == 32;
    if space == Space::PRIVATE || !fits || inst.ty.is_vector() && !adds_pair {
        return false;
    }
    // Across the bus to the host, only swaps and integer additions are atomic.
    let is_on_chip = matches!(space, Space::LOCAL | Space::REGION);
    let stays_in_reach = target.has(Feature::AgentAtomicsReachAllMemory)
        && (access.scope != Scope::System || inst.flags.has(Flags::NO_REMOTE));
    let is_coarse = is_on_chip || stays_in_reach || inst.flags.has(Flags::NO_FINE_GRAINED);
    let may_flush = inst.ty == Type::F32 && !target.has(Feature::FloatAddsKeepDenormals);
    match inst.op {
        Op::Atomic(Xchg, _) | Op::CmpXchg(_) => inst.ty.kind() != Kind::Float,
        Op::Atomic(Add, _) => true,
        Op::Atomic(Sub | And | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap, _) => {
            is_coarse || inst.flags.has(Flags::NO_REMOTE)
        }
        Op::Atomic(FAdd, _)
            if !is_on_chip && may_flush && !inst.flags.has(Flags::IGNORE_DENORMAL_MODE) =>
        {
            false
        }
        Op::Atomic(FAdd, _) if !is_on_chip && target.has(Feature::FloatAddsReturnNothing) => false,
        Op::Atomic(op, _) => {
            is_coarse && float_opcode(op, space, inst.ty).is_some_and(|code| target.supports(code))
        }
        _ => false,
    }
}

fn float_opcode(op: AtomicOp, space: Space, ty: Type) -> Option<Opcode> {
    use AtomicOp::{FAdd, FMax, FMin};
    Some(match (op, space, ty) {
        (FAdd, _, _) if ty.lanes() == 2 => match (space, ty.element() == Type::F16) {
            (Space::LOCAL, true) => Opcode::ds_pk_add_rtn_f16,
            (Space::LOCAL, false) => Opcode::ds_pk_add_rtn_bf16,
            (Space::GLOBAL, true) => Opcode::global_atomic_pk_add_f16,
            (Space::GLOBAL, false) => Opcode::global_atomic_pk_add_bf16,
            (Space::FLAT, true) => Opcode::flat_atomic_pk_add_f16,
            (Space::FLAT, false) => Opcode::flat_atomic_pk_add_bf16,
            _ => return None,
        },
        (FAdd, Space::LOCAL, Type::F32) => Opcode::ds_add_rtn_f32,
        (FMin, Space::LOCAL, Type::F32) => Opcode::ds_min_rtn_f32,
        (FMax, Space::LOCAL, Type::F32) => Opcode::ds_max_rtn_f32,
        (FAdd, Space::LOCAL, Type::F64) => Opcode::ds_add_rtn_f64,
        (FMin, Space::LOCAL, Type::F64) => Opcode::ds_min_rtn_f64,
        (FMax, Space::LOCAL, Type::F64) => Opcode::ds_max_rtn_f64,
        (FAdd, Space::GLOBAL, Type::F32) => Opcode::global_atomic_add_f32,
        (FMin, Space::GLOBAL, Type::F32) => Opcode::global_atomic_fmin,
        (FMax, Space::GLOBAL, Type::F32) => Opcode::global_atomic_fmax,
        (FAdd, Space::GLOBAL, Type::F64) => Opcode::global_atomic_add_f64,
        (FMin, Space::GLOBAL, Type::F64) => Opcode::global_atomic_fmin_x2,
        (FMax, Space::GLOBAL, Type::F64) => Opcode::global_atomic_fmax_x2,
        _ => return None,
    })
}

/// Gives the value that replaces `atomic`.
pub fn expand(builder: &mut Builder, atomic: Value) -> Result<Value, Error> {
    let inst = builder.body[atomic];
    let (Op::Atomic(_, access) | Op::CmpXchg(access)) = inst.op else {
        unreachable!("only these change memory atomically")
    };
    let (pointer, bits) = (builder.body.arg(atomic, 0), inst.ty.bits());
    let plain = Access { align_log2: access.align_log2, ..Access::default() };
    if space_of(builder.body, atomic) == Space::PRIVATE {
        let plain = Access { volatile: access.volatile, ..plain };
        let old = builder.load(inst.ty, pointer, plain);
        let new = updated(builder, atomic, old);
        builder.store(pointer, new, plain);
        return Ok(old);
    }
    if !matches!(bits, 8 | 16 | 32 | 64) {
        return Err(Error::at(inst.line, format!("no atomic operation is {bits} bits wide")));
    }
    if access.align() * 8 < bits.into() {
        return Err(Error::at(inst.line, "an atomic operation must be aligned to its size"));
    }
    let field = Field::new(builder, pointer, inst.ty, access);
    if bits >= 32 && matches!(inst.op, Op::Atomic(AtomicOp::Xchg, _) | Op::CmpXchg(_)) {
        let mut args = builder.body.args(atomic).to_vec();
        args[1..].iter_mut().for_each(|arg| *arg = builder.reinterpret(*arg, field.word));
        let old = builder.flagged(inst.op, field.word, &args, inst.flags);
        return Ok(builder.reinterpret(old, inst.ty));
    }

    let word_align = field.word.bits().ilog2() as u8 - 3;
    let guess = builder.load(field.word, field.address, Access { align_log2: word_align, ..plain });
    let before = builder.enter_new_block();
    let expected = builder.phi(field.word);
    let old = field.read(builder, expected);
    let new = updated(builder, atomic, old);
    let new = field.write(builder, expected, new);
    let swap = Op::CmpXchg(Access { align_log2: word_align, ..access });
    let found = builder.flagged(swap, field.word, &[field.address, expected, new], inst.flags);
    builder.body.set_incoming(expected, &[(before, guess), (builder.block, found)]);
    let failed = builder.compare(IntPredicate::Ne, found, expected);
    builder.repeat_while(failed);
    Ok(field.read(builder, found))
}

/// Where a value lies in the word that is swapped.
struct Field {
    ty: Type,
    word: Type,
    address: Value,
    /// The value's first bit, if it is narrower than the word.
    shift: Option<Value>,
}

impl Field {
    fn new(builder: &mut Builder, pointer: Value, ty: Type, access: Access) -> Self {
        let word = Type::int(ty.bits().max(32));
        if ty.bits() >= 32 || access.align() >= 4 {
            let shift = (ty.bits() < 32).then(|| builder.constant(word, 0));
            return Self { ty, word, address: pointer, shift };
        }
        let index = builder.index_type(pointer);
        let address = builder.emit(Op::PtrToInt, index, &[pointer]);
        let byte = builder.with_constant(Op::And, address, 3);
        let zero = builder.constant(index, 0);
        let back = builder.binary(Op::Sub, zero, byte);
        let byte = builder.resize(byte, word);
        let shift = Some(builder.with_constant(Op::Shl, byte, 3));
        Self { ty, word, address: builder.advance(pointer, back), shift }
    }

    fn read(&self, builder: &mut Builder, word: Value) -> Value {
        let low = self.shift.map_or(word, |shift| builder.binary(Op::LShr, word, shift));
        let bits = builder.resize(low, Type::int(self.ty.bits()));
        builder.reinterpret(bits, self.ty)
    }

    fn write(&self, builder: &mut Builder, word: Value, value: Value) -> Value {
        let bits = builder.reinterpret(value, Type::int(self.ty.bits()));
        let Some(shift) = self.shift else { return bits };
        let ones = builder.constant(self.word, (1 << self.ty.bits()) - 1);
        let mask = builder.binary(Op::Shl, ones, shift);
        let others = builder.not(mask);
        let kept = builder.binary(Op::And, word, others);
        let bits = builder.resize(bits, self.word);
        let placed = builder.binary(Op::Shl, bits, shift);
        builder.binary(Op::Or, kept, placed)
    }
}

/// What `atomic` leaves in memory that held `old`.
fn updated(builder: &mut Builder, atomic: Value, old: Value) -> Value {
    use IntPredicate::{Eq, Uge, Ugt};
    let operand = builder.body.arg(atomic, 1);
    let Op::Atomic(op, _) = builder.body[atomic].op else {
        let matches = builder.compare(Eq, old, operand);
        return builder.select(matches, builder.body.arg(atomic, 2), old);
    };
    let plain = match op {
        AtomicOp::Add => Op::Add,
        AtomicOp::Sub => Op::Sub,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        AtomicOp::Max => Op::SMax,
        AtomicOp::Min => Op::SMin,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::USubSat => Op::USubSat,
        AtomicOp::FAdd => Op::FAdd,
        AtomicOp::FSub => Op::FSub,
        AtomicOp::FMax => Op::MaxNum,
        AtomicOp::FMin => Op::MinNum,
        AtomicOp::FAddHalves | AtomicOp::FAddBfloats => unreachable!("these are made later"),
        AtomicOp::Xchg => return operand,
        AtomicOp::FMaximum => return extremum(builder, Op::MaxNum, old, operand),
        AtomicOp::FMinimum => return extremum(builder, Op::MinNum, old, operand),
        AtomicOp::Nand => {
            let both = builder.binary(Op::And, old, operand);
            return builder.not(both);
        }
        AtomicOp::UIncWrap => {
            let wraps = builder.compare(Uge, old, operand);
            let zero = builder.constant(builder.ty(old), 0);
            let next = builder.with_constant(Op::Add, old, 1);
            return builder.select(wraps, zero, next);
        }
        AtomicOp::UDecWrap => {
            let (is_zero, is_above) =
                (builder.compare_with(Eq, old, 0), builder.compare(Ugt, old, operand));
            let wraps = builder.binary(Op::Or, is_zero, is_above);
            let next = builder.with_constant(Op::Sub, old, 1);
            return builder.select(wraps, operand, next);
        }
        AtomicOp::USubCond => {
            let (fits, less) =
                (builder.compare(Uge, old, operand), builder.binary(Op::Sub, old, operand));
            return builder.select(fits, less, old);
        }
    };
    builder.binary(plain, old, operand)
}

/// As `op`, but a NaN wins. The hardware's minimum and maximum already order the two zeros.
fn extremum(builder: &mut Builder, op: Op, a: Value, b: Value) -> Value {
    let truth = builder.ty(a).with_element(Type::I1);
    let has_nan = builder.emit(Op::FCmp(FloatPredicate::UNO), truth, &[a, b]);
    let (nan, number) = (builder.binary(Op::FAdd, a, b), builder.binary(op, a, b));
    builder.select(has_nan, nan, number)
}
