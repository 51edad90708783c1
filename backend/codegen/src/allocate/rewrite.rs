//! Puts the chosen registers into the instructions, and turns copies into moves.

use super::constraints::dword_of_constant;
use crate::mir::liveness::Liveness;
use crate::mir::{BlockData, Dword, Function, Inst, Op, Operand};
use wavec_ir::IdMap;
use wavec_target::{Opcode, Reg, Target};

pub fn run(
    function: &mut Function,
    target: &Target,
    liveness: &Liveness,
    places: &IdMap<Dword, Reg>,
) {
    let is_undefined = |src: Operand| match src {
        Operand::Virtual(src) => src.dwords().all(|dword| !liveness.is_defined(dword)),
        _ => src == Operand::None,
    };
    let (mut moves, mut insertions) = (Vec::new(), Vec::new());
    for BlockData { insts, .. } in function.blocks.iter_mut() {
        let mut kept = 0;
        for index in 0..insts.len() {
            let inst = &mut insts[index];
            if inst.op == Op::Copy && is_undefined(inst.srcs[0]) {
                continue;
            }
            for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                if let Operand::Virtual(register) = *operand {
                    *operand = Operand::physical(places[register.first], register.len);
                }
            }
            let (Op::Copy, Operand::Physical { reg, len }) = (inst.op, inst.defs[0]) else {
                insts[kept] = insts[index];
                kept += 1;
                continue;
            };
            let feeds_address = inst.feeds_address;
            copy(&mut moves, reg, len, inst.srcs[0], inst.defs[1]);
            // The moves take the places of copies that have gone, while there are any.
            for it in moves.drain(..).map(|it| Inst { feeds_address, ..it }) {
                if kept <= index {
                    insts[kept] = it;
                    kept += 1;
                } else {
                    insertions.push((kept, it));
                }
            }
        }
        insts.truncate(kept);
        crate::lists::insert_all(insts, &insertions);
        insertions.clear();
        if target.supports(Opcode::v_mov_b64) {
            widen_moves(insts);
        }
    }
}

/// Fills `code` with the moves of `src` to the `len` registers from `to`, by way of `detour` if any.
fn copy(code: &mut Vec<Inst>, to: Reg, len: u8, src: Operand, detour: Operand) {
    let from = match src {
        Operand::Physical { reg, .. } if reg == to => return,
        Operand::Physical { reg, .. } => Some(reg),
        _ => None,
    };
    let mut offset = 0;
    while offset < len {
        let at = |first: Reg| first.offset(offset.into());
        let source_pairs = match from {
            Some(from) => at(from).0 % 2 == 0 || from.special().is_some_and(|it| it.any_width),
            None => len == 2 || src == Operand::integer(0),
        };
        let pairs = !to.is_vgpr() && len - offset >= 2 && at(to).0 % 2 == 0 && source_pairs;
        let (opcode, width) = match (to.is_vgpr(), pairs) {
            (true, _) => (vector_move(to, from), 1),
            (false, true) => (Opcode::s_mov_b64, 2),
            (false, false) => (Opcode::s_mov_b32, 1),
        };
        let part = match from {
            Some(from) => Operand::Physical { reg: at(from), len: width },
            None if pairs => src,
            None => dword_of_constant(src, len, offset),
        };
        code.push(Inst::machine(opcode, &[Operand::Physical { reg: at(to), len: width }], &[part]));
        offset += width;
    }
    // A copy upwards onto its own source starts from the top.
    if from.is_some_and(|from| from < to && to < from.offset(len.into())) {
        code.reverse();
    }
    if let Operand::Physical { reg, .. } = detour {
        for direct in std::mem::take(code) {
            code.push(Inst::machine(vector_move(reg, from), &[detour], &direct.srcs));
            code.push(Inst::machine(Opcode::v_accvgpr_write_b32, &direct.defs, &[detour]));
        }
    }
}

fn vector_move(to: Reg, from: Option<Reg>) -> Opcode {
    match (to.is_agpr(), from.is_some_and(Reg::is_agpr)) {
        (false, false) => Opcode::v_mov_b32,
        (false, true) => Opcode::v_accvgpr_read_b32,
        (true, false) => Opcode::v_accvgpr_write_b32,
        (true, true) => Opcode::v_accvgpr_mov_b32,
    }
}

/// Joins neighbouring moves of zeros, or of an even pair, to an even pair of VGPRs.
fn widen_moves(code: &mut Vec<Inst>) {
    let pair = |a: Operand, b: Operand| match (a, b) {
        (Operand::Physical { reg: a, .. }, Operand::Physical { reg: b, .. }) => {
            let is_numbered = a.is_vgpr() || a.is_sgpr() && b.is_sgpr();
            (a.0 ^ b.0 == 1 && is_numbered).then(|| Operand::physical(a.min(b), 2))
        }
        _ => (a == b && a == Operand::integer(0)).then_some(a),
    };
    let is_move =
        |it: &Inst| it.op == Op::Machine(Opcode::v_mov_b32) && it.mods == Default::default();
    let is_odd = |it: Operand| matches!(it, Operand::Physical { reg, .. } if reg.0 % 2 == 1);
    code.dedup_by(|second, first| {
        let keeps_halves =
            first.srcs[0].file().is_none() || is_odd(first.srcs[0]) == is_odd(first.defs[0]);
        if is_move(first)
            && is_move(second)
            && keeps_halves
            && let Some(to) = pair(first.defs[0], second.defs[0])
            && let Some(from) = pair(first.srcs[0], second.srcs[0])
        {
            *first = Inst::machine(Opcode::v_mov_b64, &[to], &[from]);
            return true;
        }
        false
    });
}
