//! The dependence graph of every block, in flat tables.
//!
//! A node is a run of instructions that stay together: from a write of SCC to its last read, so
//! that SCC needs no edges, or a lane mask's definition and the reads right after it, so that
//! they can share VCC. A value is one definition of one dword, or what it held on entry.

use super::alias::Accesses;
use super::progress::{Pressure, Readers};
use super::traits::{Motion, Traits};
use crate::mir::liveness::Liveness;
use crate::mir::{Block, BlockData, Dword, Function, Inst, RegFile};
use std::ops::Range;
use wavec_ir::IdMap;
use wavec_target::Target;

wavec_ir::id!(
    /// Instructions that move as one. Ids follow the input's order.
    Node
);
wavec_ir::id!(
    /// What a dword holds between two writes in one block.
    Value
);

#[derive(Clone, Debug, Default)]
pub struct NodeData {
    /// Its instructions' indices in the block.
    pub insts: Range<u32>,
    /// The dwords that it defines for other nodes or blocks.
    pub made: Pressure,
    /// The longest chain of values that leads to it.
    pub depth: u32,
    /// Modelled cycles until the next node can start, and from then until its results can be read.
    pub issue: u32,
    pub latency: u32,
    pub is_load: bool,
    has_readers: bool,
    predecessors: Range<u32>,
    successors: Range<u32>,
    reads: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    dword: Dword,
    pub file: RegFile,
    pub outlives_block: bool,
    /// [`Node::NONE`] if it comes from another block.
    pub definer: Node,
    pub readers: Readers,
    /// The index of its latest entry in `Graph::reads`.
    last_read: u32,
}

/// One block's part of the graph.
#[derive(Clone, Debug)]
pub struct Span {
    pub block: Block,
    pub nodes: Range<u32>,
    values: Range<u32>,
    pub entry: Pressure,
}

impl Span {
    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.nodes.clone().map(Node)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.values.clone().map(Value)
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: IdMap<Node, NodeData>,
    pub values: IdMap<Value, ValueData>,
    pub spans: Vec<Span>,
    predecessors: Vec<Node>,
    successors: Vec<Node>,
    reads: Vec<Value>,
}

const NO_READ: u32 = u32::MAX;

pub fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Graph {
    pub fn new(function: &Function, liveness: &Liveness, target: &Target) -> Self {
        let size: usize = function.blocks.iter().map(|block| block.insts.len()).sum();
        let mut builder = Builder {
            graph: Graph::default(),
            current: IdMap::filled(function.dwords.len(), Value::NONE),
            first_value: Value(0),
            read_links: Vec::with_capacity(2 * size),
            last_successor: IdMap::filled(size, Node::NONE),
            traits: Vec::new(),
            joins_previous: Vec::new(),
            accesses: Accesses::default(),
            pinned: Node::NONE,
            mode_change: Node::NONE,
            mode_readers: Vec::new(),
        };
        builder.graph.nodes.reserve(size);
        builder.graph.values.reserve(2 * size);
        builder.graph.predecessors.reserve(4 * size);
        builder.graph.reads.reserve(2 * size);
        for block in function.blocks.ids() {
            if !function.blocks[block].insts.is_empty() {
                builder.add_block(function, block, liveness, target);
            }
        }
        builder.graph.link_successors();
        builder.graph
    }

    #[inline]
    pub fn predecessors(&self, node: Node) -> &[Node] {
        &self.predecessors[indices(&self.nodes[node].predecessors)]
    }

    #[inline]
    pub fn successors(&self, node: Node) -> &[Node] {
        &self.successors[indices(&self.nodes[node].successors)]
    }

    /// The values of other nodes and blocks that it reads, each once.
    #[inline]
    pub fn reads(&self, node: Node) -> &[Value] {
        &self.reads[indices(&self.nodes[node].reads)]
    }

    /// Whether nothing in the block reads what it makes.
    pub fn is_final(&self, node: Node) -> bool {
        !self.nodes[node].has_readers
    }

    fn link_successors(&mut self) {
        for &predecessor in &self.predecessors {
            self.nodes[predecessor].successors.end += 1;
        }
        let mut start = 0;
        for node in self.nodes.iter_mut() {
            let count = node.successors.end;
            node.successors = start..start;
            start += count;
        }
        self.successors = vec![Node::NONE; self.predecessors.len()];
        for node in self.nodes.ids() {
            for index in indices(&self.nodes[node].predecessors) {
                let end = &mut self.nodes[self.predecessors[index]].successors.end;
                self.successors[*end as usize] = node;
                *end += 1;
            }
        }
    }
}

