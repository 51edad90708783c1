//! The start of a kernel whose arguments are preloaded.
//!
//! Firmware that preloads them skips this code. Older firmware runs it, so it loads the same SGPRs.

use super::Code;
use wavec_target::abi::Registers;
use wavec_target::{Counter, Inst, Modifiers, Opcode, Operand, Reg, Target, Waitcnt};

const DWORD_BYTES: u32 = 4;
const LOADS: [Opcode; 4] =
    [Opcode::s_load_dword, Opcode::s_load_dwordx2, Opcode::s_load_dwordx4, Opcode::s_load_dwordx8];

/// `kernargs` is the pair that points to the arguments. `None` if the processor cannot encode it.
pub fn prepend(
    code: &mut Code,
    kernargs: Reg,
    preloaded: Registers,
    target: &Target,
) -> Option<()> {
    let mut insts = Vec::new();
    let mut done = 0;
    while done < preloaded.count {
        let to = preloaded.first.offset(done);
        let fits = |&log2: &usize| {
            1 << log2 <= preloaded.count - done
                && to.0.is_multiple_of(target.sgpr_alignment(1 << log2))
        };
        let log2 = (0..LOADS.len()).rfind(fits)?;
        let load =
            Inst::new(LOADS[log2], &[Operand::reg(to, 1 << log2)], &[Operand::reg(kernargs, 2)]);
        insts.push(load.with_mods(Modifiers::offset(i32::from(done) * DWORD_BYTES as i32)));
        done += 1 << log2;
    }
    insts.extend(
        target.wait_instructions(Waitcnt::NONE.with(Counter::Lgkm, 0).with(Counter::Km, 0)),
    );

    let (mut bytes, mut listing) = (Vec::new(), String::new());
    let mut add = |inst: &Inst, bytes: &mut Vec<u8>| {
        let inst = target.shortest_form(inst)?;
        listing.push('\t');
        wavec_asm::print(target, &inst, &mut listing);
        listing.push('\n');
        target.encode(&inst, bytes).ok()
    };
    insts.iter().try_for_each(|inst| add(inst, &mut bytes))?;
    let size = target.limits().preload_entry_offset;
    let padding = size.checked_sub(bytes.len() as u32 + DWORD_BYTES)? / DWORD_BYTES;
    add(&Inst::immediate(Opcode::s_branch, padding as i32), &mut bytes)?;
    for _ in 0..padding {
        target.encode(&Inst::immediate(Opcode::s_nop, 0), &mut bytes).ok()?;
    }

    code.bytes.splice(..0, bytes);
    code.relocations.iter_mut().for_each(|relocation| relocation.offset += size);
    code.locations.iter_mut().for_each(|location| location.0 += size);
    if !code.listing.is_empty() {
        code.listing.insert_str(0, &format!("{listing}\t.p2align\t{}\n", size.ilog2()));
    }
    Some(())
}
