//! Which pointers point into which variable, and which variables must stay in memory.

use super::Indexing;
use crate::edit::KnownAlignment;
use smallvec::SmallVec;
use wavec_ir::{Access, Body, IdMap, IntPredicate, Op, Type, Types, Value};

/// The largest variable that is promoted, in bytes.
const MAX_BYTES: u64 = 1024;
/// The most selects that one access at an unknown offset may take.
const MAX_SELECTS: u64 = 32;
/// The most selects that all such accesses of one variable may take.
const MAX_SELECTS_IN_ALL: u64 = 1024;

pub struct Variable {
    pub size: u32,
    align_log2: u8,
    pub stays: bool,
    selects: u64,
}

/// Where a pointer points.
#[derive(Clone, Copy, PartialEq)]
enum Pointee {
    Elsewhere,
    /// The offset is `known`, plus a multiple of `1 << stride_log2` if there is one.
    Variable {
        index: u32,
        known: i32,
        stride_log2: Option<u8>,
    },
}

/// The offsets at which an access may be: `first`, and every `stride` bytes on, `count` in all.
#[derive(Clone, Copy)]
pub struct Places {
    pub variable: usize,
    pub first: u32,
    pub stride: u32,
    pub count: u32,
}

impl Places {
    pub fn offsets(self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.count).map(move |index| self.first + index * self.stride)
    }
}

/// One side of an instruction that reads or writes memory.
#[derive(Clone, Copy)]
pub struct Touch {
    pub pointer: Value,
    pub access: Access,
    pub bytes: u64,
    /// Void for a copy or fill.
    pub ty: Type,
    pub writes: bool,
}

/// What `value` reads and writes, in the order of its arguments. A copy or fill of unknown length
/// has no answer, and so lets its pointers escape.
pub fn touches(body: &Body, types: &Types, value: Value) -> SmallVec<[Touch; 2]> {
    let args = body.args(value);
    let typed = |access, ty, writes| Touch {
        pointer: args[0],
        access,
        bytes: types.store_size(ty),
        ty,
        writes,
    };
    let bulk = |index: usize, access| {
        let bytes = body.as_constant(args[2])?;
        Some(Touch { pointer: args[index], access, bytes, ty: Type::VOID, writes: index == 0 })
    };
    let both = match body[value].op {
        Op::Load(access) => [Some(typed(access, body[value].ty, false)), None],
        Op::Store(access) => [Some(typed(access, body[args[1]].ty, true)), None],
        Op::MemSet(access) => [bulk(0, access), None],
        Op::MemCopy { to, from, .. } => [bulk(0, to), bulk(1, from)],
        _ => return SmallVec::new(),
    };
    both.into_iter().flatten().collect()
}

pub struct Uses {
    pub variables: Vec<Variable>,
    pointees: IdMap<Value, Pointee>,
}

impl Uses {
    pub fn find(body: &Body, types: &Types, indexing: Indexing) -> Self {
        let pointees = IdMap::filled(body.values.len(), Pointee::Elsewhere);
        let mut uses = Self { variables: Vec::new(), pointees };
        for &value in &body.blocks[Body::ENTRY].insts {
            let Op::Alloca { size, align_log2, .. } = body[value].op else { continue };
            let count = body.as_constant(body.arg(value, 0));
            let bytes = count.map(|count| count.saturating_mul(size.into()));
            if let Some(bytes) = bytes.filter(|&bytes| bytes <= MAX_BYTES) {
                let index = uses.variables.len() as u32;
                uses.pointees[value] = Pointee::Variable { index, known: 0, stride_log2: None };
                uses.variables.push(Variable {
                    size: bytes as u32,
                    align_log2,
                    stays: false,
                    selects: 0,
                });
            }
        }
        uses.follow_pointers(body);
        for &value in body.blocks.iter().flat_map(|block| &block.insts) {
            if body.args(value).iter().any(|&arg| uses.pointees[arg] != Pointee::Elsewhere) {
                uses.judge(body, types, value);
            }
        }
        if indexing == Indexing::Constant {
            uses.variables.iter_mut().for_each(|variable| variable.stays |= variable.selects > 0);
        }
        uses
    }

