//! Operands as the numbers that fields hold, and the one literal that an instruction may have.

use super::{Checked, require};
use crate::register::code;
use crate::{Accepts, Inst, Operand, OperandType, Reg, Target, Unit};

pub(super) struct Sources<'a> {
    pub target: &'a Target,
    pub literal: Option<u32>,
}

impl<'a> Sources<'a> {
    #[inline]
    pub fn new(target: &'a Target) -> Sources<'a> {
        Sources { target, literal: None }
    }

    /// The code of source `index`.
    #[inline]
    pub fn src(&mut self, inst: &Inst, index: usize) -> Checked<u32> {
        let info = inst.opcode.info();
        let (operand, ty, accepts) =
            (inst.srcs[index], inst.source_type(index), info.src_accepts[index]);
        match (operand, accepts) {
            (Operand::None, _) => Err("a source is missing"),
            (Operand::Reg { .. }, Accepts::Literal) => Err("a source must be a constant"),
            (Operand::Reg { reg, .. }, Accepts::Scalar | Accepts::Sgpr) if reg.is_vgpr() => {
                Err("a source must be scalar")
            }
            (_, Accepts::Agpr) if !operand.is_agpr() => Err("a source must be an AGPR"),
            (_, Accepts::Any | Accepts::Vgpr) if operand.is_agpr() => {
                Err("a source cannot be an AGPR")
            }
            (_, Accepts::Vector) if !operand.is_vgpr() => Err("a source must be a VGPR or an AGPR"),
            (Operand::Reg { reg: Reg::LDS_DIRECT, dwords }, _) => {
                require(
                    index == 0 && info.unit == Unit::Valu,
                    "only a vector instruction's first source can read LDS",
                )?;
                let reads_lane = info.cross_lane() && info.def_accepts[0] == Accepts::Sgpr;
                require(
                    ty.dwords(self.target.wave_size()) == 1
                        && !info.reversed()
                        && (accepts != Accepts::Vgpr || reads_lane),
                    "it cannot read LDS",
                )?;
                self.register(Reg::LDS_DIRECT, dwords, 1)
            }
            (_, Accepts::Vgpr) if !operand.is_vgpr() => Err("a source must be a VGPR"),
            (Operand::Reg { reg, .. }, _) if ty.is_tile() && !reg.is_vgpr() => {
                Err("a matrix cannot be in SGPRs")
            }
            (Operand::Reg { reg, dwords }, _) => {
                self.register(reg, dwords, ty.dwords(self.target.wave_size()))
            }
            (_, Accepts::Sgpr) => Err("a source must be a scalar register"),
            (Operand::Inline(code), _) if !self.target.is_inline_code(code) => {
                Err("no such inline constant")
            }
            (Operand::Inline(_), Accepts::Literal) => {
                self.literal(operand.constant_bits(ty).unwrap_or(0) as u32, ty)
            }
            (Operand::Inline(code), _) => Ok(code.into()),
            (Operand::Literal(bits), _) => {
                self.literal(bits, self.target.constant_type(inst, index))
            }
        }
    }

    /// The value of a field that holds result `index`.
    #[inline]
    pub fn def(&self, inst: &Inst, index: usize) -> Checked<u32> {
        let info = inst.opcode.info();
        let dwords = info.defs[index].dwords(self.target.wave_size());
        match info.def_accepts[index] {
            Accepts::Vgpr => self.vgpr(inst.defs[index], dwords),
            Accepts::Agpr if !inst.defs[index].is_agpr() => Err("the result must be an AGPR"),
            Accepts::Agpr | Accepts::Vector => self.vector(inst.defs[index], dwords),
            _ => self.sgpr(inst.defs[index], dwords),
        }
    }

    /// The index of a VGPR operand of `width` dwords.
    #[inline]
    pub fn vgpr(&self, operand: Operand, width: u8) -> Checked<u32> {
        require(!operand.is_agpr(), "an operand cannot be an AGPR")?;
        self.vector(operand, width)
    }

    /// The same for an operand that may be in either vector file.
    #[inline]
    pub fn vector(&self, operand: Operand, width: u8) -> Checked<u32> {
        match operand {
            Operand::Reg { reg, dwords } if reg.is_vgpr() => {
                self.register(reg, dwords, width).map(|_| reg.index().into())
            }
            _ => Err("an operand must be a VGPR"),
        }
    }

    /// The code of a scalar register of `width` dwords that is not one of the read-only sources.
    #[inline]
    pub fn sgpr(&self, operand: Operand, width: u8) -> Checked<u32> {
        match operand {
            Operand::Reg { reg, dwords }
                if !reg.is_vgpr() && reg.special().is_none_or(|it| !it.read_only) =>
            {
                self.register(reg, dwords, width)
            }
            _ => Err("an operand must be a scalar register"),
        }
    }

    #[inline]
    fn register(&self, reg: Reg, dwords: u8, width: u8) -> Checked<u32> {
        const NO_SUCH_REGISTER: &str = "this processor does not have one of its registers";
        let code = self.target.register_code(reg).ok_or(NO_SUCH_REGISTER)?;
        if dwords == 1 && width == 1 {
            return Ok(code.into());
        }
        let special = reg.special();
        if special.is_some_and(|it| it.any_width) {
            return Ok(code.into());
        }
        require(dwords == width && width != 0, "an operand has the wrong number of registers")?;
        if dwords > 1 {
            let last = reg.offset(u16::from(dwords) - 1);
            let same_kind = last.special().map(|it| it.first) == special.map(|it| it.first)
                && last.is_agpr() == reg.is_agpr();
            require(same_kind && self.target.has_register(last), NO_SUCH_REGISTER)?;
            let (alignment, cause) = if reg.is_vgpr() {
                (self.target.vgpr_alignment(dwords), "a tuple of VGPRs must start at an even one")
            } else {
                (self.target.sgpr_alignment(dwords), "a tuple of SGPRs is misaligned")
            };
            require(code % alignment == 0, cause)?;
        }
        Ok(code.into())
    }

    /// A 16-bit literal may come zero-extended or sign-extended. It is encoded zero-extended, as assemblers do.
    #[inline]
    fn literal(&mut self, mut bits: u32, ty: OperandType) -> Checked<u32> {
        if ty.is_16_bit() {
            require(
                bits >> 16 == 0 || bits as i16 as u32 == bits,
                "a literal does not fit in 16 bits",
            )?;
            bits &= 0xffff;
        }
        require(
            ty.dwords(self.target.wave_size()) <= 2 && !ty.is_tile(),
            "an operand this wide cannot be a literal",
        )?;
        require(*self.literal.get_or_insert(bits) == bits, "two different literals")?;
        Ok(code::LITERAL.into())
    }
}
