//! Brings every branch within reach of its target.
//!
//! A branch that cannot reach goes to an *island* on the way: a jump to the same target, which may
//! in turn go to another. Unlike a computed jump, that needs no register and leaves SCC alone.
//! Islands gather at evenly spaced sites, one for each target, and other code jumps over them.

use super::stream::{Insertions, Item, Label, Role, Stream, wait_for_stores};
use std::collections::BTreeMap;
use wavec_ir::IdMap;
use wavec_target::{Hazard, Opcode, Remedy, Target};

/// Where everything starts, in bytes.
pub struct Offsets {
    /// One for each item, and then the end.
    pub items: Vec<u32>,
    pub labels: IdMap<Label, u32>,
}

impl Offsets {
    fn of(stream: &Stream, target: &Target) -> Self {
        let mut items = Vec::with_capacity(stream.items.len() + 1);
        let mut labels = IdMap::filled(stream.label_count, 0);
        let mut offset = 0;
        for (index, item) in stream.items.iter().enumerate() {
            if let Role::Label(label) = item.role {
                labels[label] = offset;
            }
            items.push(offset);
            offset += item.size(stream.items.get(index + 1), target);
        }
        items.push(offset);
        Self { items, labels }
    }

    /// The immediate of the branch at `index`: dwords from its end to `label`.
    pub fn displacement(&self, index: usize, label: Label) -> i64 {
        (i64::from(self.labels[label]) - i64::from(self.items[index + 1])) / 4
    }
}

/// A branch's reach in bytes, either way.
const REACH: u32 = 4 * i16::MAX as u32;
/// The distance between sites. A branch hops two or three, which leaves one for growth.
const SPACING: u32 = REACH / 4;
/// Rounds beyond one for each site, for branches that other islands push out of reach.
const SPARE_ROUNDS: u32 = 16;

/// `None` if so many branches pass one site that its islands do not fit between two others.
pub fn run(stream: &mut Stream, target: &Target) -> Option<Offsets> {
    let mut offsets = Offsets::of(stream, target);
    for _ in 0..offsets.items[stream.items.len()] / SPACING + SPARE_ROUNDS {
        // Distances only grow, so no branch is lengthened twice.
        while lengthen_faulty_branches(stream, &offsets, target) {
            offsets = Offsets::of(stream, target);
        }
        if !add_islands(stream, &offsets, target) {
            return Some(offsets);
        }
        offsets = Offsets::of(stream, target);
    }
    None
}

/// Puts an `s_nop` after each branch whose distance the processor mishandles. Says whether there was any.
fn lengthen_faulty_branches(stream: &mut Stream, offsets: &Offsets, target: &Target) -> bool {
    let remedy = target.hazard(Hazard::BranchDistance).map(|rule| rule.remedy);
    let Some(Remedy::OtherDistance(faulty)) = remedy else { return false };
    let mut insertions = Insertions::new();
    for (index, item) in stream.items.iter().enumerate() {
        if item.branch_target().is_some_and(|to| offsets.displacement(index, to) == faulty.into()) {
            insertions.push((index + 1, Item::control(Opcode::s_nop, 0, Role::Plain)));
        }
    }
    stream.insert(&insertions);
    !insertions.is_empty()
}

/// Takes each branch that is out of reach one hop further. Says whether there was any.
fn add_islands(stream: &mut Stream, offsets: &Offsets, target: &Target) -> bool {
    let mut islands: BTreeMap<(u32, Label), Label> = BTreeMap::new();
    for index in 0..stream.items.len() {
        let Some(far) = stream.items[index].branch_target() else { continue };
        let displacement = offsets.displacement(index, far);
        if i16::try_from(displacement).is_err() {
            let here = offsets.items[index] / SPACING;
            let site = if displacement > 0 { here + 3 } else { here - 2 };
            let near = *islands.entry((site, far)).or_insert_with(|| stream.new_label());
            if let Role::Branch(to) | Role::Jump(to) = &mut stream.items[index].role {
                *to = near;
            }
        }
    }

    let islands: Vec<_> = islands.into_iter().collect();
    let mut insertions = Insertions::new();
    for site in islands.chunk_by(|a, b| a.0.0 == b.0.0) {
        let first = offsets.items.partition_point(|&offset| offset < site[0].0.0 * SPACING);
        let index = gap_near(&stream.items, first);
        let beyond = stream.items[index - 1].falls_through().then(|| stream.new_label());
        let mut add = |item| insertions.push((index, item));
        if beyond.is_some() && target.hazard(Hazard::LdsAndVmemAcrossBranch).is_some() {
            add(Item::plain(wait_for_stores()));
        }
        beyond.map(Item::jump).into_iter().for_each(&mut add);
        for &((_, far), near) in site {
            add(Item::marker(Role::Label(near)));
            add(Item::jump(far));
        }
        beyond.map(|label| Item::marker(Role::Label(label))).into_iter().for_each(add);
    }
    stream.insert(&insertions);
    !insertions.is_empty()
}

/// An index a little before `limit` where islands may go: after a jump if there is one, and never
/// inside a pair or a clause.
fn gap_near(items: &[Item], limit: usize) -> usize {
    const SIGHT: usize = 256;
    let start = limit - SIGHT;
    if let Some(jump) = items[start..limit].iter().rposition(|item| !item.falls_through()) {
        return start + jump + 1;
    }
    let clause = items[start..limit].iter().rposition(|item| item.inst.opcode == Opcode::s_clause);
    match clause {
        Some(clause) => start + clause,
        None if items[limit].role == Role::DualSecond => limit + 1,
        None => limit,
    }
}
