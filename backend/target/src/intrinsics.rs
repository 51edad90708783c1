//! Intrinsics that are one instruction.

use crate::{Opcode, Target};

wavec_codegen_macros::intrinsics!();

struct Intrinsic {
    /// Its name's place in `NAMES`.
    start: u16,
    end: u16,
    opcode: Opcode,
}

impl Target {
    /// The instruction that an intrinsic such as `llvm.amdgcn.rcp.f32` is, if this processor has it. Its sources are
    /// the intrinsic's arguments, in order.
    pub fn intrinsic(&self, name: &str) -> Option<Opcode> {
        let index = INTRINSICS
            .binary_search_by_key(&name, |it| &NAMES[it.start.into()..it.end.into()])
            .ok()?;
        Some(INTRINSICS[index].opcode).filter(|&opcode| self.supports(opcode))
    }
}
