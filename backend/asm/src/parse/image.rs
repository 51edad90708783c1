//! Image instructions.

use wavec_target::{Dimension, Flags, ImageControls, Inst, Operand, OperandType};

use super::placed::registers;
use super::{Parser, Result, fault};
use crate::memory_spelling::IMAGE_FLAGS;

impl Parser<'_, '_> {
    pub(super) fn image(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let data = self.placed(OperandType::B32)?;
        let (at, pieces) = self.image_address(inst)?;
        inst.srcs[1] = self.scalar_register(info.srcs[1])?;
        if info.has_sampler() {
            inst.srcs[3] = self.scalar_register(info.srcs[3])?;
        }
        self.image_modifiers(inst)?;

        let data = self.vector_register(data, self.target.image_data_dwords(inst))?;
        if info.store() {
            inst.srcs[2] = data;
        }
        if !info.store() || self.asks_for_result(inst) {
            inst.defs[0] = data;
        }
        let fits = match pieces[..] {
            [Operand::Reg { dwords, .. }] => self.target.takes_address_tuple(inst, dwords),
            _ => pieces.len() == self.target.address_pieces(inst).count(),
        };
        match self.target.with_image_addresses(*inst, &pieces).filter(|_| fits) {
            Some(whole) => *inst = whole,
            None => return fault(at, self.expected_address(inst, pieces.len() > 1)),
        }
        Ok(())
    }

    /// One tuple or a list of pieces, and where it starts. Where a processor has no lists, brackets make a tuple.
    fn image_address(&mut self, inst: &Inst) -> Result<(usize, Vec<Operand>)> {
        self.next_operand()?;
        let (at, most) = (self.cursor.at(), self.target.most_address_pieces(inst.opcode));
        let is_list = most > 1 && self.cursor.eat("[");
        let mut pieces = Vec::new();
        while pieces.is_empty() || is_list && self.cursor.eat(",") {
            if pieces.len() == most.into() {
                let cause = format_args!("an address has at most {most} pieces");
                return fault(self.cursor.at(), cause);
            }
            let at = self.cursor.at();
            let register = if is_list { self.plain_register()? } else { self.register()? };
            if !register.reg.is_vgpr() || register.reg.is_agpr() || register.high.is_some() {
                return fault(at, "an address is in whole VGPRs");
            }
            pieces.push(register.operand());
        }
        if is_list {
            self.cursor.expect("]")?;
        }
        Ok((at, pieces))
    }

    fn image_modifiers(&mut self, inst: &mut Inst) -> Result<()> {
        let names_dimension = self.target.names_dimension(inst.opcode);
        let (mut dmask, mut dimension) = (0, None);
        let flags = [IMAGE_FLAGS, &[("unorm", Flags::UNORM)]];
        self.memory_modifiers(inst, &flags, |parser, inst, name| {
            match name {
                "dmask" if !inst.opcode.info().ray_query() => {
                    dmask = parser.modifier_number(name, 0..=0xf)? as u8;
                }
                "dim" if names_dimension => dimension = Some(parser.dimension()?),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        if names_dimension && dimension.is_none() {
            return self.cursor.expected("`dim:`");
        }
        let dimension = dimension.unwrap_or(Dimension::ALL[0]);
        inst.mods = inst.mods.with_image(ImageControls { dmask, dimension });
        Ok(())
    }

    fn dimension(&mut self) -> Result<Dimension> {
        self.cursor.expect(":")?;
        let (start, word) = (self.cursor, self.cursor.word());
        let bare = word.strip_prefix(Dimension::PREFIX).unwrap_or(word);
        let found = Dimension::ALL.into_iter().find(|it| it.spelling() == bare);
        found.map_or_else(|| start.expected("a dimension such as `2D`"), Ok)
    }

    fn expected_address(&self, inst: &Inst, is_list: bool) -> String {
        let (target, opcode) = (self.target, inst.opcode);
        let widths: Vec<_> = target.address_pieces(inst).map(|it| it.to_string()).collect();
        if !target.names_dimension(opcode) && !opcode.info().ray_query() {
            "the address has the wrong number of VGPRs for this instruction".into()
        } else if widths.len() > 1 && (is_list || target.needs_address_list(opcode)) {
            format!("with these modifiers, the address is a list of {} VGPRs", widths.join(", "))
        } else {
            let dwords = target.address_dwords(inst);
            format!("with these modifiers, the address is {}", registers(dwords, "VGPR"))
        }
    }
}
