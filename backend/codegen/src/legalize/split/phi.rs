//! Phis. One old phi becomes a phi for each *carrier*: each part, or each dword of a packed vector.
//!
//! Where all predecessors are finished, the incoming values are known at once, and with them the
//! facts of the phi and whether it is needed. The phis of a loop header stay open until the end.

use super::layout::is_packed;
use super::{Parts, Result, Splitter};
use crate::legalize::builder::Facts;
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Block, Flags, Kind, Op, Type, Value};

pub struct OpenPhi {
    old: Value,
    carriers: SmallVec<[Value; 2]>,
}

/// The values that one carrier takes, by predecessor.
type Incoming = SmallVec<[(Block, Value); 4]>;

impl Splitter<'_> {
    pub(super) fn phis(&mut self, block: Block, phis: &[Value]) -> Result {
        if phis.is_empty() {
            return Ok(());
        }
        let is_open =
            self.cfg.predecessors(block).iter().any(|&from| self.terminators[from] == Value::NONE);
        let mut made = SmallVec::<[(Value, SmallVec<[Value; 2]>); 8]>::new();
        for &phi in phis {
            if self.demands[phi].bits != 0 {
                self.builder.line = self.old[phi].line;
                made.push((
                    phi,
                    if is_open { self.open_phi(phi)? } else { self.complete_phi(phi, block)? },
                ));
            }
        }
        // Only now may the block have instructions that are not phis.
        for (phi, carriers) in made {
            if is_packed(self.old[phi].ty) {
                self.define_from_dwords(phi, &carriers)?;
            } else if self.is_narrowed(phi) {
                let parts: Parts =
                    carriers.iter().map(|&low| self.builder.with_any_high(low)).collect();
                self.define(phi, &parts)?;
            } else {
                self.define(phi, &carriers)?;
            }
        }
        Ok(())
    }

    /// Whether `value` is held in `i64`s of which only the low halves matter.
    pub(super) fn is_narrowed(&self, value: Value) -> bool {
        let ty = self.old[value].ty;
        self.demands[value].bits <= 32
            && ty.kind() == Kind::Int
            && (33..=64).contains(&ty.element_bits())
    }

    fn open_phi(&mut self, old: Value) -> Result<SmallVec<[Value; 2]>> {
        let ty = self.old[old].ty;
        let types = if is_packed(ty) {
            smallvec![Type::I32; ty.bits().div_ceil(32) as usize]
        } else if self.is_narrowed(old) {
            smallvec![Type::I32; ty.lanes() as usize]
        } else {
            self.part_types(ty)?
        };
        let carriers: SmallVec<_> = types
            .into_iter()
            .map(|ty| self.builder.append(Op::Phi(0), ty, &[], Flags::NONE))
            .collect();
        self.open_phis.push(OpenPhi { old, carriers: carriers.clone() });
        Ok(carriers)
    }

    pub(super) fn close_phis(&mut self) -> Result {
        for OpenPhi { old, carriers } in std::mem::take(&mut self.open_phis) {
            self.builder.line = self.old[old].line;
            for (phi, incoming) in carriers.into_iter().zip(self.incoming(old)?) {
                let mut others = incoming.iter().map(|pair| pair.1).filter(|&value| value != phi);
                let first = others.next();
                self.flow_changed |= others.all(|value| Some(value) == first);
                self.builder.body.set_incoming(phi, &incoming);
            }
        }
        Ok(())
    }

    fn complete_phi(&mut self, old: Value, block: Block) -> Result<SmallVec<[Value; 2]>> {
        let all = self.incoming(old)?;
        let builder = &mut self.builder;
        builder.block = block;
        let carrier = |incoming: Incoming| {
            let values = || incoming.iter().map(|pair| pair.1);
            let first = values().find(|&value| !builder.is_undef(value)).unwrap_or(incoming[0].1);
            if values().all(|value| value == first || builder.is_undef(value))
                && builder.is_defined_before(first, block)
            {
                return first;
            }
            let facts = values().map(|value| builder.facts(value)).reduce(Facts::meet);
            let phi = builder.append(Op::Phi(0), builder.ty(first), &[], Flags::NONE);
            builder.body.set_incoming(phi, &incoming);
            builder.learn(phi, |unknown| facts.unwrap_or(unknown))
        };
        Ok(all.into_iter().map(carrier).collect())
    }

    /// What each carrier of a phi takes from each predecessor, made at the end of that block.
    fn incoming(&mut self, phi: Value) -> Result<SmallVec<[Incoming; 2]>> {
        let mut all = SmallVec::<[Incoming; 2]>::new();
        for (from, value) in self.old.incoming(phi) {
            if !self.cfg.is_reachable(from) {
                continue;
            }
            self.builder.block = from;
            self.split_constant(value)?;
            let carriers = if is_packed(self.old[phi].ty) {
                self.dwords(value)
            } else if self.is_narrowed(phi) {
                self.parts(value).into_iter().map(|part| self.builder.low(part)).collect()
            } else {
                self.parts(value)
            };
            all.resize(carriers.len(), Incoming::new());
            all.iter_mut()
                .zip(carriers)
                .for_each(|(incoming, carrier)| incoming.push((from, carrier)));
        }
        Ok(all)
    }
}
