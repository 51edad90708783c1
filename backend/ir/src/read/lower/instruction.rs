//! The instructions that compute values and that end blocks.

use super::{Lower, Result, fault};
use crate::{Block, Flags, Op, Type, Value};
use smallvec::SmallVec;

impl Lower {
    pub fn conversion(&mut self, op: Op, value: Value, to: Type, flags: Flags) -> Result<Value> {
        if op == Op::Bitcast && self.body[value].ty == to {
            return self.unchanged(value);
        }
        self.emit(op, to, &[value], flags)
    }

    /// An operation whose type follows from its arguments, of which it has as many as it should.
    #[inline]
    pub fn operation(&mut self, op: Op, args: &[Value], flags: Flags) -> Result<Value> {
        let arg = |index: usize| self.body[args[index]].ty;
        let ty = match op {
            Op::Select => arg(1),
            Op::ExtractElement => arg(0).element(),
            Op::Shuffle if arg(0).is_vector() => arg(2).with_element(arg(0).element()),
            Op::ICmp(_) | Op::FCmp(_) => arg(0).with_element(Type::I1),
            _ => arg(0),
        };
        self.emit(op, ty, args, flags)
    }

    /// Adds to the next phi. LLVM lists a block once for each of its edges.
    #[inline]
    pub fn add_incoming(&mut self, block: Block, value: Value) -> Result<()> {
        if block.index() >= self.phi_places.len() {
            self.phi_places.resize(block.index() + 64, 0);
        }
        match self.incoming.get(self.phi_places[block] as usize) {
            Some(&(earlier, first)) if earlier == block => {
                if !self.body.is_same(first, value) {
                    return Err(fault("this block already has another value"));
                }
            }
            _ => {
                self.phi_places[block] = self.incoming.len() as u32;
                self.incoming.push((block, value));
            }
        }
        Ok(())
    }

    pub fn phi(&mut self, ty: Type, flags: Flags) -> Value {
        let phi = self.body.make_phi(ty, &self.incoming, self.line);
        self.body[phi].flags = flags;
        self.insts.push(phi);
        self.incoming.clear();
        phi
    }

    pub fn member_type(&self, ty: Type, index: u64) -> Result<Type> {
        let types = &self.module.types;
        match ty.aggregate() {
            Some(id) if index < types.member_count(id) => Ok(types.member(id, index).0),
            _ => Err(fault(format!("`{}` has no member {index}", types.name(ty)))),
        }
    }

    pub fn extract_value(&mut self, whole: Value, path: &[u64]) -> Result<Value> {
        path.iter().try_fold(whole, |whole, &index| {
            let member = self.member_type(self.body[whole].ty, index)?;
            self.emit(Op::ExtractValue(index as u32), member, &[whole], Flags::NONE)
        })
    }

    pub fn insert_value(&mut self, whole: Value, value: Value, path: &[u64]) -> Result<Value> {
        let mut wholes = SmallVec::<[Value; 4]>::from_slice(&[whole]);
        for (depth, &index) in path.iter().enumerate().take(path.len().saturating_sub(1)) {
            wholes.push(self.extract_value(wholes[depth], &[index])?);
        }
        wholes.into_iter().zip(path).rev().try_fold(value, |value, (whole, &index)| {
            let op = Op::InsertValue(index as u32);
            self.emit(op, self.body[whole].ty, &[whole, value], Flags::NONE)
        })
    }

    /// Ends the block.
    pub fn terminate(&mut self, op: Op, args: &[Value], successors: &[Block]) -> Result<()> {
        self.emit(op, Type::VOID, args, Flags::NONE)?;
        if let Some(block) = self.block.take() {
            let block = &mut self.body.blocks[block];
            (block.insts, block.successors) = (self.insts.clone(), successors.into());
            self.insts.clear();
        }
        Ok(())
    }
}
