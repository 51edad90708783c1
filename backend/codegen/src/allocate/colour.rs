//! Gives each group of one file its registers.
//!
//! Groups take the lowest registers that are free for all their segments, unless a wish names
//! others. No range is split, so tuples can leave gaps; when that costs registers, the groups that
//! ended up highest move to the front of the order and the colouring is tried again.

use super::coalesce::Groups;
use super::constraints;
use super::occupancy::Occupancy;
use super::ranges::{Ranges, Segment};
use super::registers::Registers;
use crate::mir::{Dword, DwordInfo, RegFile, RegSet};
use wavec_ir::IdMap;
use wavec_target::{Reg, Target};

/// In place of a register's number.
const UNCOLOURED: u16 = u16::MAX;

/// A group of the file. Its index in `Colouring::nodes` names it here.
struct Node {
    group: Dword,
    len: u8,
    alignment: u8,
    /// Its earliest segment, and the offset of that segment's column.
    first: Segment,
    first_offset: u8,
    end: u32,
    /// The head of its list in `Colouring::wishes`.
    wish: u32,
    /// How many instructions are shorter if it is in VCC.
    vcc_savings: u32,
    /// The first register that a copy to or from a physical one suggests.
    fixed_wish: u16,
}

/// That a node would like to start `distance` registers after `other` does.
struct Wish {
    other: u32,
    distance: i16,
    next: u32,
}

pub struct Colouring<'a> {
    groups: &'a Groups<'a>,
    file: RegFile,
    nodes: Vec<Node>,
    wishes: Vec<Wish>,
    /// What reserved registers, physical operands and calls take.
    fixed: Occupancy,
    /// How many registers there are, and how many of them cost nothing to use.
    limit: u16,
    free_of_charge: u16,
    /// Registers to take only when the others are full.
    costly: RegSet,
    mask_dwords: u8,
}

/// One try at colouring.
struct Attempt {
    occupancy: Occupancy,
    /// The first register of each node, by number within the file.
    colours: Vec<u16>,
    /// The registers in use; above the limit if some group found none.
    count: u16,
}

impl<'a> Colouring<'a> {
    pub fn new(
        target: &Target,
        registers: &Registers,
        dwords: &IdMap<Dword, DwordInfo>,
        ranges: &Ranges,
        groups: &'a Groups<'a>,
        file: RegFile,
    ) -> Self {
        let mut node_of = IdMap::filled(dwords.len(), u32::MAX);
        let mut nodes = Vec::new();
        for group in dwords.ids().filter(|&it| dwords[it].file == file && groups.is_group(it)) {
            if let Some(node) = Node::new(target, groups, group, dwords[group]) {
                node_of[group] = nodes.len() as u32;
                nodes.push(node);
            }
        }
        let mut colouring = Self {
            groups,
            file,
            nodes,
            wishes: Vec::new(),
            fixed: fixed_occupancy(registers, ranges, file),
            limit: registers.limit(file),
            free_of_charge: registers.free_of_charge(file),
            costly: registers.costly(file),
            mask_dwords: target.mask_dwords(),
        };
        colouring.collect_wishes(ranges, &node_of);
        colouring
    }

    fn collect_wishes(&mut self, ranges: &Ranges, node_of: &IdMap<Dword, u32>) {
        let groups = self.groups;
        let locate = |dword| {
            let (group, offset) = groups.locate(dword);
            (node_of[group] != u32::MAX).then_some((node_of[group], i16::from(offset)))
        };
        // A list starts with what was added last, so copies come before mere preferences.
        for is_copy in [false, true] {
            for affinity in &ranges.affinities {
                if affinity.is_copy == is_copy
                    && affinity.to.file == self.file
                    && let (Some(to), Some(from)) =
                        (locate(affinity.to.first), locate(affinity.from))
                    && to.0 != from.0
                {
                    for ((node, offset), (other, other_offset)) in [(to, from), (from, to)] {
                        let head = &mut self.nodes[node as usize].wish;
                        let next = std::mem::replace(head, self.wishes.len() as u32);
                        self.wishes.push(Wish { other, distance: other_offset - offset, next });
                    }
                }
            }
        }
        for &(register, reg) in ranges.fixed_copies.iter().rev() {
            if let Some((node, offset)) = locate(register.first)
                && let Some(first) = reg.index().checked_sub(offset as u16)
            {
                let node = &mut self.nodes[node as usize];
                if reg == Reg::VCC {
                    node.vcc_savings += 1;
                } else if first + u16::from(node.len) <= self.limit {
                    node.fixed_wish = first;
                }
            }
        }
        for (node, _) in ranges.masks.iter().filter_map(|mask| locate(mask.first)) {
            self.nodes[node as usize].vcc_savings += 1;
        }
    }

