//! The instructions that compute values and that end blocks.

use super::body::Operand;
use super::codes::{self, instruction as code};
use super::stream::{Operands, signed};
use super::{Reader, Result, fault, malformed};
use crate::{Error, Op, Type, Value};

impl Reader<'_> {
    /// Reads an instruction, and gives its result.
    #[inline]
    pub(super) fn instruction(
        &mut self,
        code: u32,
        mut operands: Operands,
    ) -> Result<Option<Value>> {
        let operands = &mut operands;
        let value = match code {
            code::BINARY | code::COMPARE => {
                let [a, b] = self.operand_pair(operands)?;
                let op = match code {
                    code::BINARY => codes::binary(operands.next()?, a.ty)?,
                    _ => codes::comparison(operands.next()?)?,
                };
                self.operation(op, [a, b], operands)
            }
            code::UNARY => {
                let value = self.operand(operands)?;
                self.operation(codes::unary(operands.next()?)?, [value], operands)
            }
            code::FREEZE => self.operation(Op::Freeze, [self.operand(operands)?], operands),
            code::CAST => {
                let (value, [to, op]) = (self.next_value(operands)?, operands.take()?);
                let (to, op) = (self.value_type(to)?, codes::cast(op)?);
                self.lower.conversion(op, value, to, codes::flags(op, operands.optional()))
            }
            code::SELECT => {
                let ([a, b], condition) = (self.operand_pair(operands)?, self.operand(operands)?);
                self.operation(Op::Select, [condition, a, b], operands)
            }
            code::EXTRACT_ELEMENT => {
                let args = [self.operand(operands)?, self.operand(operands)?];
                self.operation(Op::ExtractElement, args, operands)
            }
            code::INSERT_ELEMENT => {
                let vector = self.operand(operands)?;
                let element = self.relative(operands.next()?, vector.ty.element());
                let args = [vector, element, self.operand(operands)?];
                self.operation(Op::InsertElement, args, operands)
            }
            code::SHUFFLE => {
                let ([a, b], mask) = (self.operand_pair(operands)?, self.operand(operands)?);
                self.spend::<u8>(mask.ty.lanes() as usize)?;
                self.operation(Op::Shuffle, [a, b, mask], operands)
            }
            code::EXTRACT_VALUE => {
                let whole = self.next_value(operands)?;
                self.lower.extract_value(whole, member_path(operands)?)
            }
            code::INSERT_VALUE => {
                let (whole, value) = (self.next_value(operands)?, self.next_value(operands)?);
                self.lower.insert_value(whole, value, member_path(operands)?)
            }
            code::PHI => self.phi(operands),
            code::ADDRESS => self.address(operands),
            code::ALLOCA => self.alloca(operands),
            code::LOAD | code::ATOMIC_LOAD => self.load_from(operands, code == code::ATOMIC_LOAD),
            code::READ_MODIFY_WRITE => self.read_modify_write(operands),
            code::COMPARE_EXCHANGE => self.compare_exchange(operands),
            code::CALL => return self.call(operands),
            _ => return self.instruction_without_result(code, operands).map(|()| None),
        };
        value.map(Some)
    }

    fn instruction_without_result(&mut self, code: u32, operands: &mut Operands) -> Result<()> {
        match code {
            code::STORE | code::ATOMIC_STORE => self.store(operands, code == code::ATOMIC_STORE),
            code::FENCE => self.fence(operands),
            code::BRANCH => self.branch(operands),
            code::SWITCH => self.switch(operands),
            code::UNREACHABLE => self.lower.terminate(Op::Unreachable, &[], &[]),
            code::RETURN => {
                let value =
                    (!operands.is_empty()).then(|| self.next_value(operands)).transpose()?;
                let found = value.map_or(Type::VOID, |value| self.lower.body[value].ty);
                match self.lower.result.unwrap_or(Type::VOID) {
                    wanted if wanted != found => {
                        Err(self.lower.mismatch("a result", found, wanted))
                    }
                    _ => self.lower.terminate(Op::Return, value.as_slice(), &[]),
                }
            }
            _ => Err(unsupported(code)),
        }
    }

    /// Two operands of one type.
    #[inline]
    pub(super) fn operand_pair(&self, operands: &mut Operands) -> Result<[Operand; 2]> {
        let first = self.operand(operands)?;
        Ok([first, self.relative(operands.next()?, first.ty)])
    }

    /// `rest` holds the flags, if there are any.
    #[inline]
    fn operation<const N: usize>(
        &mut self,
        op: Op,
        args: [Operand; N],
        rest: &mut Operands,
    ) -> Result<Value> {
        let args = self.values(args)?;
        self.lower.operation(op, &args, codes::flags(op, rest.optional()))
    }

    fn phi(&mut self, operands: &mut Operands) -> Result<Value> {
        let ty = self.value_type(operands.next()?)?;
        while operands.0.len() >= 2 {
            let [distance, block] = operands.take()?;
            let (value, block) =
                (self.value(self.relative(signed(distance), ty))?, self.label(block)?);
            self.lower.add_incoming(block, value)?;
        }
        let flags = codes::flags(Op::Phi(0), operands.optional());
        Ok(self.lower.phi(ty, flags))
    }

    fn branch(&mut self, operands: &mut Operands) -> Result<()> {
        let first = operands.next()?;
        if operands.is_empty() {
            let target = self.label(first)?;
            return self.lower.terminate(Op::Jump, &[], &[target]);
        }
        let [second, condition] = operands.take()?;
        let condition = self.value(self.relative(condition, Type::I1))?;
        let successors = [self.label(first)?, self.label(second)?];
        self.lower.terminate(Op::Branch, &[condition], &successors)
    }

    /// The cases are value numbers, not distances.
    fn switch(&mut self, operands: &mut Operands) -> Result<()> {
        let [ty, value, default] = operands.take()?;
        let value = self.value(self.relative(value, self.value_type(ty)?))?;
        let (mut args, mut successors) = (vec![value], vec![self.label(default)?]);
        while !operands.is_empty() {
            args.push(self.constant(operands.next()?)?);
            successors.push(self.label(operands.next()?)?);
        }
        self.lower.terminate(Op::Switch, &args, &successors)
    }
}

fn member_path<'r>(operands: &Operands<'r>) -> Result<&'r [u64]> {
    let is_valid = !operands.is_empty() && operands.0.iter().all(|&it| it <= u32::MAX.into());
    if is_valid { Ok(operands.0) } else { Err(malformed("a member has no index")) }
}

#[cold]
fn unsupported(code: u32) -> Box<Error> {
    let name = match code {
        code::INVOKE => "`invoke`".into(),
        code::VA_ARG => "`va_arg`".into(),
        code::INDIRECT_BRANCH => "`indirectbr`".into(),
        code::CALL_BRANCH => "`callbr`".into(),
        _ => format!("of code {code}"),
    };
    fault(format!("the instruction {name} is not supported"))
}
