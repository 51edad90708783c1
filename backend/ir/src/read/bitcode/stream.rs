//! The container: nested blocks of records, packed in bits by abbreviations that it defines itself.

use super::{Result, malformed};
use rustc_hash::FxHashMap;
use std::ops::Range;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
/// In the block of shared abbreviations: the kind of block that the next ones are for.
const SET_BLOCK: u32 = 1;

const MAX_WIDTH: u64 = 32;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    /// Chunks of this width, whose top bit says that another follows.
    Variable(u32),
    Char6,
}

/// The first field is the record's code.
pub(super) struct Abbreviation {
    fields: Vec<Field>,
    tail: Tail,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

/// The abbreviations that every block of a kind starts with.
#[derive(Default)]
pub(super) struct Shared(FxHashMap<u64, Vec<Abbreviation>>);

/// Where a block is, in bits.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub kind: u64,
    id_width: u32,
    start: u64,
    end: u64,
}

impl Place {
    /// The blocks that follow the magic number, which starts at the byte `bytes.start`.
    pub fn top(bytes: Range<usize>) -> Self {
        let (start, end) = (8 * bytes.start as u64 + 32, 8 * bytes.end as u64);
        Self { kind: u64::MAX, id_width: 2, start, end }
    }

    pub fn bits(self) -> u64 {
        self.end - self.start
    }
}

pub(super) enum Entry {
    End,
    /// It has been stepped over, and may be opened at any time.
    Block(Place),
    /// By its code. Its contents are in the block.
    Record(u32),
}

/// A walk over one block's entries.
pub(super) struct Block<'a> {
    source: &'a [u8],
    place: Place,
    at: u64,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    operands_so_far: u64,
    pub operands: Vec<u64>,
    /// The bytes of the source that the last record with a blob had.
    pub blob: Range<usize>,
}

impl Shared {
    pub fn open<'a>(&'a self, source: &'a [u8], place: Place) -> Block<'a> {
        let shared = self.0.get(&place.kind).map_or(&[][..], |list| list);
        Block { shared, ..Block::new(source, place) }
    }

    pub fn read(&mut self, source: &[u8], place: Place) -> Result<()> {
        let (mut block, mut kind) = (Block::new(source, place), None);
        loop {
            let entry = block.next()?;
            if let Some(kind) = kind {
                self.0.entry(kind).or_default().append(&mut block.own);
            }
            match entry {
                Entry::End => return Ok(()),
                Entry::Record(SET_BLOCK) => kind = block.operands.first().copied(),
                _ => {}
            }
        }
    }
}

impl<'a> Block<'a> {
    pub fn new(source: &'a [u8], place: Place) -> Self {
        let (own, operands) = (Vec::new(), Vec::new());
        let at = place.start;
        Self { source, place, at, shared: &[], own, operands_so_far: 0, operands, blob: 0..0 }
    }

    /// Numbers of six-bit chunks that fill these bytes, with no records around them.
    pub fn numbers(source: &[u8], count: u64) -> Result<Vec<u64>> {
        let place = Place { kind: u64::MAX, id_width: 0, start: 0, end: 8 * source.len() as u64 };
        let mut block = Block::new(source, place);
        block.array(Field::Variable(6), count)?;
        block.check_end().map(|()| block.operands)
    }

    pub fn bits_left(&self) -> u64 {
        self.place.end.saturating_sub(self.at)
    }

