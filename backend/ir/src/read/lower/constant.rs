//! Constants inside a function. Each is made once, in the shortest of its spellings.

use super::types::is_wide;
use super::{Lower, Result};
use crate::{Flags, Op, SymbolId, Type, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::BuildHasher;

type Values = SmallVec<[Value; 16]>;

impl Lower {
    pub fn address_of(&mut self, symbol: SymbolId) -> Value {
        let op = match symbol {
            SymbolId::Function(function) => Op::Function(function),
            SymbolId::Global(global) => Op::Global(global),
        };
        self.floating(op, self.address_type(symbol))
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        match is_wide(ty) {
            true => self.wide_constant(ty, &vec![0; ty.bits().div_ceil(64) as usize]),
            false => self.body.constant(ty, 0),
        }
    }

    fn is_zero(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::ConstWide => self.body.args(value).iter().all(|&limb| self.is_zero(limb)),
            op => op == Op::Const(0),
        }
    }

    pub fn wide_constant(&mut self, ty: Type, limbs: &[u64]) -> Value {
        let limbs: Values = limbs.iter().map(|&limb| self.body.constant(Type::I64, limb)).collect();
        self.list(Op::ConstWide, ty, &limbs)
    }

    fn list(&mut self, op: Op, ty: Type, members: &[Value]) -> Value {
        let key = (ty, FxBuildHasher.hash_one(members));
        match self.lists.get(&key) {
            Some(&known) if self.body.args(known) == members => known,
            _ => {
                let list = self.body.make(op, ty, members, Flags::NONE, 0);
                self.lists.insert(key, list);
                list
            }
        }
    }

    /// The vector or aggregate of these members: a constant, with any others inserted into it.
    pub fn gather(&mut self, ty: Type, members: &[Value]) -> Result<Value> {
        let mut constants = Values::from_slice(members);
        for member in &mut constants {
            let inst = self.body[*member];
            if !inst.op.is_constant() {
                *member = self.floating(Op::Undef, inst.ty);
            }
        }
        let mut whole = if constants.iter().all(|&member| self.is_zero(member)) {
            self.zero(ty)
        } else if constants.iter().all(|&member| self.body[member].op == Op::Undef) {
            self.floating(Op::Undef, ty)
        } else {
            self.list(Op::ConstList, ty, &constants)
        };
        for (index, &member) in members.iter().enumerate().filter(|(i, m)| constants[*i] != **m) {
            whole = if ty.is_vector() {
                let index = self.body.constant(Type::I32, index as u64);
                self.emit(Op::InsertElement, ty, &[whole, member, index], Flags::NONE)?
            } else {
                self.emit(Op::InsertValue(index as u32), ty, &[whole, member], Flags::NONE)?
            };
        }
        Ok(whole)
    }
}
