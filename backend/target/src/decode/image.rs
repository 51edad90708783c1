//! The image formats.

use super::Decoder;
use crate::images::PIECE_FIELDS;
use crate::layout::Field;
use crate::{Dimension, Flags, ImageControls, Inst, Operand};

impl Decoder<'_> {
    pub(super) fn image(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.ray_query() {
            inst.mods.flags = self.flags().without(Flags::UNORM | Flags::R128);
        } else {
            let dimension = *Dimension::ALL.get(word.get(Field::Dimension) as usize)?;
            inst.mods.flags = self.flags();
            inst.mods =
                inst.mods.with_image(ImageControls { dmask: word.byte(Field::Dmask), dimension });
        }
        let data = self.data_of_width(Field::Data, self.target.image_data_dwords(inst));
        if self.has_result(inst) {
            inst.defs[0] = data;
        }
        if info.store() {
            inst.srcs[2] = data;
        }
        inst.srcs[1] = self.operand(4 * word.get(Field::Base), info.srcs[1])?;
        if info.has_sampler() {
            inst.srcs[3] = self.operand(4 * word.get(Field::Sampler), info.srcs[3])?;
        }
        self.image_address(inst)
    }

    fn image_address(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word, target) = (inst.opcode.info(), self.word, self.target);
        let in_fields = target.needs_address_list(inst.opcode);
        self.list_dwords = word.byte(Field::AddressDwords);
        let dwords = if in_fields || self.list_dwords != 0 {
            let mut pieces = target.address_pieces(inst);
            let first = pieces.next()?;
            let list = self.bytes.get(4 * usize::from(word.layout.dwords)..self.length())?;
            let fields = PIECE_FIELDS.map(|field| word.byte(field));
            let vgprs = if in_fields { &fields } else { list };
            for &vgpr in vgprs.get(..pieces.count())? {
                inst.more_addresses.push(vgpr)?;
            }
            first
        } else if info.ray_query() || target.names_dimension(inst.opcode) {
            target.address_dwords(inst)
        } else {
            info.shortest_address()
        };
        inst.srcs[0] = Operand::vgpr(word.get(Field::Address) as u16, dwords);
        (target.address_list_dwords(inst) == self.list_dwords).then_some(())
    }
}
