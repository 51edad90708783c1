//! How vector ALU instructions are written, as far as both the printer and the parser must know it.

use wavec_target::{Inst, Modifiers, Opcode, OpcodeInfo, Operand, OperandType, Target};

/// In the order of their codes, as are the next two.
pub const SELECTS: [&str; 7] =
    ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];

/// The start of a mnemonic, and what takes its place in half of a dual-issue pair.
pub const DUAL: [&str; 2] = ["v_", "v_dual_"];
/// The same for a matrix instruction that is written together with its scales.
pub const SCALED: [&str; 2] = ["v_mfma_", "v_mfma_scale_"];

/// Whether assembly names the first result.
pub fn writes_result(target: &Target, opcode: Opcode) -> bool {
    let info = opcode.info();
    info.def_count() > 0 && (!info.is_compare() || target.writes_mask(opcode))
}

/// Assembly leaves out a tied source and a mask that is always VCC. Both come last.
pub fn written_sources(info: &OpcodeInfo) -> usize {
    info.src_count() - usize::from(info.tied.is_some() || info.reads_vcc())
}

/// The inline float that gives `bits` where it fills both halves.
pub fn splat_constant(target: &Target, bits: u32) -> Option<Operand> {
    let inline = target.inline_constant(bits.into(), OperandType::F16)?;
    (bits >> 16 == bits & 0xffff && inline.integer().is_none()).then_some(inline)
}

/// The bit of `Modifiers::op_sel` for each element of the list, in any form but VOP3P.
pub fn op_sel_bits(inst: &Inst) -> impl Iterator<Item = u8> + use<> {
    let info = inst.opcode.info();
    let sources = match written_sources(info) {
        _ if info.tied_half() != 0 || info.writes_byte() || info.attribute() => 3,
        sources => sources,
    };
    let result = match info.is_compare() {
        false => Some(Modifiers::RESULT_HIGH),
        // The plainest compares have a place for their result, which means nothing.
        true => (!info.writes_exec() && !inst.mods.has_extension()).then_some(0),
    };
    (0..sources).map(|index| 1 << index).chain(result)
}
