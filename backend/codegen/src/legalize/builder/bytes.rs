//! Gathering bytes from several dwords into one.
//!
//! A vector of 8- or 16-bit elements is taken apart when it is made, and put together here when it
//! is needed whole. Each byte is traced back through shifts and masks, so that a dword that was only
//! moved comes back as itself and a shuffle becomes one permute.

use super::{Builder, Facts, mask};
use smallvec::SmallVec;
use wavec_ir::{Flags, Op, TargetOp, Type, Value};
use wavec_target::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    /// Any bits will do.
    Any,
    Constant(u8),
    /// The byte of this index of an `i32`.
    Of(Value, u8),
}

/// The selector with which a permute writes a byte of zeros.
const SELECT_ZERO: u32 = 0x0c;

/// The bytes that one shift of one dword puts in their places.
#[derive(Clone, Copy)]
struct Run {
    source: Value,
    /// The shift, in bits to the left.
    shift: i32,
    places: u64,
}

impl Builder<'_> {
    /// Where byte `index` of an `i32` comes from.
    pub fn byte(&self, mut value: Value, mut index: u8) -> Byte {
        loop {
            let facts = self.facts(value);
            if ((facts.zeros | facts.ones) >> (8 * index)) as u8 == u8::MAX {
                return Byte::Constant((facts.ones >> (8 * index)) as u8);
            }
            let op = self.op(value);
            let step = match op {
                Op::Undef => return Byte::Any,
                Op::And | Op::Shl | Op::LShr | Op::AShr => self.with_constant(value, op),
                _ => None,
            };
            (value, index) = match (op, step) {
                (Op::And, Some((inner, kept))) if (kept >> (8 * index)) as u8 == u8::MAX => {
                    (inner, index)
                }
                (Op::Shl, Some((inner, by))) if by % 8 == 0 => (inner, index - by as u8 / 8),
                (Op::LShr | Op::AShr, Some((inner, by)))
                    if by % 8 == 0 && index + (by as u8 / 8) < 4 =>
                {
                    (inner, index + by as u8 / 8)
                }
                _ => return Byte::Of(value, index),
            };
        }
    }

    /// Whether gathering `bytes` takes no instruction.
    pub fn is_gathered(bytes: [Byte; 4]) -> bool {
        let whole = bytes.iter().find_map(|byte| match byte {
            Byte::Of(value, _) => Some(*value),
            _ => None,
        });
        let in_place = |whole| {
            bytes
                .iter()
                .zip(0..)
                .all(|(&byte, at)| byte == Byte::Any || byte == Byte::Of(whole, at))
        };
        whole.is_none_or(in_place)
    }

    /// The dword of these bytes, least significant first.
    pub fn gather(&mut self, bytes: [Byte; 4]) -> Value {
        let mut runs = SmallVec::<[Run; 4]>::new();
        let (mut constant, mut wanted) = (0, 0);
        for (&byte, at) in bytes.iter().zip(0..) {
            let place = 0xff << (8 * at);
            match byte {
                Byte::Any => continue,
                Byte::Constant(bits) => constant |= u64::from(bits) << (8 * at),
                Byte::Of(source, from) => {
                    let shift = 8 * (at - i32::from(from));
                    match runs.iter_mut().find(|run| run.source == source && run.shift == shift) {
                        Some(run) => run.places |= place,
                        None => runs.push(Run { source, shift, places: place }),
                    }
                }
            }
            wanted |= place;
        }
        if wanted == 0 {
            return self.undef(Type::I32);
        }
        // A left shift merges with the `or` that follows it; a right shift or a mask does not.
        let steps =
            |run: &Run| usize::from(run.shift < 0) + usize::from(self.needs_mask(run, wanted));
        let extra_steps: usize = runs.iter().map(steps).sum();
        let shifts_suffice = match runs[..] {
            [] | [_] => true,
            [a, b] => extra_steps == 0 && (a.shift == 0 || b.shift == 0),
            _ => {
                extra_steps == 0
                    && runs.iter().all(|run| {
                        runs.iter().filter(|other| other.source == run.source).count() == 1
                    })
            }
        };
        let gathered = if shifts_suffice || !self.target.supports(Opcode::v_perm_b32) {
            self.gather_by_shifts(&runs, wanted)
        } else {
            self.gather_by_permutes(bytes, &runs)
        };
        self.or(gathered, constant)
    }

    fn needs_mask(&self, run: &Run, wanted: u64) -> bool {
        let possible = self.facts(run.source).max();
        let moved = if run.shift < 0 { possible >> -run.shift } else { possible << run.shift };
        moved & wanted & !run.places != 0
    }

    fn gather_by_shifts(&mut self, runs: &[Run], wanted: u64) -> Value {
        let mut gathered = self.int(0);
        for run in runs {
            let op = if run.shift < 0 { Op::LShr } else { Op::Shl };
            let mut piece =
                self.shift(op, run.source, u64::from(run.shift.unsigned_abs()), Flags::NONE);
            if self.needs_mask(run, wanted) {
                piece = self.and(piece, run.places);
            }
            gathered = self.or(gathered, piece);
        }
        gathered
    }

    /// Gathers all but the constant bytes, which it leaves zero.
    fn gather_by_permutes(&mut self, mut bytes: [Byte; 4], runs: &[Run]) -> Value {
        let mut sources = SmallVec::<[Value; 4]>::new();
        for run in runs {
            if !sources.contains(&run.source) {
                sources.push(run.source);
            }
        }
        while sources.len() > 2 {
            // The bytes of two sources go to the low end, so that most permutes share a selector.
            let (first, second) = (sources.remove(0), sources.remove(0));
            let is_taken = |byte: &Byte| matches!(*byte, Byte::Of(source, _) if source == first || source == second);
            let mut taken = [Byte::Any; 4];
            taken
                .iter_mut()
                .zip(bytes.iter().filter(|byte| is_taken(byte)))
                .for_each(|(to, from)| *to = *from);
            let merged = self.permute(first, second, taken);
            for (byte, index) in bytes.iter_mut().filter(|byte| is_taken(byte)).zip(0..) {
                *byte = Byte::Of(merged, index);
            }
            sources.push(merged);
        }
        self.permute(sources[0], sources[sources.len() - 1], bytes)
    }

    fn permute(&mut self, low: Value, high: Value, bytes: [Byte; 4]) -> Value {
        let (mut selector, mut possible) = (0, mask(32));
        for (byte, at) in bytes.into_iter().zip(0..) {
            let code = match byte {
                Byte::Of(source, index) => u32::from(index) + if source == low { 0 } else { 4 },
                _ => SELECT_ZERO,
            };
            selector |= code << (8 * at);
            if code == SELECT_ZERO {
                possible &= !(0xff << (8 * at));
            }
        }
        let args = [high, low, self.int(selector)];
        let op = Op::Target(TargetOp::Instruction(Opcode::v_perm_b32 as u16));
        self.emit_knowing(
            op,
            Type::I32,
            &args,
            Flags::NONE,
            Facts::unknown(Type::I32).at_most(possible),
        )
    }
}
