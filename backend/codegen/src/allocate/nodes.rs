//! The groups of one file as colouring sees them, each with the wishes that concern it.

use super::coalesce::Groups;
use super::constraints;
use super::ranges::Segment;
use super::wishes::{Relation, Wishes};
use crate::mir::{Dword, DwordInfo, RegFile, Virtual};
use wavec_ir::IdMap;
use wavec_target::{Reg, Target};

wavec_ir::id!(
    /// A group that holds a value somewhere.
    Node
);

pub struct NodeData {
    pub group: Dword,
    pub len: u8,
    pub alignment: u8,
    /// Its earliest segment, and the offset of that segment's column.
    pub first: Segment,
    pub first_offset: u8,
    pub end: u32,
    /// How many instructions are shorter if it is in VCC.
    pub vcc_savings: u32,
    /// The number of its first register that would save a copy to or from a physical one.
    pub fixed_wish: Option<u16>,
    /// The heads of its lists of links: those that wish for the same register, and the others.
    attractions: u32,
    repulsions: u32,
}

/// A wish between a part of one node and a part of `other`, each an offset and a length.
pub struct Link {
    pub own: (u8, u8),
    pub other: Node,
    pub others: (u8, u8),
    next: u32,
}

pub struct Nodes {
    pub data: IdMap<Node, NodeData>,
    links: Vec<Link>,
}

impl Nodes {
    pub fn new(
        target: &Target,
        dwords: &IdMap<Dword, DwordInfo>,
        groups: &Groups,
        wishes: &Wishes,
        file: RegFile,
    ) -> Self {
        let mut nodes = Self { data: IdMap::default(), links: Vec::new() };
        let mut node_of: IdMap<Dword, _> = IdMap::filled(dwords.len(), Node::NONE);
        let is_of_file = |&group: &Dword| dwords[group].file == file && groups.is_group(group);
        nodes.data.reserve_exact(dwords.ids().filter(is_of_file).count());
        for group in dwords.ids().filter(is_of_file) {
            if let Some(data) = NodeData::new(target, groups, group, dwords[group]) {
                node_of[group] = nodes.data.add(data);
            }
        }
        let locate = |register: Virtual| {
            let (group, offset) = groups.locate(register.first);
            (node_of[group] != Node::NONE).then_some((node_of[group], (offset, register.len)))
        };

        // A list starts with what was added last, so copies come before mere preferences.
        let copies = wishes.copies.iter().map(|copy| (copy.to, Relation::Same, copy.from));
        for (a, relation, b) in wishes.relations.iter().copied().chain(copies) {
            if a.file == file
                && let (Some(a), Some(b)) = (locate(a), locate(b))
                && a.0 != b.0
            {
                nodes.link(a, relation, b);
                nodes.link(b, relation, a);
            }
        }
        for &(register, reg) in &wishes.fixed_copies {
            if let Some((node, (offset, _))) = locate(register) {
                let data = &mut nodes.data[node];
                data.vcc_savings += u32::from(reg == Reg::VCC);
                if reg.is_sgpr() || reg.is_vgpr() {
                    data.fixed_wish = data.fixed_wish.or(reg.index().checked_sub(offset.into()));
                }
            }
        }
        for (node, _) in wishes.masks.iter().filter_map(|&mask| locate(mask)) {
            nodes.data[node].vcc_savings += 1;
        }
        nodes
    }

    #[inline]
    pub fn attractions(&self, data: &NodeData) -> impl Iterator<Item = &Link> {
        self.list(data.attractions)
    }

    #[inline]
    pub fn repulsions(&self, data: &NodeData) -> impl Iterator<Item = &Link> {
        self.list(data.repulsions)
    }

    #[inline]
    fn list(&self, head: u32) -> impl Iterator<Item = &Link> {
        let first = self.links.get(head as usize);
        std::iter::successors(first, |link| self.links.get(link.next as usize))
    }

    fn link(&mut self, (node, own): (Node, (u8, u8)), relation: Relation, to: (Node, (u8, u8))) {
        let data = &mut self.data[node];
        let head =
            if relation == Relation::Same { &mut data.attractions } else { &mut data.repulsions };
        let next = std::mem::replace(head, self.links.len() as u32);
        self.links.push(Link { own, other: to.0, others: to.1, next });
    }
}

impl NodeData {
    /// `None` for a group that never holds a value.
    fn new(target: &Target, groups: &Groups, group: Dword, info: DwordInfo) -> Option<Self> {
        let (mut earliest, mut end) = (None::<(u8, Segment)>, 0);
        for (offset, column) in (0..).zip(groups.columns(group)) {
            if let (Some(&first), Some(last)) = (column.first(), column.last()) {
                earliest =
                    earliest.filter(|it| it.1.start <= first.start).or(Some((offset, first)));
                end = end.max(last.end);
            }
        }
        let (first_offset, first) = earliest?;
        Some(Self {
            group,
            len: info.len,
            alignment: constraints::alignment(target, info.file, info.len),
            first,
            first_offset,
            end,
            vcc_savings: 0,
            fixed_wish: None,
            attractions: u32::MAX,
            repulsions: u32::MAX,
        })
    }
}