    fn follow_pointers(&mut self, body: &Body) {
        let mut alignment = None;
        for &value in body.blocks.iter().flat_map(|block| &block.insts) {
            let args = body.args(value);
            let source = match body[value].op {
                Op::PtrAdd => args[0],
                Op::Select => args[1],
                Op::Phi(_) => {
                    args.iter().copied().find(|&arg| self.variable(arg).is_some()).unwrap_or(value)
                }
                _ => continue,
            };
            let Pointee::Variable { index, known, stride_log2 } = self.pointees[source] else {
                continue;
            };
            let (known, stride_log2) = match body[value].op {
                Op::PtrAdd => match body.as_signed(args[1]) {
                    Some(step) => (known.wrapping_add(step as i32), stride_log2),
                    None => {
                        let zeros =
                            alignment.get_or_insert_with(|| KnownAlignment::new(body, |_| 0));
                        (known, Some(zeros.log2(args[1]).min(stride_log2.unwrap_or(u8::MAX))))
                    }
                },
                _ => (0, Some(0)),
            };
            self.pointees[value] = Pointee::Variable { index, known, stride_log2 };
        }
    }

    fn variable(&self, pointer: Value) -> Option<usize> {
        match self.pointees.get(pointer.index())? {
            Pointee::Variable { index, .. } => Some(*index as usize),
            Pointee::Elsewhere => None,
        }
    }

    /// Makes the variables that `value` uses stay, unless the rewrite can handle the use.
    fn judge(&mut self, body: &Body, types: &Types, value: Value) {
        let args = body.args(value);
        let all_in_one = |pointers: &[Value]| {
            let first = self.variable(pointers[0]);
            pointers.iter().all(|&pointer| self.variable(pointer) == first)
        };
        let is_vector = body[value].ty.is_vector();
        let handled = match body[value].op {
            Op::PtrAdd if !is_vector => args.len(),
            Op::Select if all_in_one(&args[1..]) => args.len(),
            Op::Phi(_) if all_in_one(args) && self.variable(value).is_some() => args.len(),
            Op::ICmp(IntPredicate::Eq | IntPredicate::Ne) if all_in_one(args) => args.len(),
            _ => {
                let touches = touches(body, types, value);
                touches.iter().for_each(|touch| self.judge_touch(touch));
                touches.len()
            }
        };
        for &arg in &args[handled..] {
            if let Some(index) = self.variable(arg) {
                self.variables[index].stays = true;
            }
        }
    }

    fn judge_touch(&mut self, touch: &Touch) {
        let Some(places) = self.places(touch) else { return };
        let variable = &mut self.variables[places.variable];
        if places.count > 1 {
            let dwords = touch.bytes.div_ceil(4).max(touch.ty.lanes().into());
            let selects = u64::from(places.count) * dwords;
            variable.selects += selects;
            variable.stays |= selects > MAX_SELECTS || touch.ty == Type::VOID;
        }
        variable.stays |=
            touch.access.volatile || places.count == 0 || variable.selects > MAX_SELECTS_IN_ALL;
    }

    /// Whether `pointer` points into a variable that is being promoted.
    pub fn is_promoted(&self, pointer: Value) -> bool {
        self.variable(pointer).is_some_and(|index| !self.variables[index].stays)
    }

    /// `None` unless the access is to a variable that has not been found to stay.
    pub fn places(&self, touch: &Touch) -> Option<Places> {
        let Pointee::Variable { index, known, stride_log2 } =
            *self.pointees.get(touch.pointer.index())?
        else {
            return None;
        };
        let variable = Some(&self.variables[index as usize]).filter(|variable| !variable.stays)?;
        let last = u64::from(variable.size).checked_sub(touch.bytes).map(|last| last as u32);
        let (first, stride) = match stride_log2 {
            None => (known as u32, u32::MAX),
            Some(stride_log2) => {
                let aligned = touch.access.align_log2.min(variable.align_log2).min(16);
                if aligned > stride_log2 {
                    (0, 1 << aligned)
                } else {
                    (known.rem_euclid(1 << stride_log2) as u32, 1 << stride_log2)
                }
            }
        };
        let room = last.and_then(|last| last.checked_sub(first));
        let count = room.map_or(0, |room| room / stride + 1);
        Some(Places { variable: index as usize, first, stride, count })
    }
}