    /// Colours the groups, and records each one's first register. `false` if they do not fit.
    pub fn run(&self, positions: u32, assignment: &mut IdMap<Dword, Reg>) -> bool {
        let mut order: Vec<u32> = (0..self.nodes.len() as u32).collect();
        order.sort_by_key(|&node| self.nodes[node as usize].first.start);
        let mut best = self.attempt(&order);
        if best.count > self.free_of_charge.min(self.limit) {
            best = self.improve(best, order, self.pressure(positions));
        }
        let first = Registers::first(self.file);
        for (node, &colour) in self.nodes.iter().zip(&best.colours) {
            assignment[node.group] = Reg(first.0.saturating_add(colour));
        }
        best.count <= self.limit
    }

    fn improve(&self, mut best: Attempt, mut order: Vec<u32>, pressure: u16) -> Attempt {
        const TRIES: u32 = 2;
        const TRIES_TO_FIT: u32 = 8;
        let goal = pressure.max(self.free_of_charge).min(self.limit);
        let mut colours = best.colours.clone();
        for tries in 0..TRIES_TO_FIT {
            if best.count <= goal || tries >= TRIES && best.count <= self.limit {
                break;
            }
            order.sort_by_key(|&node| {
                let len = u16::from(self.nodes[node as usize].len);
                colours[node as usize].saturating_add(len) <= goal
            });
            let attempt = self.attempt(&order);
            colours.clone_from(&attempt.colours);
            if attempt.count < best.count {
                best = attempt;
            }
        }
        best
    }

    /// The most columns that are live at once, which no colouring can beat.
    fn pressure(&self, positions: u32) -> u16 {
        let mut changes = vec![0i32; positions as usize + 1];
        for segment in self.nodes.iter().flat_map(|node| self.groups.columns(node.group).flatten())
        {
            changes[segment.start as usize] += 1;
            changes[segment.end as usize] -= 1;
        }
        let live = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        live.max().map_or(0, |most| u16::try_from(most).unwrap_or(u16::MAX))
    }

    fn attempt(&self, order: &[u32]) -> Attempt {
        let colours = vec![UNCOLOURED; self.nodes.len()];
        let mut attempt = Attempt { occupancy: self.fixed.clone(), colours, count: 0 };
        self.fill_vcc(&mut attempt);
        for &index in order {
            let node = &self.nodes[index as usize];
            if node.fixed_wish != UNCOLOURED
                && attempt.colours[index as usize] == UNCOLOURED
                && self.fits(&attempt, node, node.fixed_wish)
            {
                self.take(&mut attempt, index, node.fixed_wish);
            }
        }
        for &index in order {
            let node = &self.nodes[index as usize];
            if attempt.colours[index as usize] == UNCOLOURED {
                match self.wished(&attempt, node).or_else(|| self.lowest(&attempt, node)) {
                    Some(colour) => self.take(&mut attempt, index, colour),
                    None => attempt.count = attempt.count.max(self.limit) + 1,
                }
            }
        }
        attempt
    }

    /// Gives VCC to the lane masks that save most for the time that they hold it.
    fn fill_vcc(&self, attempt: &mut Attempt) {
        let mut masks: Vec<(u32, u32)> = (0..)
            .zip(&self.nodes)
            .filter(|(_, node)| node.vcc_savings > 0 && node.len == self.mask_dwords)
            .map(|(index, node)| ((node.end - node.first.start) / node.vcc_savings, index))
            .collect();
        masks.sort_unstable();
        for (_, index) in masks {
            if self.fits(attempt, &self.nodes[index as usize], Reg::VCC.0) {
                self.occupy(attempt, index, Reg::VCC.0);
            }
        }
    }

