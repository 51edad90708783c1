//! What is ready, and how many registers are live, part of the way through placing a block.

use super::graph::{Graph, Node, Span, Value};
use crate::mir::{RegFile, liveness};
use std::ops::{Add, AddAssign, Sub};
use wavec_ir::IdMap;

/// A count of live dwords, or a change in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub vector: i32,
    pub scalar: i32,
}

impl Pressure {
    pub fn one(file: RegFile) -> Self {
        let vector = i32::from(file == RegFile::Vector);
        Self { vector, scalar: 1 - vector }
    }

    pub fn max(self, other: Self) -> Self {
        Self { vector: self.vector.max(other.vector), scalar: self.scalar.max(other.scalar) }
    }

    pub fn fits(self, budget: Self) -> bool {
        self.vector <= budget.vector && self.scalar <= budget.scalar
    }

    /// Whether `change` leaves each file that it adds to within `budget`.
    pub fn admits(self, change: Self, budget: Self) -> bool {
        (change.vector <= 0 || self.vector + change.vector <= budget.vector)
            && (change.scalar <= 0 || self.scalar + change.scalar <= budget.scalar)
    }

    /// One figure for both files. A VGPR is the scarcer.
    pub fn weight(self) -> i32 {
        2 * self.vector + self.scalar
    }

    pub fn excess(self, budget: Self) -> i32 {
        (self - budget).max(Self::default()).weight()
    }
}

impl From<liveness::Pressure> for Pressure {
    fn from(pressure: liveness::Pressure) -> Self {
        Self { vector: pressure.vector as i32, scalar: pressure.scalar as i32 }
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { vector: self.vector + other.vector, scalar: self.scalar + other.scalar }
    }
}

impl AddAssign for Pressure {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { vector: self.vector - other.vector, scalar: self.scalar - other.scalar }
    }
}

/// The nodes that have yet to read a value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Readers {
    /// One more than the nodes if the value outlives the block.
    pub count: u32,
    /// The exclusive or of their ids, which is the last reader once `count` is one.
    pub ids: u32,
}

const PLACED: u32 = u32::MAX;

pub struct Progress<'a> {
    pub graph: &'a Graph,
    pub pressure: Pressure,
    /// The number of predecessors not yet placed, or `PLACED`.
    missing: IdMap<Node, u32>,
    readers: IdMap<Value, Readers>,
}

impl<'a> Progress<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            pressure: Pressure::default(),
            missing: IdMap::filled(graph.nodes.len(), 0),
            readers: IdMap::filled(graph.values.len(), Readers::default()),
        }
    }

    /// Goes back to the start of a block.
    pub fn start(&mut self, span: &Span) {
        self.pressure = span.entry;
        for node in span.nodes() {
            self.missing[node] = self.graph.predecessors(node).len() as u32;
        }
        for value in span.values() {
            self.readers[value] = self.graph.values[value].readers;
        }
    }

    #[inline]
    pub fn is_placed(&self, node: Node) -> bool {
        self.missing[node] == PLACED
    }

    #[inline]
    pub fn is_ready(&self, node: Node) -> bool {
        self.missing[node] == 0
    }

    /// What placing `node` now would do to the pressure.
    #[inline]
    pub fn change(&self, node: Node) -> Pressure {
        let last_reads = self.graph.reads(node).iter().filter(|&&v| self.readers[v].count == 1);
        last_reads.fold(self.graph.nodes[node].made, |change, &value| {
            change - Pressure::one(self.graph.values[value].file)
        })
    }

    /// What placing `node` would do to the pressure once `earlier` were placed.
    pub fn change_after(&self, node: Node, earlier: &[Node]) -> Pressure {
        let mut change = self.graph.nodes[node].made;
        for value in self.graph.reads(node) {
            let others = self.readers[*value].count as usize - 1;
            let reads_it = |other: &&Node| self.graph.reads(**other).contains(value);
            if others <= earlier.len() && others == earlier.iter().filter(reads_it).count() {
                change = change - Pressure::one(self.graph.values[*value].file);
            }
        }
        change
    }

    /// Follows only the pressure and the readers over `node`.
    #[inline]
    pub fn count(&mut self, node: Node, mut notify: impl FnMut(Node)) {
        let mut pressure = self.pressure + self.graph.nodes[node].made;
        for &value in self.graph.reads(node) {
            let readers = &mut self.readers[value];
            *readers = Readers { count: readers.count - 1, ids: readers.ids ^ node.0 };
            if readers.count == 0 {
                pressure = pressure - Pressure::one(self.graph.values[value].file);
            } else if readers.count == 1 && !self.graph.values[value].outlives_block {
                notify(Node(readers.ids));
            }
        }
        self.pressure = pressure;
    }

    /// Places a ready node. `notify` gets the nodes that became ready or a value's last reader.
    #[inline]
    pub fn place(&mut self, node: Node, mut notify: impl FnMut(Node)) {
        debug_assert!(self.is_ready(node), "a node is placed after its predecessors");
        self.count(node, &mut notify);
        self.missing[node] = PLACED;
        for &successor in self.graph.successors(node).iter().rev() {
            self.missing[successor] -= 1;
            if self.missing[successor] == 0 {
                notify(successor);
            }
        }
    }
}
