//! Puts the chosen registers into the instructions, and turns copies into moves.

use super::constraints::dword_of_constant;
use crate::mir::liveness::Liveness;
use crate::mir::{Dword, Function, Inst, Op, Operand};
use wavec_ir::IdMap;
use wavec_target::{Opcode, Reg};

pub fn run(function: &mut Function, liveness: &Liveness, places: &IdMap<Dword, Reg>) {
    let mut code = Vec::new();
    for block in function.blocks.iter_mut() {
        code.reserve(block.insts.len());
        for inst in &block.insts {
            let is_undefined = |src: Operand| match src {
                Operand::Virtual(src) => src.dwords().all(|dword| !liveness.is_defined(dword)),
                _ => src == Operand::None,
            };
            if inst.op == Op::Copy && is_undefined(inst.srcs[0]) {
                continue;
            }
            let mut inst = *inst;
            for operand in inst.defs.iter_mut().chain(&mut inst.srcs) {
                if let Operand::Virtual(register) = *operand {
                    *operand = Operand::physical(places[register.first], register.len);
                }
            }
            match (inst.op, inst.defs[0]) {
                (Op::Copy, Operand::Physical { reg, len }) => {
                    copy(&mut code, reg, len, inst.srcs[0])
                }
                _ => code.push(inst),
            }
        }
        block.insts.clear();
        block.insts.append(&mut code);
    }
}

/// Emits the moves that copy `src` to the `len` registers from `to`.
fn copy(code: &mut Vec<Inst>, to: Reg, len: u8, src: Operand) {
    let from = match src {
        Operand::Physical { reg, .. } if reg == to => return,
        Operand::Physical { reg, .. } => Some(reg),
        _ => None,
    };
    let start = code.len();
    let mut offset = 0;
    while offset < len {
        let at = |first: Reg| first.offset(offset.into());
        let source_pairs = match from {
            Some(from) => at(from).0 % 2 == 0 || from.special().is_some_and(|it| it.any_width),
            None => len == 2 || src == Operand::integer(0),
        };
        let pairs = !to.is_vgpr() && len - offset >= 2 && at(to).0 % 2 == 0 && source_pairs;
        let (opcode, width) = match (to.is_vgpr(), pairs) {
            (true, _) => (Opcode::v_mov_b32, 1),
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
        code[start..].reverse();
    }
}
