//! Gives each group of one file its registers.
//!
//! In the order of their definitions, groups take the lowest registers that are free for all their
//! segments, unless a wish names others that cost nothing. No range is split, so tuples can leave
//! gaps. When that costs registers, the colouring is tried again: with the widest groups first, and
//! then with those that ended up highest moved to the front.

use super::coalesce::Groups;
use super::nodes::{Link, Node, NodeData, Nodes};
use super::occupancy::Occupancy;
use super::ranges::{Ranges, Segment};
use super::registers::Registers;
use crate::mir::{Dword, RegFile, RegSet};
use std::cmp::Reverse;
use wavec_ir::IdMap;
use wavec_target::{Reg, Target};

/// In place of a register's number.
const UNCOLOURED: u16 = u16::MAX;

pub struct Colouring<'a> {
    target: &'a Target,
    groups: &'a Groups<'a>,
    nodes: &'a Nodes,
    file: RegFile,
    registers: &'a Registers,
    ranges: &'a Ranges,
    /// How many registers there are.
    limit: u16,
    /// How many it is impossible, or pointless, to get below.
    goal: u16,
    /// Registers to take only when the others are full.
    costly: RegSet,
}

/// One try at colouring.
struct Attempt {
    occupancy: Occupancy,
    /// The first register of each node, by number within the file.
    colours: IdMap<Node, u16>,
    /// The registers in use; above the limit if some group found none.
    count: u16,
    /// Whether a group may leave a gap for a wish that it be apart from another.
    heeds_repulsions: bool,
}

impl<'a> Colouring<'a> {
    pub fn new(
        target: &'a Target,
        registers: &'a Registers,
        ranges: &'a Ranges,
        groups: &'a Groups<'a>,
        nodes: &'a Nodes,
        file: RegFile,
    ) -> Self {
        let (limit, free_of_charge) = (registers.limit(file), registers.free_of_charge(file));
        let goal = match free_of_charge < limit {
            true => pressure(groups, nodes, ranges.positions).clamp(free_of_charge, limit),
            false => limit,
        };
        Self {
            target,
            groups,
            nodes,
            file,
            registers,
            ranges,
            limit,
            goal,
            costly: registers.costly(file),
        }
    }

    /// Colours the groups, and records each one's first register. `false` if they do not fit.
    pub fn run(&self, firsts: &mut IdMap<Dword, Reg>) -> bool {
        const TRIES: u32 = 4;
        let data = &self.nodes.data;
        let mut order: Vec<Node> = data.ids().collect();
        order.sort_by_key(|&node| data[node].first.start);
        let mut best = self.attempt(&order, true);
        let mut colours = IdMap::default();
        let good_enough = (self.goal + self.goal / 64).min(self.limit);
        for tries in 1..TRIES {
            if best.count <= good_enough {
                break;
            } else if tries == 1 {
                order.sort_by_key(|&node| Reverse(data[node].len));
            } else {
                let end = |node: Node| u16::saturating_add(colours[node], data[node].len.into());
                order.sort_by_key(|&node| end(node) <= self.goal);
            }
            let attempt = self.attempt(&order, tries == 1);
            colours = attempt.colours.clone();
            if attempt.count < best.count {
                best = attempt;
            }
        }
        let first = Registers::first(self.file);
        for (node, &colour) in data.iter().zip(best.colours.iter()) {
            firsts[node.group] = Reg(first.0.saturating_add(colour));
        }
        best.count <= self.limit
    }

    fn attempt(&self, order: &[Node], heeds_repulsions: bool) -> Attempt {
        let colours = IdMap::filled(order.len(), UNCOLOURED);
        let occupancy = fixed_occupancy(self.registers, self.ranges, self.file);
        let mut attempt = Attempt { occupancy, colours, count: 0, heeds_repulsions };
        self.fill_vcc(&mut attempt);
        for &node in order {
            let data = &self.nodes.data[node];
            if let Some(colour) = data.fixed_wish
                && colour + u16::from(data.len) <= self.limit
                && attempt.colours[node] == UNCOLOURED
                && self.fits(&attempt, data, colour)
            {
                self.take(&mut attempt, node, colour);
            }
        }
        for &node in order {
            let data = &self.nodes.data[node];
            if attempt.colours[node] == UNCOLOURED {
                match self.attracted(&attempt, data).or_else(|| self.lowest(&attempt, data)) {
                    Some(colour) => self.take(&mut attempt, node, colour),
                    None => attempt.count = attempt.count.max(self.limit).saturating_add(1),
                }
            }
        }
        attempt
    }

    /// Gives VCC to the lane masks that save most for the time that they hold it.
    fn fill_vcc(&self, attempt: &mut Attempt) {
        let data = &self.nodes.data;
        let mut masks: Vec<(u32, Node)> = (data.iter().zip(data.ids()))
            .filter(|(it, _)| it.vcc_savings > 0 && it.len == self.target.mask_dwords())
            .map(|(it, node)| ((it.end - it.first.start) / it.vcc_savings, node))
            .collect();
        masks.sort_unstable();
        for (_, node) in masks {
            if self.fits(attempt, &data[node], Reg::VCC.0) {
                self.occupy(attempt, node, Reg::VCC.0);
            }
        }
    }

