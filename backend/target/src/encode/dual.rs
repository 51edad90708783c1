//! Dual issue: two vector instructions in one encoding. Both read their sources before either writes.

use super::constant_bus::ScalarValues;
use super::vector::short_operands;
use super::{Checked, EncodeError, Encoded, Sources, Word, check_shape, require};
use crate::layout::{Field, Format};
use crate::{Feature, Form, Inst, Modifiers, Target};

impl Target {
    /// Whether this instruction could be half of some pair.
    #[inline]
    pub fn can_dual_issue(&self, inst: &Inst) -> bool {
        self.has(Feature::DualIssue)
            && self.wave_size() == 32
            && inst.opcode.info().is_dual()
            && inst.mods == Modifiers::NONE
    }

    /// Whether the two can be encoded as a pair, just as they are and in this order.
    pub fn can_pair(&self, x: &Inst, y: &Inst) -> bool {
        self.assemble_dual(x, y).is_ok()
    }

    /// A pair that does what `first` and then `second` do, with halves and sources exchanged as need be.
    pub fn pair(&self, first: &Inst, second: &Inst) -> Option<[Inst; 2]> {
        if !self.can_dual_issue(first)
            || !self.can_dual_issue(second)
            || second.srcs.contains(&first.defs[0])
            || (first.defs[0].register()?.0 ^ second.defs[0].register()?.0) & 1 == 0
        {
            return None;
        }
        let variants = |inst: &Inst| {
            [Some(*inst), inst.commuted()]
                .into_iter()
                .flatten()
                .map(|it| Inst { form: Form::Vopd, ..it })
        };
        let mut pairs =
            variants(first).flat_map(|a| variants(second).flat_map(move |b| [[a, b], [b, a]]));
        pairs.find(|[x, y]| self.can_pair(x, y))
    }

    pub fn encode_dual(&self, x: &Inst, y: &Inst, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let encoded =
            self.assemble_dual(x, y).map_err(|cause| EncodeError { opcode: x.opcode, cause })?;
        encoded.append_to(out);
        Ok(())
    }

    pub fn dual_size(&self, x: &Inst, y: &Inst) -> u32 {
        4 * (u32::from(self.layout(Format::Vopd).dwords)
            + u32::from(x.has_literal() || y.has_literal()))
    }

    fn assemble_dual(&self, x: &Inst, y: &Inst) -> Checked<Encoded> {
        require(self.can_dual_issue(x) && self.can_dual_issue(y), "it cannot be dual-issued")?;
        let mut word = Word::new(self, Format::Vopd);
        let mut sources = Sources::new(self);
        let (x_result, y_result) = (sources.def(x, 0)?, sources.def(y, 0)?);
        require(
            (x_result ^ y_result) & 1 == 1,
            "one result of a pair must be even and the other odd",
        )?;
        word.put(Field::Vdst, x_result);
        word.put(Field::SecondVdst, y_result >> 1);

        // An accumulator is read through the port of the results, which has only two banks.
        let banks = self.limits().vgpr_banks as u16;
        // A second move takes its source by the accumulator's port, which the first move leaves free.
        let moves = x.opcode.info().src_count() == 1 && y.opcode.info().src_count() == 1;
        let skipped = usize::from(moves && self.has(Feature::DualMoveSharesBank));
        for (index, banks) in [banks, banks, 2].into_iter().enumerate().skip(skipped) {
            let bank = |inst: &Inst| {
                inst.srcs[index]
                    .register()
                    .filter(|reg| reg.is_vgpr())
                    .map(|reg| reg.index() % banks)
            };
            require(
                bank(x).is_none() || bank(x) != bank(y),
                "the sources of a pair must be in different banks",
            )?;
        }
        let mut scalars = ScalarValues::default();
        for (inst, [op, src0, src1]) in [
            (x, [Field::Op, Field::Src0, Field::Src1]),
            (y, [Field::SecondOp, Field::SecondSrc0, Field::SecondSrc1]),
        ] {
            check_shape(inst)?;
            scalars.add_sources(inst, true);
            word.put(op, inst.opcode.info().dual.ok_or("it cannot be dual-issued")?);
            word.put(src0, sources.src(inst, 0)?);
            if let [_, Some(second)] = short_operands(&mut sources, inst)? {
                word.put(src1, sources.vgpr(inst.srcs[second], 1)?);
            }
        }
        require(
            scalars.count as u32 <= self.limits().constant_bus,
            "too many SGPRs and literals for the constant bus",
        )?;
        word.finish(sources.literal)
    }
}
