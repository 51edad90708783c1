//! Cuts variables into cells, so that every scalar that is accessed covers whole ones.

use super::uses::{Touch, Uses, touches};
use std::ops::Range;
use wavec_ir::{Body, Type, Types};

/// Aggregates nested deeper are left in memory.
const MAX_DEPTH: u32 = 8;
/// Bounds the walk of an aggregate whose members take no room.
const MAX_MEMBERS: u32 = 4096;

#[derive(Clone, Copy)]
pub struct Cell {
    pub offset: u32,
    pub ty: Type,
}

impl Cell {
    pub fn bytes(self) -> u32 {
        self.ty.bits() / 8
    }
}

pub struct Cells {
    pub all: Vec<Cell>,
    /// For each variable, the index of the cell that holds each byte.
    at: Vec<Vec<u32>>,
}

/// Whether a value of this type is read and written one element at a time.
pub fn splits_by_lane(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits().is_multiple_of(8)
}

/// Calls `visit` with the offset and type of each scalar in a `ty`. `None` if they are too many.
fn scalars(
    types: &Types,
    (ty, offset): (Type, u32),
    (depth, members): (u32, &mut u32),
    visit: &mut impl FnMut(u32, Type),
) -> Option<()> {
    if let Some(id) = ty.aggregate() {
        for index in 0..types.member_count(id) {
            let (member, at) = types.member(id, index);
            *members = members.checked_sub(1)?;
            scalars(types, (member, offset + at as u32), (depth.checked_sub(1)?, members), visit)?;
        }
    } else if splits_by_lane(ty) {
        (0..ty.lanes()).for_each(|lane| visit(offset + lane * ty.element_bits() / 8, ty.element()));
    } else {
        visit(offset, ty);
    }
    Some(())
}

/// What the accesses say about one offset of a variable.
#[derive(Clone, Copy, Default)]
struct Edge {
    is_cut: bool,
    /// The type of the first scalar that starts here.
    ty: Option<Type>,
}

impl Cells {
    pub fn cut(body: &Body, types: &Types, uses: &mut Uses) -> Self {
        let lengths = uses.variables.iter().map(|v| if v.stays { 0 } else { v.size as usize + 1 });
        let mut edges: Vec<Vec<Edge>> = lengths.map(|len| vec![Edge::default(); len]).collect();
        for &value in body.blocks.iter().flat_map(|block| &block.insts) {
            for touch in touches(body, types, value) {
                let Some(places) = uses.places(&touch) else { continue };
                let edges = &mut edges[places.variable];
                let is_cut = places.offsets().all(|at| mark(edges, types, &touch, at).is_some());
                uses.variables[places.variable].stays |= !is_cut;
            }
        }
        let mut cells = Self { all: Vec::new(), at: Vec::new() };
        edges.iter().for_each(|edges| cells.add_variable(edges));
        cells
    }

    fn add_variable(&mut self, edges: &[Edge]) {
        let mut at = Vec::with_capacity(edges.len());
        let mut offset = 0;
        while offset + 1 < edges.len() {
            let next_cut = (offset + 1..edges.len()).take(8).find(|&end| edges[end].is_cut);
            let room = next_cut.unwrap_or(edges.len() - 1) - offset;
            // Bytes that are only copied go in dwords.
            let exact = edges[offset].ty.filter(|ty| ty.bits() as usize == 8 * room && room <= 8);
            let bytes = if room >= 4 && offset % 4 == 0 { 4 } else { room.min(2 - offset % 2) };
            let cell =
                Cell { offset: offset as u32, ty: exact.unwrap_or(Type::int(8 * bytes as u32)) };
            offset += cell.bytes() as usize;
            at.resize(offset, self.all.len() as u32);
            self.all.push(cell);
        }
        self.at.push(at);
    }

    /// The cells that hold these bytes of a variable.
    pub fn within(&self, variable: usize, offset: u32, bytes: u64) -> Range<usize> {
        match self.at[variable][offset as usize..][..bytes as usize] {
            [] => 0..0,
            [first, .., last] | [first @ last] => first as usize..last as usize + 1,
        }
    }
}

fn mark(edges: &mut [Edge], types: &Types, touch: &Touch, offset: u32) -> Option<()> {
    edges[offset as usize].is_cut = true;
    edges[offset as usize + touch.bytes as usize].is_cut = true;
    if touch.ty == Type::VOID {
        return Some(());
    }
    let mut fits = true;
    scalars(types, (touch.ty, offset), (MAX_DEPTH, &mut { MAX_MEMBERS }), &mut |at, ty| {
        let edge = &mut edges[at as usize];
        *edge = Edge { is_cut: true, ty: edge.ty.or(Some(ty)) };
        edges[at as usize + types.store_size(ty) as usize].is_cut = true;
        fits &= ty.bits().next_multiple_of(8) <= Type::MAX_INT_BITS;
    })?;
    fits.then_some(())
}
