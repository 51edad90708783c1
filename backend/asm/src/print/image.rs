//! Image instructions.

use wavec_target::{Dimension, Flags, OperandType};

use super::Printer;
use crate::memory_spelling::IMAGE_FLAGS;

impl Printer<'_> {
    pub(super) fn image(&mut self) {
        let (inst, info) = (self.inst, self.inst.opcode.info());
        let is_list = !inst.more_addresses.is_empty();
        // LLVM has a second space after the mnemonic of these.
        let is_spaced = info.has_sampler() && !self.target.needs_address_list(inst.opcode);
        self.text_if(is_list && is_spaced, " ");
        self.operand_or_off(if info.store() { inst.srcs[2] } else { inst.defs[0] });
        self.next_operand();
        self.text_if(is_list, "[");
        for (index, piece) in self.target.image_addresses(inst).enumerate() {
            self.text_if(index > 0, ", ");
            self.value(piece, OperandType::B32);
        }
        self.text_if(is_list, "]");
        self.operand_or_off(inst.srcs[1]);
        self.operand_if_any(inst.srcs[3]);

        let controls = inst.mods.image();
        if controls.dmask != 0 {
            write!(self, " dmask:{:#x}", controls.dmask);
        }
        if self.target.names_dimension(inst.opcode) {
            write!(self, " dim:{}{}", Dimension::PREFIX, controls.dimension.spelling());
        }
        self.flags(&[("unorm", Flags::UNORM)]);
        self.cache_flags();
        self.flags(IMAGE_FLAGS);
    }
}