    /// Past the source's end, the bits are zero. Each entry is checked against its block's end.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let rest = self.source.get((self.at / 8) as usize..).unwrap_or_default();
        let window = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        };
        let bits = window >> (self.at % 8) & ((1 << width) - 1);
        self.at += u64::from(width);
        bits
    }

    #[inline(always)]
    fn variable(&mut self, width: u32) -> Result<u64> {
        let (more, mut value, mut shift) = (1 << (width - 1), 0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width);
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(malformed("a number has over 64 bits"))
    }

    #[inline(always)]
    fn field(&mut self, field: Field) -> Result<u64> {
        Ok(match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width)?,
            Field::Char6 => CHAR6[self.fixed(6) as usize].into(),
        })
    }

    #[inline(always)]
    fn array(&mut self, element: Field, len: u64) -> Result<()> {
        if len > self.bits_left() {
            return Err(overrun());
        }
        for _ in 0..len {
            let operand = self.field(element)?;
            self.operands.push(operand);
        }
        Ok(())
    }

    /// Steps over `count` units of so many bits, which start and end on words. Gives their start.
    fn skip_words(&mut self, count: u64, unit: u64) -> Result<u64> {
        let start = self.at.next_multiple_of(32);
        self.at = count.saturating_mul(unit).saturating_add(start);
        self.check_end()?;
        self.at = self.at.next_multiple_of(32);
        Ok(start)
    }

    #[inline]
    fn check_end(&self) -> Result<()> {
        if self.at > self.place.end { Err(overrun()) } else { Ok(()) }
    }

    /// The code of the next record, stepping over blocks.
    pub fn next_record(&mut self) -> Result<Option<u32>> {
        loop {
            match self.next()? {
                Entry::End => return Ok(None),
                Entry::Block(_) => {}
                Entry::Record(code) => return Ok(Some(code)),
            }
        }
    }

    pub fn next(&mut self) -> Result<Entry> {
        loop {
            let id = self.fixed(self.place.id_width);
            self.check_end()?;
            match id {
                END_BLOCK => return Ok(Entry::End),
                ENTER_BLOCK => return self.nested().map(Entry::Block),
                DEFINE_ABBREVIATION => self.define_abbreviation()?,
                _ => return self.record(id).map(Entry::Record),
            }
        }
    }

    fn nested(&mut self) -> Result<Place> {
        let (kind, id_width) = (self.variable(8)?, self.variable(4)?);
        self.at = self.at.next_multiple_of(32);
        let words = self.fixed(32);
        let start = self.skip_words(words, 32)?;
        if !(2..=MAX_WIDTH).contains(&id_width) {
            return Err(malformed("a block's entries have an impossible width"));
        }
        Ok(Place { kind, id_width: id_width as u32, start, end: self.at })
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        let invalid = || malformed("an abbreviation is invalid");
        let (count, mut fields, mut tail) = (self.variable(5)?, Vec::new(), Tail::None);
        let mut is_array = false;
        for left in (0..count).rev() {
            self.check_end()?;
            let field = match self.fixed(1) {
                1 => Field::Literal(self.variable(8)?),
                _ => match (self.fixed(3), left) {
                    (encoding @ (1 | 2), _) => match (encoding, self.variable(5)?) {
                        (_, 0) => Field::Literal(0),
                        (1, width @ 1..=MAX_WIDTH) => Field::Fixed(width as u32),
                        (2, width @ 2..=MAX_WIDTH) => Field::Variable(width as u32),
                        _ => return Err(invalid()),
                    },
                    (3, 1) => {
                        is_array = true;
                        continue;
                    }
                    (4, _) => Field::Char6,
                    (5, 0) if !is_array => {
                        tail = Tail::Blob;
                        continue;
                    }
                    _ => return Err(invalid()),
                },
            };
            match is_array {
                true => tail = Tail::Array(field),
                false => fields.push(field),
            }
        }
        if fields.is_empty() {
            return Err(invalid());
        }
        self.own.push(Abbreviation { fields, tail });
        Ok(())
    }

    fn record(&mut self, id: u64) -> Result<u32> {
        self.operands.clear();
        let code = if id == PLAIN_RECORD {
            let (code, len) = (self.variable(6)?, self.variable(6)?);
            self.array(Field::Variable(6), len)?;
            code
        } else {
            let (own, shared) = (std::mem::take(&mut self.own), self.shared);
            let index = (id - FIRST_ABBREVIATION) as usize;
            let found = shared.get(index).or_else(|| own.get(index - shared.len()));
            let code = self.abbreviated(found.ok_or_else(|| malformed("a record has no layout"))?);
            self.own = own;
            code?
        };
        self.check_end()?;
        // Literal operands take no bits, and must not make a block endless.
        self.operands_so_far += self.operands.len() as u64;
        if self.operands_so_far > 2 * (self.at - self.place.start) + 1024 {
            return Err(malformed("a block has far more operands than bits"));
        }
        Ok(code.try_into().unwrap_or(u32::MAX))
    }

    fn abbreviated(&mut self, abbreviation: &Abbreviation) -> Result<u64> {
        let code = self.field(abbreviation.fields[0])?;
        for &field in &abbreviation.fields[1..] {
            let operand = self.field(field)?;
            self.operands.push(operand);
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => {
                let len = self.variable(6)?;
                self.array(element, len)?;
            }
            Tail::Blob => {
                let len = self.variable(6)?;
                let start = self.skip_words(len, 8)? / 8;
                self.blob = start as usize..(start + len) as usize;
            }
        }
        Ok(code)
    }
}

#[cold]
fn overrun() -> Box<crate::Error> {
    malformed("it is cut short, or an entry runs past the end of its block")
}

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub(super) struct Operands<'r>(pub &'r [u64]);

impl<'r> Operands<'r> {
    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.take().map(|[operand]| operand)
    }

    #[inline]
    pub fn take<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_few)?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn slice(&mut self, len: u64) -> Result<&'r [u64]> {
        let split = usize::try_from(len).ok().and_then(|len| self.0.split_at_checked(len));
        let (first, rest) = split.ok_or_else(too_few)?;
        self.0 = rest;
        Ok(first)
    }

    /// The next operand, which writers leave out when it is zero.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Steps over the bounds of a range of integers.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.next()? } else { 1 << 32 | 1 };
        self.slice((words >> 32) + (words & 0xffff_ffff)).map(drop)
    }
}

#[cold]
fn too_few() -> Box<crate::Error> {
    malformed("a record has too few operands")
}

/// The value of an operand whose lowest bit is its sign.
pub(super) fn signed(operand: u64) -> u64 {
    match operand {
        1 => 1 << 63,
        _ if operand & 1 == 1 => (operand >> 1).wrapping_neg(),
        _ => operand >> 1,
    }
}

/// Records that are kept for later, with their operands in one vector.
pub(super) struct Records<T> {
    heads: Vec<(T, usize)>,
    operands: Vec<u64>,
}

impl<T> Default for Records<T> {
    fn default() -> Self {
        Self { heads: Vec::new(), operands: Vec::new() }
    }
}

impl<T: Copy> Records<T> {
    pub fn push(&mut self, head: T, operands: &[u64]) {
        self.heads.push((head, self.operands.len()));
        self.operands.extend_from_slice(operands);
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub fn clear(&mut self) {
        self.heads.clear();
        self.operands.clear();
    }

    pub fn get(&self, index: usize) -> Option<(T, &[u64])> {
        let &(head, start) = self.heads.get(index)?;
        let end = self.heads.get(index + 1).map_or(self.operands.len(), |next| next.1);
        Some((head, &self.operands[start..end]))
    }
}