    /// Whether `node` can have `colour` without adding to the registers that count.
    #[inline]
    fn is_paid_for(&self, attempt: &Attempt, node: &NodeData, colour: u16) -> bool {
        colour.saturating_add(node.len.into()) <= attempt.count.clamp(self.goal, self.limit)
    }

    fn attracted(&self, attempt: &Attempt, node: &NodeData) -> Option<u16> {
        self.nodes.attractions(node).find_map(|link| {
            let there = attempt.colours[link.other].saturating_add(link.others.0.into());
            let colour = there.checked_sub(link.own.0.into())?;
            (self.is_paid_for(attempt, node, colour) && self.fits(attempt, node, colour))
                .then_some(colour)
        })
    }

    /// The lowest free registers that go against no wish, or else against the fewest.
    fn lowest(&self, attempt: &Attempt, node: &NodeData) -> Option<u16> {
        const CANDIDATES: u32 = 8;
        let (words, mask) = attempt.occupancy.probe(node.first);
        let starts = usize::from((self.limit + 1).saturating_sub(node.len.into()));
        let words = words.get(usize::from(node.first_offset)..)?.get(..starts)?;
        let (mut next, mut tried, mut best) = (0, 0, None::<(u32, u16)>);
        while let Some(taken) = words[next..].iter().position(|word| word & mask == 0) {
            let colour = (next + taken) as u16;
            next += taken + 1;
            if best.is_some() && (tried >= CANDIDATES || !self.is_paid_for(attempt, node, colour)) {
                break;
            }
            if self.fits(attempt, node, colour) {
                let offence = self.offence(attempt, node, colour);
                if offence == 0 {
                    return Some(colour);
                }
                best = best.filter(|it| it.0 <= offence).or(Some((offence, colour)));
                tried += u32::from(offence != u32::MAX);
            }
        }
        best.map(|(_, colour)| colour)
    }

    /// How many wishes `colour` goes against; the greatest number for a costly register.
    #[inline]
    fn offence(&self, attempt: &Attempt, node: &NodeData, colour: u16) -> u32 {
        const LINKS: usize = 8;
        let first = Registers::first(self.file).offset(colour);
        if (0..node.len.into()).any(|offset| self.costly.contains(first.offset(offset))) {
            return u32::MAX;
        }
        let span = |colour: u16, (offset, len): (u8, u8)| {
            let start = u32::from(colour) + u32::from(offset);
            start..start + u32::from(len)
        };
        let overlaps = |link: &&Link| {
            let (own, other) =
                (span(colour, link.own), span(attempt.colours[link.other], link.others));
            own.start < other.end && other.start < own.end
        };
        let heeded = if attempt.heeds_repulsions { LINKS } else { 0 };
        self.nodes.repulsions(node).take(heeded).filter(overlaps).count() as u32
    }

    #[inline]
    fn fits(&self, attempt: &Attempt, node: &NodeData, colour: u16) -> bool {
        let mut columns = (usize::from(colour)..).zip(self.groups.columns(node.group));
        colour & u16::from(node.alignment - 1) == 0
            && columns.all(|(register, column)| attempt.occupancy.is_free(register, column))
    }

    fn take(&self, attempt: &mut Attempt, node: Node, colour: u16) {
        self.occupy(attempt, node, colour);
        attempt.count = attempt.count.max(colour + u16::from(self.nodes.data[node].len));
    }

    fn occupy(&self, attempt: &mut Attempt, node: Node, colour: u16) {
        attempt.colours[node] = colour;
        let columns = self.groups.columns(self.nodes.data[node].group);
        for (register, column) in (usize::from(colour)..).zip(columns) {
            column.iter().for_each(|&segment| attempt.occupancy.take(register, segment));
        }
    }
}

/// The most columns that are live at once, which no colouring can beat.
fn pressure(groups: &Groups, nodes: &Nodes, positions: u32) -> u16 {
    let mut changes = vec![0i32; positions as usize + 1];
    for node in nodes.data.iter() {
        groups.columns(node.group).flatten().for_each(|segment| {
            changes[segment.start as usize] += 1;
            changes[segment.end as usize] -= 1;
        });
    }
    let (mut live, mut most) = (0, 0);
    for change in changes {
        live += change;
        most = most.max(live);
    }
    u16::try_from(most).unwrap_or(u16::MAX)
}

/// What reserved registers, physical operands and calls take.
fn fixed_occupancy(registers: &Registers, ranges: &Ranges, file: RegFile) -> Occupancy {
    let first = Registers::first(file);
    let limit = registers.limit(file);
    let count = if file == RegFile::Scalar { Reg::VCC.0 + 2 } else { limit };
    let mut occupancy = Occupancy::new(count.into(), ranges.positions);
    let span = |start, end| Segment { start, end, ..Segment::EMPTY };
    for reg in (RegSet::run(first, limit.into()) - registers.allocatable).iter() {
        occupancy.take(reg.index().into(), span(0, ranges.positions));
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