    fn wished(&self, attempt: &Attempt, node: &Node) -> Option<u16> {
        let ceiling = attempt.count.max(self.free_of_charge).min(self.limit);
        let first = self.wishes.get(node.wish as usize);
        std::iter::successors(first, |wish| self.wishes.get(wish.next as usize))
            .filter_map(|wish| {
                attempt.colours[wish.other as usize].checked_add_signed(wish.distance)
            })
            .filter(|&colour| colour.saturating_add(node.len.into()) <= ceiling)
            .find(|&colour| self.fits(attempt, node, colour))
    }

    fn lowest(&self, attempt: &Attempt, node: &Node) -> Option<u16> {
        let (words, mask) = attempt.occupancy.probe(node.first);
        let starts = usize::from((self.limit + 1).saturating_sub(node.len.into()));
        let words = words.get(usize::from(node.first_offset)..)?.iter().take(starts);
        let mut free = (0..)
            .zip(words)
            .filter(|&(colour, word)| word & mask == 0 && self.fits(attempt, node, colour));
        let (lowest, _) = free.next()?;
        let is_cheap = |colour: u16| {
            let first = Registers::first(self.file).offset(colour);
            (0..node.len.into()).all(|offset| !self.costly.contains(first.offset(offset)))
        };
        if is_cheap(lowest) {
            return Some(lowest);
        }
        free.map(|(colour, _)| colour).find(|&colour| is_cheap(colour)).or(Some(lowest))
    }

    #[inline]
    fn fits(&self, attempt: &Attempt, node: &Node, colour: u16) -> bool {
        colour & u16::from(node.alignment - 1) == 0
            && (usize::from(colour)..).zip(self.groups.columns(node.group)).all(
                |(register, column)| {
                    column.iter().all(|&segment| attempt.occupancy.is_free(register, segment))
                },
            )
    }

    fn take(&self, attempt: &mut Attempt, index: u32, colour: u16) {
        self.occupy(attempt, index, colour);
        attempt.count = attempt.count.max(colour + u16::from(self.nodes[index as usize].len));
    }

    fn occupy(&self, attempt: &mut Attempt, index: u32, colour: u16) {
        attempt.colours[index as usize] = colour;
        let columns = self.groups.columns(self.nodes[index as usize].group);
        for (register, column) in (usize::from(colour)..).zip(columns) {
            column.iter().for_each(|&segment| attempt.occupancy.take(register, segment));
        }
    }
}

impl Node {
    /// `None` for a group that never holds a value.
    fn new(target: &Target, groups: &Groups, group: Dword, info: DwordInfo) -> Option<Self> {
        let firsts = (0..).zip(groups.columns(group));
        let (first_offset, first) = firsts
            .filter_map(|(offset, column)| Some((offset, *column.first()?)))
            .min_by_key(|(_, segment)| segment.start)?;
        let end = groups.columns(group).filter_map(|column| Some(column.last()?.end)).max()?;
        Some(Self {
            group,
            len: info.len,
            alignment: constraints::alignment(target, info.file, info.len),
            first,
            first_offset,
            end,
            wish: u32::MAX,
            vcc_savings: 0,
            fixed_wish: UNCOLOURED,
        })
    }
}

fn fixed_occupancy(registers: &Registers, ranges: &Ranges, file: RegFile) -> Occupancy {
    let first = Registers::first(file);
    let limit = registers.limit(file);
    let count = if file == RegFile::Scalar { Reg::VCC.0 + 2 } else { limit };
    let mut occupancy = Occupancy::new(count.into(), ranges.positions);
    let span = |start, end| Segment { start, end, ..Segment::EMPTY };
    for number in 0..count {
        let reg = first.offset(number);
        if number < limit && !registers.allocatable.contains(reg) {
            occupancy.take(number.into(), span(0, ranges.positions));
        }
    }
    for &(at, untouched) in &ranges.calls {
        let lost = RegSet::run(first, count.into()) - registers.preserved - untouched;
        lost.iter().for_each(|reg| occupancy.take(reg.index().into(), span(at, at + 1)));
    }
    for &(reg, segment) in &ranges.fixed {
        if let Some(number) = reg.0.checked_sub(first.0).filter(|&number| number < count) {
            occupancy.take(number.into(), segment);
        }
    }
    occupancy
}
