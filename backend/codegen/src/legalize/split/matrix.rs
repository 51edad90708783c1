//! The matrix intrinsics: `mfma`, `smfmac`, `wmma` and `swmmac`.
//!
//! Each is named as its instruction is, in any of the processor's spellings, with dots for
//! underscores. The instruction's properties say which arguments it has and in what order.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::Sign;
use wavec_ir::{Error, Flags, Kind, MatrixOp, Op, TargetOp, Type, Value};
use wavec_target::{CostClass, Inst, MatrixControls, Modifiers, Opcode, Target};

/// The bit of `op_sel` that picks the half of each dword of C and of the result.
const HIGH_HALVES: u8 = 1 << 2;

/// The instruction of the intrinsic `name`, of which no more than types follow `stem`.
pub fn resolve(name: &str, stem: &str, target: &Target) -> Option<Opcode> {
    let own = |name: &str| {
        let name = name.trim_start_matches("llvm.").strip_prefix("amdgcn.")?;
        let (family, _) = name.split_once('.')?;
        matches!(family, "mfma" | "smfmac" | "wmma" | "swmmac")
            .then(|| format!("v_{}_", name.replace(".scale", "").replace(".tied", "")))
    };
    let (name, least) = (own(name)?.replace('.', "_"), own(stem)?.len() - 1);
    let is_matrix = |opcode: &Opcode| opcode.info().cost == CostClass::Matrix;
    let opcodes = Opcode::all().filter(is_matrix).filter(|&opcode| target.supports(opcode));
    let spellings = opcodes.map(|opcode| (target.mnemonic(opcode), opcode));
    let is_named = |&(spelling, _): &(&str, Opcode)| {
        spelling.len() >= least && name.strip_prefix(spelling).is_some_and(|it| it.starts_with('_'))
    };
    spellings.chain(target.mnemonic_aliases()).find(is_named).map(|found| found.1).filter(is_matrix)
}

/// Takes a call's arguments in order.
struct Arguments<'a> {
    splitter: &'a Splitter<'a>,
    rest: std::slice::Iter<'a, Value>,
}

impl Arguments<'_> {
    fn value(&mut self) -> Option<Value> {
        self.rest.next().copied()
    }

    /// A constant of at most `bits` bits.
    fn constant(&mut self, bits: u32) -> Option<u8> {
        let value = self.value()?;
        let constant = self.splitter.old.as_constant(value)?;
        (constant >> bits == 0).then_some(constant as u8)
    }
}

impl Splitter<'_> {
    pub(super) fn matrix(&mut self, value: Value, opcode: Opcode) -> Result {
        let (op, operands) = self.matrix_arguments(value, opcode).ok_or_else(|| {
            self.matrix_error(value, "has the wrong arguments, or a control that is out of range")
        })?;
        let (info, lanes, ty) = (opcode.info(), self.cx.target.wave_size(), self.old[value].ty);
        let [cbsz, abid, blgp] = op.controls;
        let controls = MatrixControls { cbsz, abid, blgp };
        let typed = Inst::new(opcode, &[], &[]).with_mods(Modifiers::NONE.with_matrix(controls));
        let mut registers = Parts::new();
        for (index, &operand) in operands.iter().enumerate() {
            let given = self.old[operand].ty;
            let wanted = match index {
                0 | 1 => typed.source_type(index).dwords(lanes).into(),
                2 => info.defs[0].dwords(lanes).into(),
                _ => 1,
            };
            let dwords = given.bits().div_ceil(32);
            // A source whose type the controls give may be longer than that type needs.
            let is_longer = index < 2 && info.typed_by_controls() && (1..dwords).contains(&wanted);
            if given.kind() == Kind::Aggregate
                || given == Type::I1
                || dwords != wanted && !is_longer
                || index == 2 && given != ty
            {
                let cause = format!("takes other types in a wave of {lanes} lanes");
                return Err(self.matrix_error(value, &cause));
            }
            registers.push(match index > 2 && given.kind() == Kind::Int && !given.is_vector() {
                true => self.as_i32(operand, Sign::Unsigned),
                false => {
                    let dwords = self.dwords(operand);
                    self.builder.tuple(&dwords[..wanted as usize])
                }
            });
        }
        let (op, ty) = (Op::Target(TargetOp::Matrix(op)), self.register_type(ty)?);
        let result = self.builder.append(op, ty, &registers, Flags::NONE);
        self.define_from_register(value, result)
    }

    /// The operation, and its operands: A, B, C, and then an index or two scales.
    fn matrix_arguments(&self, value: Value, opcode: Opcode) -> Option<(MatrixOp, Parts)> {
        let info = opcode.info();
        let mut args = Arguments { splitter: self, rest: self.old.args(value).iter() };
        let mut op = MatrixOp { opcode: opcode as u16, ..MatrixOp::default() };
        let mut operands = Parts::new();
        for factor in 0..2 {
            if info.sign_selects() {
                op.signed |= args.constant(1)? << factor;
            }
            operands.push(args.value()?);
        }
        operands.push(args.value()?);
        if info.sparse() {
            operands.push(args.value()?);
        }
        if info.typed_by_controls() {
            op.controls = [args.constant(3)?, 0, args.constant(3)?];
            for factor in 0..2 {
                op.selects |= args.constant(2)? << (2 * factor);
                operands.push(args.value()?);
            }
            // As in LLVM, two scales that are both the constant zero ask for no scaling.
            match operands[3..].iter().all(|&scale| self.old.as_constant(scale) == Some(0)) {
                true => operands.truncate(3),
                false => op.controls[1] = MatrixControls::SCALED.abid,
            }
        } else if info.mfma() {
            let (cbsz, abid) = (args.constant(3)?, args.constant(4)?);
            op.controls = [cbsz, abid, if info.sparse() { 0 } else { args.constant(3)? }];
        } else if info.sign_selects() {
            op.clamp = args.constant(1)? != 0;
        } else if !info.sparse() && self.old[value].ty.element_bits() == 16 {
            op.selects = args.constant(info.tile_of_halves().into())? * HIGH_HALVES;
        }
        args.value().is_none().then_some((op, operands))
    }

    fn matrix_error(&self, value: Value, cause: &str) -> Error {
        let Op::Call(callee) = self.old[value].op else { return self.unsupported(value) };
        let (name, processor) =
            (&self.cx.module.functions[callee].symbol.name, self.cx.target.name());
        self.error(format!("on {processor}, the intrinsic `{name}` {cause}"))
    }
}
