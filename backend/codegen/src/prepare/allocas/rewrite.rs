//! Replaces the accesses of promoted variables, in one walk of the dominator tree.
//!
//! Each variable's address becomes zero, so that a pointer into it is its own offset, which an
//! access at an unknown offset compares with each place where it could be.

use super::cells::{Cells, splits_by_lane};
use super::phis;
use super::uses::{Places, Touch, Uses, touches};
use crate::edit::{Builder, Replacements};
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, IntPredicate, Op, Type, Types, Value};

struct Rewriter<'a> {
    builder: Builder<'a>,
    types: &'a Types,
    cells: &'a Cells,
    /// What each cell holds at this point.
    current: Vec<Value>,
    /// The cells written in the dominators of this point, and what they held before.
    history: Vec<(usize, Value)>,
}

pub fn run(body: &mut Body, types: &Types, uses: &Uses, cells: &Cells) {
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    let phi_cells = phis::place(body, types, (uses, cells), (&cfg, &dominators));
    let current = cells.all.iter().map(|cell| body.undef(cell.ty)).collect();
    let builder = Builder::new(body, Body::ENTRY);
    let mut rewriter = Rewriter { builder, types, cells, current, history: Vec::new() };
    // For each block, its new phis' values from each predecessor in turn.
    let mut arrivals: IdMap<Block, Vec<(Block, Value)>> =
        IdMap::filled(phi_cells.len(), Vec::new());
    let mut replacements = Replacements::default();
    let mut path: Vec<(Block, usize)> = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, mark)) = path.pop_if(|top| top.0 != dominators.parent(block)) {
            for (cell, value) in rewriter.history.drain(mark..).rev() {
                rewriter.current[cell] = value;
            }
        }
        path.push((block, rewriter.history.len()));
        rewriter.builder.block = block;
        let old = std::mem::take(&mut rewriter.builder.body.blocks[block].insts);
        for &cell in &phi_cells[block] {
            let phi = rewriter.builder.phi(cells.all[cell].ty);
            rewriter.set(cell, phi);
        }
        for value in old {
            if let Some(new) = rewriter.instruction(value, uses) {
                replacements.set(value, new);
            }
        }
        for &next in &rewriter.builder.body.blocks[block].successors {
            if arrivals[next].last().is_none_or(|last| last.0 != block) {
                arrivals[next]
                    .extend(phi_cells[next].iter().map(|&cell| (block, rewriter.current[cell])));
            }
        }
    }
    for block in body.blocks.ids() {
        let count = phi_cells[block].len();
        for index in 0..count {
            let incoming: Vec<_> =
                arrivals[block][index..].iter().step_by(count).copied().collect();
            body.set_incoming(body.blocks[block].insts[index], &incoming);
        }
    }
    replacements.apply(body);
}

