//! Block loads and stores, which move each VGPR of 32 that has its bit set in M0.

use wavec_target::{Inst, Opcode, Operand};

use super::step::registers;
use crate::wave::lanes;

/// The instruction that moves one dword of a block.
pub fn single(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        Opcode::global_load_block => Opcode::global_load_dword,
        Opcode::global_store_block => Opcode::global_store_dword,
        Opcode::scratch_load_block => Opcode::scratch_load_dword,
        Opcode::scratch_store_block => Opcode::scratch_store_dword,
        _ => return None,
    })
}

/// The accesses that `inst` stands for. A register that is left out leaves a gap in memory.
pub fn split(inst: &Inst, opcode: Opcode, mask: u64) -> Result<Vec<Inst>, String> {
    let part = |index: usize| {
        let pick = |block: Operand| {
            block.register().map_or(Operand::None, |reg| Operand::reg(reg.offset(index as u16), 1))
        };
        let mut part = Inst { opcode, ..*inst };
        (part.defs[0], part.srcs[2]) = (pick(inst.defs[0]), pick(inst.srcs[2]));
        part.mods.offset += 4 * index as i32;
        match registers(inst.srcs[0]).any(|reg| Some(reg) == part.defs[0].register()) {
            true => Err("the emulator has no meaning for a block load into its own address".into()),
            false => Ok(part),
        }
    };
    lanes(mask).map(part).collect()
}