struct Builder {
    graph: Graph,
    /// Each dword's latest value; one below `first_value` is another block's.
    current: IdMap<Dword, Value>,
    first_value: Value,
    /// For each entry of `Graph::reads`, the reader and the same value's entry before it.
    read_links: Vec<(Node, u32)>,
    last_successor: IdMap<Node, Node>,
    traits: Vec<Traits>,
    joins_previous: Vec<bool>,
    accesses: Accesses,
    /// The latest node that nothing moves across.
    pinned: Node,
    mode_change: Node,
    mode_readers: Vec<Node>,
}

impl Builder {
    fn add_block(
        &mut self,
        function: &Function,
        block: Block,
        liveness: &Liveness,
        target: &Target,
    ) {
        let data = &function.blocks[block];
        self.first_value = Value::from(self.graph.values.len());
        let first_node = Node::from(self.graph.nodes.len());
        (self.pinned, self.mode_change) = (Node::NONE, Node::NONE);
        self.mode_readers.clear();
        self.accesses.clear();
        self.traits.clear();
        self.traits.extend(data.insts.iter().map(|inst| Traits::of(inst, target)));
        self.group(data);

        let mut start = 0;
        while start < data.insts.len() {
            let joined = self.joins_previous[start + 1..].iter().take_while(|&&joins| joins);
            let end = start + 1 + joined.count();
            let ends_block = end == data.insts.len() && data.exit.reads_scc();
            self.add_node(&data.insts, start..end, first_node, ends_block);
            start = end;
        }

        let entry = liveness.live_in(block).pressure();
        let entry = Pressure {
            vector: entry.vector as i32,
            scalar: (entry.scalar + entry.accumulator) as i32,
        };
        let live_out = liveness.live_out(block);
        for &dword in liveness.twins(block) {
            let ValueData { definer, file, .. } = self.graph.values[self.current[dword]];
            let made = &mut self.graph.nodes[definer].made;
            *made = *made - Pressure::one(file);
        }
        let values = self.first_value.0..self.graph.values.len() as u32;
        for value in values.clone().map(Value) {
            let data = &mut self.graph.values[value];
            let is_read = data.readers.count > 0;
            data.outlives_block =
                live_out.contains(data.dword) && self.current[data.dword] == value;
            data.readers.count += u32::from(data.outlives_block);
            if data.definer != Node::NONE && data.readers.count > 0 {
                self.graph.nodes[data.definer].made += Pressure::one(data.file);
                self.graph.nodes[data.definer].has_readers |= is_read;
            }
        }
        let nodes = first_node.0..self.graph.nodes.len() as u32;
        self.graph.spans.push(Span { block, nodes, values, entry });
    }

    /// Fills `joins_previous`.
    fn group(&mut self, data: &BlockData) {
        self.joins_previous.clear();
        let mut mask = None;
        for (inst, traits) in data.insts.iter().zip(&self.traits) {
            let reads_mask =
                traits.is_vector_alu && inst.virtual_srcs().any(|src| Some(src) == mask);
            self.joins_previous.push(reads_mask);
            let defined = inst.virtual_defs().find(|def| def.file == RegFile::Scalar);
            mask = defined.filter(|_| traits.is_vector_alu).or(mask.filter(|_| reads_mask));
        }
        let mut scc_is_live = data.exit.reads_scc();
        for (joins, traits) in self.joins_previous.iter_mut().zip(&self.traits).rev() {
            scc_is_live = traits.reads_scc || (scc_is_live && !traits.writes_scc);
            *joins |= scc_is_live;
        }
    }

