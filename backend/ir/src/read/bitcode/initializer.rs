//! Initializers of variables.

use super::constant::Constant;
use super::{Reader, Result};
use crate::read::lower::address::Step;
use crate::read::lower::initializer::{Image, StaticScalar, not_static};
use crate::{GlobalId, Initializer, SymbolId, Type};

impl Reader<'_> {
    pub(super) fn initializer(&mut self, id: GlobalId, number: u64) -> Result<()> {
        let ty = self.lower.module.globals[id].ty;
        let (initializer, targets) = match self.decode_as(number, Some(ty))?.1 {
            Constant::Undef => (Initializer::Undef, Vec::new()),
            Constant::Zero => (Initializer::Zero, Vec::new()),
            constant => {
                let mut image = self.lower.image(ty)?;
                self.datum(ty, constant, 0, &mut image)?;
                image.finish()
            }
        };
        self.lower.module.globals[id].initializer = initializer;
        self.lower.set_targets(id, targets);
        Ok(())
    }

    fn decode_as(&mut self, number: u64, wanted: Option<Type>) -> Result<(Type, Constant)> {
        let (found, constant) = self.decode(number)?;
        match wanted {
            Some(wanted) if wanted != found => {
                Err(self.lower.mismatch("a constant", found, wanted))
            }
            _ => Ok((found, constant)),
        }
    }

    /// Writes a constant of type `ty` at the bit `offset`.
    fn datum(
        &mut self,
        ty: Type,
        constant: Constant,
        offset: u64,
        image: &mut Image<SymbolId>,
    ) -> Result<()> {
        match constant {
            Constant::Zero | Constant::Undef => {}
            Constant::Bits(limbs) => {
                self.spend::<u64>(ty.lanes() as usize - 1)?;
                for lane in 0..ty.lanes().into() {
                    image.put_limbs(offset + self.lower.member(ty, lane).1, ty.element(), &limbs);
                }
            }
            Constant::Data(elements) => {
                for (index, bits) in elements.into_iter().enumerate() {
                    let (element, at) = self.element_type(ty, index)?;
                    image.put(offset + at, element.bits(), bits);
                }
            }
            Constant::Members(members) => {
                for (index, member) in (0..).zip(members) {
                    let (ty, at) = self.lower.member(ty, index);
                    let member = self.decode_as(member, Some(ty))?.1;
                    self.nested(|reader| reader.datum(ty, member, offset + at, image))?;
                }
            }
            scalar => image.put_scalar(offset, ty, self.evaluate(ty, scalar)?)?,
        }
        Ok(())
    }

    /// A scalar constant that may involve one symbol's address.
    pub(super) fn static_scalar(
        &mut self,
        number: u64,
        wanted: Option<Type>,
    ) -> Result<StaticScalar<SymbolId>> {
        let (ty, constant) = self.decode_as(number, wanted)?;
        self.nested(|reader| reader.evaluate(ty, constant))
    }

    fn evaluate(&mut self, ty: Type, constant: Constant) -> Result<StaticScalar<SymbolId>> {
        let zero = StaticScalar::zero(ty)?;
        match constant {
            Constant::Symbol(number) => Ok(zero.based_on(self.symbol(number)?)),
            Constant::Zero | Constant::Undef => Ok(zero),
            Constant::Bits(limbs) => Ok(zero.plus(limbs[0])),
            Constant::Conversion(op, value) => self.static_scalar(value, None)?.convert(op, ty),
            Constant::Operation(op, _, args) if args.len() == 2 => {
                let a = self.static_scalar(args[0], Some(ty))?;
                a.combine(op, self.static_scalar(args[1], Some(ty))?)
            }
            Constant::Address(_, stride, pointer, indices) => {
                let (mut step, mut address) =
                    (Step::new(stride), self.static_scalar(pointer, Some(ty))?);
                for index in indices {
                    let index = self.static_scalar(index, None)?;
                    address = self.lower.static_step(&mut step, address, index)?;
                }
                Ok(address)
            }
            _ => Err(not_static()),
        }
    }
}
