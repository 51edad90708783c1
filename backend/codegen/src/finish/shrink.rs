//! Finds a shorter instruction with the same effect, now that registers are known.

use wavec_target::{Inst, Modifiers, Opcode, Operand, Target};

/// The shortest encoding of `inst` or of an equivalent, of which one must be legal.
#[inline]
pub fn shrink(inst: &Inst, target: &Target, is_scc_read: impl Fn() -> bool) -> Option<Inst> {
    use Opcode::*;
    let mut best = Best { inst: target.shortest_legal_form(inst), target };
    if inst.mods != Modifiers::NONE {
        return best.inst;
    }
    let has_literal = || inst.srcs.iter().any(|src| matches!(src, Operand::Literal(_)));
    match inst.opcode {
        v_fma_f32 => best.multiply_add(inst, [v_fmac_f32, v_fmaak_f32, v_fmamk_f32]),
        v_fma_f16 => best.multiply_add(inst, [v_fmac_f16, v_fmaak_f16, v_fmamk_f16]),
        v_mad_f32 => best.multiply_add(inst, [v_mac_f32, v_madak_f32, v_madmk_f32]),
        v_mad_f16 => best.multiply_add(inst, [v_mac_f16, v_madak_f16, v_madmk_f16]),
        _ if !has_literal() => {}
        s_mov_b32 | v_mov_b32 => best.constant(inst),
        s_add_i32 => best.accumulate(inst, s_addk_i32),
        // The short form sets SCC on signed overflow, not on a carry.
        s_add_u32 if !is_scc_read() => best.accumulate(inst, s_addk_i32),
        s_mul_i32 => best.accumulate(inst, s_mulk_i32),
        _ if inst.defs[0].is_none() => best.compare(inst),
        _ => {}
    }
    best.inst
}

struct Best<'a> {
    inst: Option<Inst>,
    target: &'a Target,
}

impl Best<'_> {
    fn consider(&mut self, candidate: Inst) {
        let target = self.target;
        if target.supports(candidate.opcode)
            && let Some(short) = target.shortest_form(&candidate)
            && self.inst.is_none_or(|best| target.size(&short) < target.size(&best))
        {
            self.inst = Some(short);
        }
    }

    fn multiply_add(&mut self, inst: &Inst, [in_place, add_constant, by_constant]: [Opcode; 3]) {
        let [a, b, c, _] = inst.srcs;
        let (opcode, srcs) = match (a, b, c) {
            _ if c == inst.defs[0] => (in_place, [a, b, c]),
            (_, _, Operand::Literal(_)) => (add_constant, [a, b, c]),
            (_, Operand::Literal(_), _) => (by_constant, [a, b, c]),
            (Operand::Literal(_), _, _) => (by_constant, [b, a, c]),
            _ => return,
        };
        let target = self.target;
        if target.zeroes_high_half(opcode) == target.zeroes_high_half(inst.opcode)
            || !inst.opcode.info().defs[0].is_16_bit()
        {
            self.consider(Inst::new(opcode, &inst.defs, &srcs));
        }
    }

    fn constant(&mut self, inst: &Inst) {
        let Operand::Literal(bits) = inst.srcs[0] else { return };
        let is_scalar = inst.opcode == Opcode::s_mov_b32;
        let inline = |bits: u32| Operand::inline_integer((bits as i32).into());
        let mut make = |opcode, srcs: &[Operand], offset| {
            self.consider(Inst::new(opcode, &inst.defs, srcs).with_mods(Modifiers::offset(offset)));
        };
        if let Some(reversed) = inline(bits.reverse_bits()) {
            make(if is_scalar { Opcode::s_brev_b32 } else { Opcode::v_bfrev_b32 }, &[reversed], 0);
        } else if !is_scalar {
            if let Some(inverted) = inline(!bits) {
                make(Opcode::v_not_b32, &[inverted], 0);
            }
        } else if let Ok(short) = i16::try_from(bits as i32) {
            make(Opcode::s_movk_i32, &[], short.into());
        } else if bits.leading_zeros() + bits.count_ones() + bits.trailing_zeros() == u32::BITS
            && let (Some(width), Some(shift)) =
                (inline(bits.count_ones()), inline(bits.trailing_zeros()))
        {
            make(Opcode::s_bfm_b32, &[width, shift], 0);
        }
    }

    fn accumulate(&mut self, inst: &Inst, opcode: Opcode) {
        if let [other, Operand::Literal(bits), ..] | [Operand::Literal(bits), other, ..] = inst.srcs
            && other == inst.defs[0]
            && let Ok(short) = i16::try_from(bits as i32)
        {
            self.consider(
                Inst::new(opcode, &inst.defs, &[other]).with_mods(Modifiers::offset(short.into())),
            );
        }
    }

    fn compare(&mut self, inst: &Inst) {
        use Opcode::*;
        let is_reversed = matches!(inst.srcs[0], Operand::Literal(_));
        let Some(inst) = (if is_reversed { inst.commuted() } else { Some(*inst) }) else { return };
        let [register @ Operand::Reg { .. }, Operand::Literal(bits), ..] = inst.srcs else {
            return;
        };
        let (signed, unsigned) = match inst.opcode {
            s_cmp_eq_i32 | s_cmp_eq_u32 => (Some(s_cmpk_eq_i32), Some(s_cmpk_eq_u32)),
            s_cmp_lg_i32 | s_cmp_lg_u32 => (Some(s_cmpk_lg_i32), Some(s_cmpk_lg_u32)),
            s_cmp_gt_i32 => (Some(s_cmpk_gt_i32), None),
            s_cmp_ge_i32 => (Some(s_cmpk_ge_i32), None),
            s_cmp_lt_i32 => (Some(s_cmpk_lt_i32), None),
            s_cmp_le_i32 => (Some(s_cmpk_le_i32), None),
            s_cmp_gt_u32 => (None, Some(s_cmpk_gt_u32)),
            s_cmp_ge_u32 => (None, Some(s_cmpk_ge_u32)),
            s_cmp_lt_u32 => (None, Some(s_cmpk_lt_u32)),
            s_cmp_le_u32 => (None, Some(s_cmpk_le_u32)),
            _ => return,
        };
        let signed = signed.filter(|_| i16::try_from(bits as i32).is_ok());
        if let Some(opcode) = signed.or(unsigned.filter(|_| u16::try_from(bits).is_ok())) {
            self.consider(
                Inst::new(opcode, &[], &[register]).with_mods(Modifiers::offset(bits as i32)),
            );
        }
    }
}