    fn add_node(&mut self, insts: &[Inst], range: Range<usize>, first_node: Node, is_last: bool) {
        let (predecessors, reads) =
            (self.graph.predecessors.len() as u32, self.graph.reads.len() as u32);
        let insts_range = range.start as u32..range.end as u32;
        let node = self.graph.nodes.add(NodeData { insts: insts_range, ..NodeData::default() });
        let mut is_pinned = is_last;
        for index in range {
            let (inst, traits) = (&insts[index], self.traits[index]);
            for register in inst.virtual_srcs() {
                register.dwords().for_each(|dword| self.read(node, dword, register.file));
            }
            match traits.motion {
                Motion::Free => {}
                Motion::Pinned => is_pinned = true,
                Motion::ReadsMode => {
                    self.edge(self.mode_change, node);
                    self.mode_readers.push(node);
                }
                Motion::ChangesMode => {
                    self.edge(self.mode_change, node);
                    while let Some(reader) = self.mode_readers.pop() {
                        self.edge(reader, node);
                    }
                    self.mode_change = node;
                }
                Motion::Access(access) => {
                    let mut accesses = std::mem::take(&mut self.accesses);
                    let version = self.address_version(inst);
                    accesses.add(node, inst, access, version, |from| self.edge(from, node));
                    self.accesses = accesses;
                }
            }
            for register in inst.virtual_defs() {
                register.dwords().for_each(|dword| self.write(node, dword, register.file));
            }
            let data = &mut self.graph.nodes[node];
            data.issue += traits.issue;
            data.latency = traits.latency.max(data.latency.saturating_sub(traits.issue));
            data.is_load |= traits.is_load;
        }

        let since_pinned = if self.pinned == Node::NONE { first_node } else { self.pinned };
        if is_pinned {
            (since_pinned.0..node.0).for_each(|earlier| self.edge(Node(earlier), node));
            self.pinned = node;
            self.accesses.clear();
        } else {
            self.edge(self.pinned, node);
        }
        let data = &mut self.graph.nodes[node];
        data.predecessors = predecessors..self.graph.predecessors.len() as u32;
        data.reads = reads..self.graph.reads.len() as u32;
    }

    /// Differs between two accesses through the same registers if one was written in between.
    fn address_version(&self, inst: &Inst) -> u32 {
        let address = super::alias::address(inst).into_iter().filter_map(|part| part.as_virtual());
        address.flat_map(|part| part.dwords()).map(|dword| self.current[dword].0).max().unwrap_or(0)
    }

    #[inline]
    fn edge(&mut self, from: Node, to: Node) {
        if from != Node::NONE && from != to && self.last_successor[from] != to {
            self.last_successor[from] = to;
            self.graph.predecessors.push(from);
        }
    }

    #[inline]
    fn value_of(&self, dword: Dword) -> Option<Value> {
        Some(self.current[dword]).filter(|&value| value != Value::NONE && value >= self.first_value)
    }

    #[inline]
    fn new_value(&mut self, definer: Node, dword: Dword, file: RegFile) -> Value {
        let (readers, last_read) = (Readers::default(), NO_READ);
        let data = ValueData { dword, file, outlives_block: false, definer, readers, last_read };
        self.current[dword] = self.graph.values.add(data);
        self.current[dword]
    }

    #[inline]
    fn read(&mut self, node: Node, dword: Dword, file: RegFile) {
        let value = self.value_of(dword).unwrap_or_else(|| self.new_value(Node::NONE, dword, file));
        let data = &mut self.graph.values[value];
        let definer = data.definer;
        if definer == node
            || self.read_links.get(data.last_read as usize).is_some_and(|link| link.0 == node)
        {
            return;
        }
        self.read_links.push((node, data.last_read));
        data.last_read = self.graph.reads.len() as u32;
        data.readers = Readers { count: data.readers.count + 1, ids: data.readers.ids ^ node.0 };
        self.graph.reads.push(value);
        if definer != Node::NONE {
            self.edge(definer, node);
            let depth = self.graph.nodes[definer].depth + 1;
            self.graph.nodes[node].depth = depth.max(self.graph.nodes[node].depth);
        }
    }

    #[inline]
    fn write(&mut self, node: Node, dword: Dword, file: RegFile) {
        if let Some(old) = self.value_of(dword) {
            let ValueData { definer, mut last_read, .. } = self.graph.values[old];
            self.edge(definer, node);
            while let Some(&(reader, earlier)) = self.read_links.get(last_read as usize) {
                self.edge(reader, node);
                last_read = earlier;
            }
        }
        self.new_value(node, dword, file);
    }
}
