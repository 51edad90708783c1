//! Joins virtual registers that are copied to each other into groups, which are coloured as one.
//!
//! A group is named by the first dword of its widest member and has a *column* for each dword of
//! that member: the segments that will share one physical register. A narrower group joins at an
//! offset only if it lies wholly inside, so no group is wider than some virtual register. Segments
//! of one column may overlap only where they hold the same value.

use super::constraints;
use super::ranges::{Ranges, Segment};
use super::wishes::CopyWish;
use crate::mir::{Dword, DwordInfo, RegFile};
use std::cmp::Reverse;
use wavec_ir::IdMap;
use wavec_target::Target;

/// Which copies may be removed by joining. Each step leaves the colouring more freedom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    All,
    EqualWidths,
    Nothing,
}

/// A run of `Groups::segments`, in order of position, with room to grow.
#[derive(Clone, Copy, Default)]
struct Column {
    start: u32,
    len: u32,
    capacity: u32,
}

pub struct Groups<'a> {
    dwords: &'a IdMap<Dword, DwordInfo>,
    /// A union-find forest: the dword whose column this one has joined, or itself.
    parent: IdMap<Dword, Dword>,
    columns: IdMap<Dword, Column>,
    segments: Vec<Segment>,
}

impl<'a> Groups<'a> {
    pub fn coalesce(
        target: &Target,
        dwords: &'a IdMap<Dword, DwordInfo>,
        ranges: &Ranges,
        copies: &[CopyWish],
        joining: impl Fn(RegFile) -> Joining,
    ) -> Self {
        let mut groups = Self::separate(dwords, ranges);
        let mut copies = copies.to_vec();
        copies.sort_by_key(|copy| Reverse(copy.loop_depth));
        for copy in copies {
            groups.try_join(target, copy.to.first, copy.from.first, joining(copy.to.file));
        }
        for dword in dwords.ids() {
            groups.parent[dword] = groups.find(dword);
        }
        groups
    }

    /// The dword that heads `dword`'s column.
    #[inline]
    pub fn column_of(&self, dword: Dword) -> Dword {
        self.parent[dword]
    }

    /// The group that holds `dword`, and its offset there.
    #[inline]
    pub fn locate(&self, dword: Dword) -> (Dword, u8) {
        let column = self.column_of(dword);
        let offset = self.dwords[column].offset;
        (Dword(column.0 - u32::from(offset)), offset)
    }

    #[inline]
    pub fn is_group(&self, dword: Dword) -> bool {
        self.parent[dword] == dword && self.dwords[dword].offset == 0
    }

    /// The columns of a group, by offset.
    #[inline]
    pub fn columns(&self, group: Dword) -> impl Iterator<Item = &[Segment]> {
        let len = u32::from(self.dwords[group].len);
        (group.0..group.0 + len).map(|column| self.column(Dword(column)))
    }

    #[inline]
    fn column(&self, head: Dword) -> &[Segment] {
        let Column { start, len, .. } = self.columns[head];
        &self.segments[start as usize..(start + len) as usize]
    }

    fn separate(dwords: &'a IdMap<Dword, DwordInfo>, ranges: &Ranges) -> Self {
        let mut columns: IdMap<Dword, _> = IdMap::filled(dwords.len(), Column::default());
        for &(dword, _) in &ranges.segments {
            columns[dword].capacity += 1;
        }
        let mut next = 0;
        for column in columns.iter_mut() {
            column.start = next;
            next += column.capacity;
        }
        let mut segments = vec![Segment::EMPTY; ranges.segments.len()];
        for &(dword, segment) in &ranges.segments {
            let column = &mut columns[dword];
            segments[(column.start + column.len) as usize] = segment;
            column.len += 1;
        }
        Self { dwords, parent: dwords.ids().collect(), columns, segments }
    }

    fn find(&mut self, mut dword: Dword) -> Dword {
        while self.parent[dword] != dword {
            self.parent[dword] = self.parent[self.parent[dword]];
            dword = self.parent[dword];
        }
        dword
    }

    /// Puts `a` and `b` in one column, and their neighbours beside them, if nothing forbids it.
    fn try_join(&mut self, target: &Target, a: Dword, b: Dword, joining: Joining) {
        let (a, b) = (self.find(a), self.find(b));
        let (outer, inner) = if self.dwords[a].len >= self.dwords[b].len { (a, b) } else { (b, a) };
        let (wide, narrow) = (self.dwords[outer], self.dwords[inner]);
        let allowed = match joining {
            Joining::All => true,
            Joining::EqualWidths => wide.len == narrow.len,
            Joining::Nothing => false,
        };
        let Some(offset) = wide.offset.checked_sub(narrow.offset) else { return };
        if !allowed
            || outer.0 - u32::from(wide.offset) == inner.0 - u32::from(narrow.offset)
            || offset + narrow.len > wide.len
            || offset % constraints::alignment(target, narrow.file, narrow.len) != 0
        {
            return;
        }
        let pairs = (0..u32::from(narrow.len)).map(|index| {
            let beside = |dword: Dword| Dword(dword.0 - u32::from(narrow.offset) + index);
            (beside(outer), beside(inner))
        });
        if !pairs.clone().any(|(outer, inner)| conflict(self.column(outer), self.column(inner))) {
            pairs.for_each(|(outer, inner)| self.join(outer, inner));
        }
    }

    fn join(&mut self, outer: Dword, inner: Dword) {
        self.parent[inner] = outer;
        let (mut kept, mut added) = (self.columns[outer], self.columns[inner]);
        if kept.len < added.len {
            std::mem::swap(&mut kept, &mut added);
        }
        if kept.len + added.len > kept.capacity {
            let start = self.segments.len();
            self.segments.extend_from_within(kept.start as usize..(kept.start + kept.len) as usize);
            (kept.start, kept.capacity) = (start as u32, 2 * (kept.len + added.len));
            self.segments.resize(start + kept.capacity as usize, Segment::EMPTY);
        }
        for index in added.start..added.start + added.len {
            let segment = self.segments[index as usize];
            let room =
                &mut self.segments[kept.start as usize..(kept.start + kept.capacity) as usize];
            kept.len = insert(room, kept.len as usize, segment) as u32;
        }
        self.columns[outer] = kept;
    }
}

/// Whether two columns overlap somewhere with different values.
fn conflict(a: &[Segment], b: &[Segment]) -> bool {
    let (short, mut long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    short.iter().any(|segment| {
        long = &long[long.partition_point(|other| other.end <= segment.start)..];
        let mut overlapping = long.iter().take_while(|other| other.start < segment.end);
        overlapping.any(|other| other.value != segment.value)
    })
}

/// Adds a segment to the first `len` of `room`, fusing those that it overlaps. Gives the new length.
fn insert(room: &mut [Segment], len: usize, mut segment: Segment) -> usize {
    let first = room[..len].partition_point(|other| other.end <= segment.start);
    let after = first + room[first..len].partition_point(|other| other.start < segment.end);
    if first < after {
        segment.start = segment.start.min(room[first].start);
        segment.end = segment.end.max(room[after - 1].end);
    }
    room.copy_within(after..len, first + 1);
    room[first] = segment;
    len + 1 - (after - first)
}
