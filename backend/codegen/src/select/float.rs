//! Float arithmetic and conversions, and intrinsics that are one instruction.

use super::Selector;
use super::builder::Source;
use super::values::Parts;
use crate::abi::Denormals;
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::{Inst, RegFile};
use smallvec::SmallVec;
use wavec_ir::{Flags, Op, Type, Value};
use wavec_target::Opcode::{self, *};
use wavec_target::{Feature, Form, HwField, Modifiers, OperandType, Reg};

fn by_width<T: Copy>(ty: Type, choices: [T; 3]) -> T {
    choices[ty.bits() as usize / 32]
}

impl Selector<'_> {
    /// `FNeg` or `FAbs` for a use that has no modifiers.
    pub(super) fn change_sign(&mut self, value: Value) {
        let (source, neg, abs) = self.strip_sign(value);
        let sign = 1 << ((self.body[value].ty.bits() - 1) % 32);
        let mut parts: Parts = self.all_parts(source);
        let top = parts.last_mut().expect("a float has a dword");
        let (on_scalar, on_vector, bits) = match (neg, abs) {
            (true, true) => (s_or_b32, v_or_b32, sign),
            (false, true) => (s_and_b32, v_and_b32, sign - 1),
            _ => (s_xor_b32, v_xor_b32, if neg { sign } else { 0 }),
        };
        *top = match top.is_vector() {
            true => self.b.valu(on_vector, [Literal(bits), *top]),
            false => self.b.salu(on_scalar, &[*top, Literal(bits)]),
        };
        self.define_parts(value, &parts);
    }

    pub(super) fn float(&mut self, value: Value) {
        let result = self.fused_float(value).unwrap_or_else(|| self.plain_float(value));
        self.define(value, result);
    }

    fn plain_float(&mut self, value: Value) -> Operand {
        let inst = self.body[value];
        let mut srcs: SmallVec<[Source; 3]> =
            self.body.args(value).iter().map(|&arg| self.signed(arg)).collect();
        let opcodes = match inst.op {
            Op::FSub if inst.ty != Type::F64 && !srcs[1].neg => [v_sub_f16, v_sub_f32, v_sub_f32],
            Op::FSub => {
                srcs[1] = srcs[1].negated();
                [v_add_f16, v_add_f32, v_add_f64]
            }
            Op::FAdd => [v_add_f16, v_add_f32, v_add_f64],
            Op::FMul => [v_mul_f16, v_mul_f32, v_mul_f64],
            Op::MinNum => [v_min_f16, v_min_f32, v_min_f64],
            Op::MaxNum => [v_max_f16, v_max_f32, v_max_f64],
            Op::Canonicalize
                if inst.ty == Type::F64 && self.cx.plan.mode.f64_denormals == Denormals::KEPT =>
            {
                srcs.push(srcs[0]);
                [v_max_f64; 3]
            }
            // A product quiets a NaN and flushes a denormal on every processor.
            Op::Canonicalize => {
                let one = by_width(inst.ty, [0x3c00, 1f32.to_bits(), 0]);
                let one = if one == 0 { self.f64_constant(1.0) } else { Literal(one) };
                srcs.insert(0, one.into());
                [v_mul_f16, v_mul_f32, v_mul_f64]
            }
            Op::Floor => [v_floor_f16, v_floor_f32, v_floor_f64],
            Op::Ceil => [v_ceil_f16, v_ceil_f32, v_ceil_f64],
            Op::FTrunc => [v_trunc_f16, v_trunc_f32, v_trunc_f64],
            Op::RoundEven => [v_rndne_f16, v_rndne_f32, v_rndne_f64],
            Op::Ldexp => [v_ldexp_f16, v_ldexp_f32, v_ldexp_f64],
            op => unreachable!("{op:?} is no plain float operation"),
        };
        self.b.valu_all(by_width(inst.ty, opcodes), Operand::None, &srcs)[0]
    }

    fn f64_constant(&mut self, constant: f64) -> Operand {
        let bits = constant.to_bits();
        self.b.pair([Literal(bits as u32), Literal((bits >> 32) as u32)]).expect("a constant pair")
    }

    /// Whether `v_mad_f32` gives just what a product and a sum give: it rounds twice, and flushes.
    fn has_exact_mad(&self, ty: Type) -> bool {
        ty == Type::F32
            && self.cx.plan.mode.f32_denormals == Denormals::FLUSHED
            && self.cx.target.supports(v_mad_f32)
    }

    /// Whether a fused multiply-add is the quickest way to a product and a sum.
    fn prefers_fusing(&self, ty: Type) -> bool {
        let target = self.cx.target;
        let beats_mad = !self.has_exact_mad(ty) || target.supports(v_fmac_f32);
        ty != Type::F32
            || target.has(Feature::FastFmaF32) && target.supports(v_fma_f32) && beats_mad
    }

    fn fused_float(&mut self, value: Value) -> Option<Operand> {
        let inst = self.body[value];
        match inst.op {
            Op::Fma | Op::FMulAdd => {
                let unfused = inst.op == Op::FMulAdd && !self.prefers_fusing(inst.ty);
                if unfused && !self.has_exact_mad(inst.ty) {
                    let [a, b, c] = self.args(value).map(|arg| self.signed(arg));
                    let product = self.b.valu(v_mul_f32, [a, b]);
                    return Some(self.b.valu(v_add_f32, [c, product.into()]));
                }
                Some(self.multiply_add(value, self.args(value), [false; 2], unfused))
            }
            Op::FAdd | Op::FSub => {
                let [a, b] = self.args(value);
                let subtracts = inst.op == Op::FSub;
                for (term, addend, signs) in
                    [(a, b, [false, subtracts]), (b, a, [subtracts, false])]
                {
                    let (product, neg, abs) = self.strip_sign(term);
                    if self.body[product].op != Op::FMul
                        || abs
                        || !(self.absorbs(term) && self.absorbs(product))
                    {
                        continue;
                    }
                    let fuses = (inst.flags & self.body[product].flags).has(Flags::CONTRACT)
                        && self.prefers_fusing(inst.ty);
                    if fuses || self.has_exact_mad(inst.ty) {
                        let [x, y] = self.args(product);
                        let signs = [signs[0] ^ neg, signs[1]];
                        return Some(self.multiply_add(value, [x, y, addend], signs, !fuses));
                    }
                }
                None
            }
            Op::MinNum | Op::MaxNum if inst.ty == Type::F32 => {
                let [a, b] = self.args(value);
                let found =
                    |(inner, other)| Some((self.absorbed(inner, inst.op, value)?, inner, other));
                let ([x, y], inner, other) = [(a, b), (b, a)].into_iter().find_map(found)?;
                let srcs = [x, y, other].map(|src| self.signed(src));
                if self.slots[inner].fused || !self.b.fits_one(&srcs.map(|src| src.operand)) {
                    return None;
                }
                self.slots[value].fused = true;
                Some(self.b.valu(if inst.op == Op::MinNum { v_min3_f32 } else { v_max3_f32 }, srcs))
            }
            _ => None,
        }
    }

    /// `a * b + c`; `signs` negate the product and the addend.
    fn multiply_add(
        &mut self,
        value: Value,
        args: [Value; 3],
        signs: [bool; 2],
        unfused: bool,
    ) -> Operand {
        let ty = self.body[value].ty;
        let mix = if unfused { v_mad_mix_f32 } else { v_fma_mix_f32 };
        let mixes = ty == Type::F32 && self.cx.target.supports(mix);
        let mut halves = 0;
        let mut srcs: [Source; 3] = std::array::from_fn(|index| {
            let (arg, neg, abs) = self.strip_sign(args[index]);
            if !(mixes && self.body[arg].op == Op::FpExt) {
                return Source { operand: self.operand(arg), neg, abs };
            }
            halves |= 1 << index;
            let inner = self.signed(self.body.arg(arg, 0));
            Source { neg: neg ^ (inner.neg && !abs), abs: abs || inner.abs, ..inner }
        });
        srcs[0].neg ^= signs[0];
        srcs[2].neg ^= signs[1];
        if halves == 0 {
            if unfused && let Some(result) = self.with_constant_term(args, srcs) {
                return result;
            }
            let opcode =
                if unfused { v_mad_f32 } else { by_width(ty, [v_fma_f16, v_fma_f32, v_fma_f64]) };
            // If one source must move to a VGPR, the addend can then take the result, in a short form.
            let has_short_form = ty == Type::F32
                && self.cx.target.supports(if unfused { v_mac_f32 } else { v_fmac_f32 });
            let is_plain = srcs.iter().all(|src| !src.neg && !src.abs);
            let operands = srcs.map(|src| src.operand);
            if has_short_form
                && is_plain
                && operands[..2].iter().any(|it| it.is_vector())
                && operands[2].file() == Some(RegFile::Scalar)
                && !self.b.fits_one(&operands)
            {
                srcs[2].operand = self.b.in_register(operands[2], RegFile::Vector);
            }

            return self.b.valu(opcode, srcs);
        }
        // A constant's width would be in doubt.
        for src in srcs.iter_mut().filter(|src| src.operand.file().is_none()) {
            src.operand = self.b.in_register(src.operand, RegFile::Scalar);
        }
        let result = self.b.valu(mix, srcs);
        self.b.last().mods.op_sel_hi = halves;
        result
    }

    /// `v_mad_f32` in a short form that holds its constant, where the long one would need that in a register.
    fn with_constant_term(&mut self, args: [Value; 3], mut srcs: [Source; 3]) -> Option<Operand> {
        let target = self.cx.target;
        if target.has(Feature::Vop3Literal) || srcs.iter().any(|src| src.abs) {
            return None;
        }
        if let Literal(bits) = &mut srcs[1].operand {
            *bits ^= u32::from(std::mem::take(&mut srcs[0].neg)) << 31;
        }
        if let Literal(bits) = &mut srcs[2].operand {
            *bits ^= u32::from(std::mem::take(&mut srcs[2].neg)) << 31;
        }
        let (opcode, operands) = match srcs
            .map(|src| self.b.encodable(src.operand, OperandType::F32))
        {
            [a, b @ Operand::Inline(_), c @ Literal(_)] if a.is_vector() => {
                (v_madak_f32, [b, a, c])
            }
            [a, b, c @ Literal(_)] if a.is_vector() && b.is_vector() => (v_madak_f32, [a, b, c]),
            // With the factor in a register, each use may take half the bytes.
            [a, b @ Literal(_), c]
                if a.is_vector() && c.is_vector() && self.slots[args[1]].uses <= 2 =>
            {
                (v_madmk_f32, [a, b, c])
            }
            _ => return None,
        };
        (target.supports(opcode) && !srcs.iter().any(|src| src.neg)).then(|| {
            let result = self.b.new_register(RegFile::Vector, 1);
            self.b.push(Inst::machine(opcode, &[result], &operands));
            result
        })
    }

    /// Correctly rounded division: Newton's method on operands that are scaled into a safe range.
    pub(super) fn divide(&mut self, value: Value) {
        let double = self.body[value].ty == Type::F64;
        let pick = |single, wide| if double { wide } else { single };
        let (scale, fma) = (pick(v_div_scale_f32, v_div_scale_f64), pick(v_fma_f32, v_fma_f64));
        // The scaling instruction wants its first source to be one of the other two.
        let [n, d] =
            self.args(value).map(|arg| Source::from(self.in_registers(arg, RegFile::Vector)));
        let one = if double { self.f64_constant(1.0) } else { Literal(1f32.to_bits()) };

        let divisor = Source::from(self.b.valu(scale, [d, d, n])).negated();
        let [dividend, mut scaled] = self.b.valu_all(scale, Operand::None, &[n, d, n]);
        if double && self.cx.target.has(Feature::DivScaleConditionBug) {
            // The quotient is scaled if just one of the two exponents has changed.
            let kept = [[n.operand, dividend], [d.operand, divisor.operand]]
                .map(|pair| self.b.valu(v_cmp_eq_u32, pair.map(|float| float.slice(1, 1))));
            scaled = self.b.salu(self.b.masks.xor, &kept);
        }
        let mut inverse = self.b.valu(pick(v_rcp_f32, v_rcp_f64), [divisor.operand]);
        let needs_denormals = !double && self.cx.plan.mode.f32_denormals != Denormals::KEPT;
        if needs_denormals {
            self.set_f32_denormals(true);
        }
        for _ in 0..1 + u8::from(double) {
            let error = self.b.valu(fma, [divisor, inverse.into(), one.into()]);
            inverse = self.b.valu(fma, [error, inverse, inverse]);
        }
        let mut quotient = self.b.valu(pick(v_mul_f32, v_mul_f64), [dividend, inverse]);
        let mut rest = self.b.valu(fma, [divisor, quotient.into(), dividend.into()]);
        if !double {
            quotient = self.b.valu(fma, [rest, inverse, quotient]);
            rest = self.b.valu(fma, [divisor, quotient.into(), dividend.into()]);
        }
        if needs_denormals {
            self.set_f32_denormals(false);
        }
        let vcc = Operand::Physical { reg: Reg::VCC, len: self.b.masks.dwords };
        self.b.push(Inst::copy(vcc, scaled));
        let unscaled =
            self.b.valu(pick(v_div_fmas_f32, v_div_fmas_f64), [rest, inverse, quotient, vcc]);
        let result = self.b.valu(pick(v_div_fixup_f32, v_div_fixup_f64), [unscaled.into(), d, n]);
        self.define(value, result);
    }

    /// Keeps 32-bit denormals from here on, or goes back to the function's own mode.
    fn set_f32_denormals(&mut self, keep: bool) {
        let mode = self.cx.plan.mode;
        let bits = if keep { Denormals::KEPT } else { mode.f32_denormals }.bits();
        if self.cx.target.supports(s_denorm_mode) {
            self.b.immediate(s_denorm_mode, (mode.f64_denormals.bits() << 2 | bits) as i32);
        } else {
            let field = self.cx.target.hw_field(HwField::ModeDenorm32).expect("a mode register");
            self.b.push(Inst::machine(s_setreg_imm32_b32, &[], &[Literal(bits)]));
            self.b.last().mods.offset = field.pack().into();
        }
    }

    pub(super) fn convert(&mut self, value: Value) {
        let (inst, arg) = (self.body[value], self.body.arg(value, 0));
        let double = inst.ty == Type::F64 || self.body[arg].ty == Type::F64;
        let opcodes = match inst.op {
            Op::FpExt => [v_cvt_f32_f16, v_cvt_f64_f32],
            Op::FpTrunc => [v_cvt_f16_f32, v_cvt_f32_f64],
            Op::FpToSi => [v_cvt_i32_f32, v_cvt_i32_f64],
            Op::FpToUi => [v_cvt_u32_f32, v_cvt_u32_f64],
            Op::SiToFp => [v_cvt_f32_i32, v_cvt_f64_i32],
            _ => [v_cvt_f32_u32, v_cvt_f64_u32],
        };
        let src = self.signed(arg);
        let mut result = self.b.valu(opcodes[usize::from(double)], [src]);
        if self.class(value) == Class::Scalar {
            result = self.b.in_register(result, RegFile::Scalar);
        }
        self.define(value, result);
    }

    pub(super) fn instruction(&mut self, value: Value, number: u16) {
        let opcode = Opcode::ALL[usize::from(number)];
        let (info, args) = (opcode.info(), self.body.args(value));
        let source = |(index, &arg): (usize, &Value)| match self.body[arg].ty {
            Type::I1 if matches!(opcode, v_div_fmas_f32 | v_div_fmas_f64) => {
                let (vcc, mask) =
                    (Operand::Physical { reg: Reg::VCC, len: self.b.masks.dwords }, self.mask(arg));
                self.b.push(Inst::copy(vcc, mask));
                vcc.into()
            }
            Type::I1 => self.mask(arg).into(),
            _ if matches!(
                opcode,
                v_div_scale_f32 | v_div_scale_f64 | v_div_fmas_f32 | v_div_fmas_f64
            ) =>
            {
                self.in_registers(arg, RegFile::Vector).into()
            }
            _ if info.takes_abs(index) && !info.dot() => self.signed(arg),
            _ => self.operand(arg).into(),
        };
        let srcs: SmallVec<[Source; 4]> = args.iter().enumerate().map(source).collect();
        let [first, second] = self.b.valu_all(opcode, Operand::None, &srcs);
        // Of an instruction that gives a number and a condition, the type says which is wanted.
        let result =
            if self.body[value].ty == Type::I1 && info.def_count() == 2 { second } else { first };
        if info.srcs[0].is_packed() && self.cx.target.native_form(opcode) == Some(Form::Vop3p) {
            self.b.last().mods.op_sel_hi = Modifiers::packed(srcs.len() as _).op_sel_hi;
        }
        self.define_mask(value, result, super::mask::Lanes::Active);
    }
}