impl Rewriter<'_> {
    fn set(&mut self, cell: usize, value: Value) {
        self.history.push((cell, std::mem::replace(&mut self.current[cell], value)));
    }

    /// Places `value` or what stands for it, and gives the replacement of its result.
    fn instruction(&mut self, value: Value, uses: &Uses) -> Option<Value> {
        let inst = self.builder.body[value];
        if matches!(inst.op, Op::Alloca { .. }) && uses.is_promoted(value) {
            return Some(self.builder.constant(inst.ty, 0));
        }
        let touches = touches(self.builder.body, self.types, value);
        let side = |index: usize| touches.get(index).and_then(|touch| uses.places(touch));
        self.builder.line = inst.line;
        match (inst.op, side(0), side(1)) {
            (Op::Load(_), Some(places), _) => return Some(self.load(&touches[0], places)),
            (Op::Store(_), Some(places), _) => {
                self.store(&touches[0], places, self.builder.body.arg(value, 1));
            }
            (Op::MemSet(_), Some(places), _) => {
                self.fill(places, touches[0].bytes, self.builder.body.arg(value, 1));
            }
            (_, to, from) if to.is_some() || from.is_some() => {
                self.copy((&touches[0], to), (&touches[1], from));
            }
            _ => {
                // Offsets from zero are not addresses of an object.
                if inst.op == Op::PtrAdd && uses.is_promoted(value) {
                    self.builder.body[value].flags = Default::default();
                }
                self.builder.place(value);
            }
        }
        None
    }

    /// Whether the access is at `offset`; `None` if it can be nowhere else.
    fn is_at(&mut self, touch: &Touch, places: Places, offset: u32) -> Option<Value> {
        (places.count > 1).then(|| {
            let actual = self.builder.reinterpret(touch.pointer, Type::I32);
            self.builder.compare_with(IntPredicate::Eq, actual, offset.into())
        })
    }

    fn load(&mut self, touch: &Touch, places: Places) -> Value {
        let mut result = self.read(places.variable, places.first, touch.ty);
        for offset in places.offsets().skip(1) {
            let there = self.read(places.variable, offset, touch.ty);
            let is_there = self.is_at(touch, places, offset).expect("there are several places");
            result = self.builder.select(is_there, there, result);
        }
        result
    }

    fn store(&mut self, touch: &Touch, places: Places, value: Value) {
        for offset in places.offsets() {
            let condition = self.is_at(touch, places, offset);
            self.write(places.variable, offset, value, condition);
        }
    }

    /// A copy between two variables may read parts of cells.
    fn read(&mut self, variable: usize, offset: u32, ty: Type) -> Value {
        if let Some(id) = ty.aggregate() {
            return (0..self.types.member_count(id)).fold(
                self.builder.body.undef(ty),
                |all, index| {
                    let (member, at) = self.types.member(id, index);
                    let member = self.read(variable, offset + at as u32, member);
                    self.builder.emit(Op::InsertValue(index as u32), ty, &[all, member])
                },
            );
        }
        if splits_by_lane(ty) {
            return (0..ty.lanes()).fold(self.builder.body.undef(ty), |vector, lane| {
                let element =
                    self.read(variable, offset + lane * ty.element_bits() / 8, ty.element());
                self.builder.insert(vector, element, lane)
            });
        }
        let bytes = self.types.store_size(ty);
        let (cells, whole) =
            (self.cells.within(variable, offset, bytes), Type::int(8 * bytes as u32));
        if cells.len() == 1 && ty.bits() == self.cells.all[cells.start].ty.bits() {
            return self.builder.reinterpret(self.current[cells.start], ty);
        }
        let mut joined = None;
        for index in cells {
            let cell = self.cells.all[index];
            if self.builder.body[self.current[index]].op == Op::Undef {
                continue;
            }
            let bits = self.builder.reinterpret(self.current[index], Type::int(cell.ty.bits()));
            let (below, above) =
                (offset.saturating_sub(cell.offset), cell.offset.saturating_sub(offset));
            let bits = self.builder.with_constant(Op::LShr, bits, 8 * u64::from(below));
            let bits = self.builder.resize(bits, whole);
            let part = self.builder.with_constant(Op::Shl, bits, 8 * u64::from(above));
            joined = Some(joined.map_or(part, |low| self.builder.binary(Op::Or, low, part)));
        }
        let Some(joined) = joined else { return self.builder.body.undef(ty) };
        let bits = self.builder.resize(joined, Type::int(ty.bits()));
        self.builder.reinterpret(bits, ty)
    }

    /// Writes `value`, if there is no condition or it holds.
    fn write(&mut self, variable: usize, offset: u32, value: Value, condition: Option<Value>) {
        let ty = self.builder.ty(value);
        if let Some(id) = ty.aggregate() {
            for index in 0..self.types.member_count(id) {
                let (member, at) = self.types.member(id, index);
                let member = self.builder.emit(Op::ExtractValue(index as u32), member, &[value]);
                self.write(variable, offset + at as u32, member, condition);
            }
            return;
        }
        if splits_by_lane(ty) {
            for lane in 0..ty.lanes() {
                let element = self.builder.extract(value, lane);
                self.write(variable, offset + lane * ty.element_bits() / 8, element, condition);
            }
            return;
        }
        for index in self.cells.within(variable, offset, self.types.store_size(ty)) {
            let cell = self.cells.all[index];
            let mut part = value;
            if cell.ty.bits() != ty.bits() {
                part = self.builder.reinterpret(part, Type::int(ty.bits()));
                part =
                    self.builder.with_constant(Op::LShr, part, 8 * u64::from(cell.offset - offset));
                part = self.builder.resize(part, Type::int(cell.ty.bits()));
            }
            part = self.builder.reinterpret(part, cell.ty);
            let old = self.current[index];
            if let Some(condition) = condition.filter(|_| self.builder.body[old].op != Op::Undef) {
                part = self.builder.select(condition, part, old);
            }
            self.set(index, part);
        }
    }

    fn fill(&mut self, places: Places, bytes: u64, byte: Value) {
        const EVERY_BYTE: u64 = u64::MAX / 0xff;
        for index in self.cells.within(places.variable, places.first, bytes) {
            let ty = self.cells.all[index].ty;
            let bits = self.builder.resize(byte, Type::int(ty.bits()));
            let bits = match self.builder.body.as_constant(bits) {
                Some(byte) => self.builder.constant(Type::int(ty.bits()), byte * EVERY_BYTE),
                None => self.builder.with_constant(Op::Mul, bits, EVERY_BYTE),
            };
            let value = self.builder.reinterpret(bits, ty);
            self.set(index, value);
        }
    }

    /// Copies cell by cell. Either side may be in memory.
    fn copy(&mut self, to: (&Touch, Option<Places>), from: (&Touch, Option<Places>)) {
        let guide = to.1.or(from.1).expect("one side is promoted");
        let mut pieces = Vec::new();
        for index in self.cells.within(guide.variable, guide.first, to.0.bytes) {
            let cell = self.cells.all[index];
            let at = cell.offset - guide.first;
            pieces.push(match from.1 {
                Some(places) => (at, self.read(places.variable, places.first + at, cell.ty)),
                None => {
                    let address = self.builder.offset(from.0.pointer, at.into());
                    (at, self.builder.load(cell.ty, address, from.0.access.at_offset(at.into())))
                }
            });
        }
        for (at, value) in pieces {
            match to.1 {
                Some(places) => self.write(places.variable, places.first + at, value, None),
                None => {
                    let address = self.builder.offset(to.0.pointer, at.into());
                    self.builder.store(address, value, to.0.access.at_offset(at.into()));
                }
            }
        }
    }
}
