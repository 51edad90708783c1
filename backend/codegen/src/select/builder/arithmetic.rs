//! Scalar and vector instructions, with their operands fitted to the encodings and the constant bus.

use super::*;

/// An operand of a vector instruction, with its float modifiers.
#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub neg: bool,
    pub abs: bool,
}

impl Source {
    pub fn negated(self) -> Self {
        Self { neg: !self.neg, ..self }
    }
}

impl From<Operand> for Source {
    #[inline]
    fn from(operand: Operand) -> Self {
        Self { operand, neg: false, abs: false }
    }
}

impl Builder {
    /// Appends a scalar instruction.
    pub fn salu_into(&mut self, opcode: Opcode, result: Operand, srcs: &[Operand]) {
        let mut inst = Inst::machine(opcode, &[result], &[]);
        let mut literal = None;
        for (index, &src) in srcs.iter().enumerate() {
            inst.srcs[index] = match self.encodable(src, OperandType::B32) {
                Operand::Literal(bits) if *literal.get_or_insert(bits) != bits => {
                    self.in_register(src, RegFile::Scalar)
                }
                operand => operand,
            };
        }
        self.push(inst);
    }

    /// Appends a scalar instruction, and gives its result.
    pub fn salu(&mut self, opcode: Opcode, srcs: &[Operand]) -> Operand {
        if !self.target.supports(opcode)
            && let Some((last, srcs)) = self.scalar_substitute(opcode, srcs)
        {
            return self.salu(last, &srcs);
        }
        let len = opcode.info().defs[0].dwords(self.target.wave_size());
        let result = self.new_register(RegFile::Scalar, len);
        self.salu_into(opcode, result, srcs);
        result
    }

    /// Appends a vector instruction, and gives its first result.
    #[inline]
    pub fn valu<S: Into<Source>, const N: usize>(
        &mut self,
        opcode: Opcode,
        srcs: [S; N],
    ) -> Operand {
        self.valu_all(opcode, Operand::None, &srcs.map(Into::into))[0]
    }

    /// Appends a vector instruction, and gives both results. The first is `result`, unless that is
    /// `None`.
    pub fn valu_all(&mut self, opcode: Opcode, result: Operand, srcs: &[Source]) -> [Operand; 2] {
        if !self.target.supports(opcode)
            && let Some((last, srcs)) = self.vector_substitute(opcode, srcs)
        {
            return self.valu_all(last, result, &srcs);
        }
        let info = opcode.info();
        let mut inst = Inst::machine(opcode, &[result], &[]);
        let mut needs_bus = false;
        for (index, source) in srcs.iter().enumerate() {
            inst.srcs[index] = self.encodable(source.operand, info.srcs[index]);
            inst.mods.neg |= u8::from(source.neg) << index;
            inst.mods.abs |= u8::from(source.abs) << index;
            needs_bus |= !inst.srcs[index].is_vector();
        }
        if needs_bus {
            self.fit_constant_bus(opcode, &mut inst, srcs.len());
        }
        for (def, ty) in inst.defs.iter_mut().zip(info.defs) {
            *def = match ty {
                _ if *def != Operand::None => continue,
                OperandType::None => break,
                OperandType::Mask => self.new_mask(),
                _ => self.new_register(RegFile::Vector, ty.dwords(self.target.wave_size())),
            };
        }
        self.push(inst);
        inst.defs
    }

    pub fn fit_constant_bus(&mut self, opcode: Opcode, inst: &mut Inst, count: usize) {
        let info = opcode.info();
        let mut room = if info.wide_shift() { 1 } else { self.target.limits().constant_bus };
        let mut carried = [Operand::None; 4];
        let mut has_literal = false;
        // A lane mask can be nowhere else, and it is always last.
        for index in (0..count).rev() {
            let mut src = inst.srcs[index];
            if info.srcs[index] == OperandType::Mask && src.file().is_none() {
                let mask = self.new_mask();
                self.push(Inst::copy(mask, src));
                src = mask;
            }
            if !(src.is_vector() || matches!(src, Operand::Inline(_)) || carried.contains(&src)) {
                if room == 0 {
                    src = self.in_register(src, RegFile::Vector);
                } else {
                    room -= 1;
                    if let Operand::Literal(_) = src
                        && (std::mem::replace(&mut has_literal, true)
                            || !self.takes_literal(opcode, inst, index))
                    {
                        src = self.in_register(src, RegFile::Scalar);
                    }
                    carried[index] = src;
                }
            }
            inst.srcs[index] = src;
        }
    }

    /// Whether some form of `inst` holds a literal as source `index`, whatever its registers.
    fn takes_literal(&self, opcode: Opcode, inst: &Inst, index: usize) -> bool {
        let info = opcode.info();
        self.target.has(Feature::Vop3Literal)
            || (if index == 0 { Some(opcode) } else { info.commuted })
                .and_then(|opcode| self.target.native_form(opcode))
                .is_some_and(Form::is_short)
                && inst.mods == <_>::default()
                && inst.srcs[2] == Operand::None
                && !info.defs.contains(&OperandType::Mask)
                && (inst.srcs[1] == Operand::None || inst.srcs[1 - index].is_vector())
    }

    /// Whether one long instruction reads these dwords with no help.
    pub fn fits_one(&self, srcs: &[Operand]) -> bool {
        let (mut carried, mut literals) = (0, 0);
        for (index, &src) in srcs.iter().enumerate() {
            if !srcs[..index].contains(&src) {
                literals += u32::from(self.is_literal(src));
                carried += u32::from(self.is_literal(src) || src.file() == Some(RegFile::Scalar));
            }
        }
        carried <= self.target.limits().constant_bus
            && literals <= u32::from(self.target.has(Feature::Vop3Literal))
    }
}
