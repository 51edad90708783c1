//! Image instructions. The address is one tuple until `finish` finds that a list saves its moves.

use super::values::Parts;
use super::{Result, Selector};
use crate::mir::{Inst, Memory, Operand, RegFile};
use wavec_ir::{Access, ImageAccess, Type, Value};
use wavec_target::{Dimension, Feature, Flags, Modifiers, Opcode, Unit};

impl Selector<'_> {
    pub(super) fn image(&mut self, value: Value, access: ImageAccess) -> Result {
        let (opcode, args) = (Opcode::ALL[usize::from(access.opcode)], self.body.args(value));
        let (target, info) = (self.cx.target, opcode.info());
        let mut mods = match info.ray_query() {
            true => Modifiers::NONE,
            false => target.image_modifiers(
                opcode,
                access.channels,
                Dimension::ALL[usize::from(access.dimension)],
            ),
        };
        for (traits, flag) in [
            (ImageAccess::UNNORMALIZED, Flags::UNORM),
            (ImageAccess::HALF_ADDRESS, Flags::A16),
            (ImageAccess::HALF_DATA, Flags::D16),
            (ImageAccess::STATUS, Flags::TFE),
            (ImageAccess::LEVEL_STATUS, Flags::LWE),
        ] {
            let is_held = target.holds_flag(opcode, flag);
            if access.has(traits & ImageAccess::STATUS) && !is_held {
                let cause = format!("an image access on {} has no status word", target.name());
                return Err(wavec_ir::Error::at(self.body[value].line, cause));
            }
            mods.flags.set(flag, access.has(traits) && is_held);
        }

        let dwords: Parts = args[2..].iter().map(|&arg| self.dword(arg)).collect();
        let (data, address) = dwords.split_at(access.data_dwords.into());
        let data =
            if data.is_empty() { Operand::None } else { self.b.gather(data, RegFile::Vector) };
        let has_result =
            self.body[value].ty != Type::VOID && (self.slots[value].uses > 0 || !info.atomic());
        let result = match has_result {
            true => {
                self.b.new_register(RegFile::Vector, self.dwords(value).max(data.dword_count()))
            }
            false => Operand::None,
        };
        self.define(value, result);

        let volatile = access.has(ImageAccess::VOLATILE);
        let address = self.image_address(address);
        self.with_scalars(&args[..1 + usize::from(info.has_sampler())], |this, scalars| {
            let srcs = [address, scalars[0], data, scalars.get(1).copied().unwrap_or_default()];
            let memory = if volatile || info.atomic() { Memory::Ordered } else { Memory::Plain };
            this.b.push(Inst { mods, memory, ..Inst::machine(opcode, &[result], &srcs) });
            this.set_policy(access.cache, opcode);
            if volatile && !info.atomic() {
                let order = Access { volatile, ..<_>::default() };
                this.set_cache_bits(
                    order,
                    Unit::Buffer,
                    if info.store() { |it| it.store } else { |it| it.load },
                );
            }
        });
        if volatile && !info.atomic() {
            self.finish_volatile(info.store());
        }
        Ok(())
    }

    fn image_address(&mut self, parts: &[Operand]) -> Operand {
        // Where tuples are even, so is an address of one dword.
        let least = if self.cx.target.has(Feature::EvenVgprTuples) { 2 } else { 1 };
        let whole = self.b.as_whole(parts).filter(|it| it.is_vector() && it.dword_count() >= least);
        whole.unwrap_or_else(|| {
            let len = parts.len() as u8;
            let address = self.b.new_register(RegFile::Vector, len.max(least)).slice(0, len);
            for (at, part) in (0..).zip(parts) {
                self.b.copy_parts(address.slice(at, 1), &[*part]);
                self.b.last().feeds_address = true;
            }
            address
        })
    }
}
