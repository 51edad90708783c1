//! Matrix multiply-accumulate, dense and sparse. Every lane takes part, whatever EXEC holds.
//!
//! The products are summed in double precision and rounded once. A result is never written if any
//! element that it depends on is not wholly written. The layouts are those of AMD's matrix
//! instruction calculator, and for sources of more than 16 bytes those of its emulator, rocjitsu.

use wavec_target::{Feature, Inst, MatrixControls, OperandType, Target};

use super::operand::Location;
use crate::meaning::{Class, Element, Format, Number, low_bits, power_of_two};
use crate::unwritten::Tracked;
use crate::wave::Wave;

/// The rows of an `mfma`'s result that lie in consecutive registers of one lane.
const ROWS_TOGETHER: usize = 4;
/// The most bits of a row of A that lie together in one lane, in an `mfma` and in a spread `wmma`.
const STRIPED_RUN_BITS: usize = 128;
const SPREAD_RUN_BITS: usize = 64;
/// The bits of a single that `xf32` keeps.
const XF32_BITS: u64 = 0xffff_e000;
/// The types of a source that is `typed_by_controls`, in the order of their codes.
const CONTROLLED_TYPES: [&str; 5] = ["fp8", "bf8", "fp6", "bf6", "fp4"];
/// The elements of a factor that share a scale.
const SCALED_TOGETHER: usize = 32;
/// A sparse A keeps two of every four elements, and says with two bits where each belongs.
const SPARSE_GROUP: usize = 4;
const INDEX_BITS: usize = 2;

/// Where the matrices are among the lanes. The lanes form groups, each as wide as the result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// Runs of elements take turns among the groups. A run of the result has this many.
    Striped { rows: usize },
    /// Every group has its own copy of A and B. Each result has a dword, of which a 16-bit one
    /// takes this half.
    Replicated { half: usize },
    /// Runs take turns between two groups. A wave of four groups moves the second half of each
    /// lane's registers to the other two.
    Spread,
}

/// A row of A or a column of B, unless it has a never-written bit.
type Vector = Option<Vec<f64>>;

pub struct Matrix {
    /// The result is square.
    size: usize,
    depth: usize,
    blocks: usize,
    /// Of A, B and C.
    elements: [Element; 3],
    factor_mask: u64,
    layout: Layout,
    /// Only for the instructions that rearrange their sources by them.
    controls: MatrixControls,
    /// Which of the sets of indices in its register a sparse instruction takes.
    index_set: Option<usize>,
    is_scaled: bool,
    /// A bit for each source whose even elements, and whose odd ones, are negated.
    negated: [u8; 2],
    absolute_addend: bool,
}

/// Keeps the exponents by which the next instruction scales its factors.
pub fn load_scales(inst: &Inst, wave: &mut Wave) {
    let scales = [0, 1].map(|at| {
        let byte = inst.mods.op_sel >> at & 1 | (inst.mods.op_sel_hi >> at & 1) << 1;
        let source = Location::bits(inst.srcs[at]);
        let exponent = |lane| source.read(wave, lane).map(|it| it >> (8 * byte) & 0xff);
        (0..wave.size).map(exponent).collect()
    });
    wave.scales = Some(scales);
}

impl Matrix {
    /// The key reads `v_mfma_f32_32x32x4_2b_f16`; older ones have no `_` before the sources' type.
    pub fn new(target: &Target, inst: &Inst) -> Option<Matrix> {
        let (info, mods) = (inst.opcode.info(), &inst.mods);
        let mut words = inst.opcode.name().splitn(4, '_');
        let (result, shape) = (words.nth(2)?, words.next()?);
        let (size, rest) = shape.split_once('x').filter(|_| info.cross_lane())?;
        let rest = rest.split_once('x')?.1;
        let (depth, types) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        let (size, depth): (usize, usize) = (size.parse().ok()?, depth.parse().ok()?);

        let one_zero = target.has(Feature::Fp8HasOneZero);
        let parse = |word: &str| Element::parse(word.trim_start_matches('x'), one_zero);
        let stated = if info.mfma() { mods.matrix() } else { MatrixControls::default() };
        let mut factors = if info.typed_by_controls() {
            let named = |code: u8| parse(CONTROLLED_TYPES.get(usize::from(code))?);
            [named(stated.cbsz)?, named(stated.blgp)?]
        } else {
            let mut named = types.split('_').filter_map(parse);
            let first = named.next()?;
            [first, named.next().unwrap_or(first)]
        };
        for (at, factor) in factors.iter_mut().enumerate() {
            if info.sign_selects() && mods.neg >> at & 1 != 0 {
                *factor = Element::Integer(Number { class: Class::Signed, bits: factor.bits() });
            }
        }
        let is_negating = target.negates_matrices(inst.opcode);
        let negated = match (is_negating, info.sign_selects()) {
            (true, _) => [stated.blgp; 2],
            (_, true) => [0; 2],
            _ => [mods.neg, mods.neg_hi & 0b011 | mods.neg & 0b100],
        };
        let rearranges = !(is_negating || info.sparse() || info.typed_by_controls());
        let controls = if rearranges { stated } else { MatrixControls::default() };
        let index_set = match info.mfma() {
            true if stated.cbsz != 0 => 0,
            true => stated.abid,
            false => mods.op_sel & 0b11,
        };

        let (result, lanes) = (parse(result)?, target.wave_size());
        let held = |ty: OperandType, element: Element| {
            (32 * u32::from(ty.dwords(lanes)) / element.bits()) as usize
        };
        let layout = match info.mfma() {
            true => Layout::Striped { rows: if result.bits() == 64 { 1 } else { ROWS_TOGETHER } },
            false if held(info.srcs[0], factors[0]) == depth => {
                Layout::Replicated { half: usize::from(mods.op_sel >> 2 & 1) }
            }
            false => Layout::Spread,
        };
        let results = held(info.defs[0], result) * lanes as usize;
        let blocks = if info.mfma() { results / (size * size) } else { 1 };
        let shared = 1usize.checked_shl(controls.cbsz.into())?;
        (shared <= blocks && usize::from(controls.abid) < shared).then_some(Matrix {
            size,
            depth,
            blocks,
            elements: [factors[0], factors[1], result],
            factor_mask: if types.ends_with("xf32") { XF32_BITS } else { u64::MAX },
            layout,
            controls,
            index_set: info.sparse().then_some(index_set.into()),
            is_scaled: info.typed_by_controls() && stated.abid & 1 != 0,
            negated,
            absolute_addend: mods.neg_hi & 0b100 != 0,
        })
    }

    /// The lane of a result, and its index among that lane's elements.
    fn result_place(
        &self,
        lanes: usize,
        block: usize,
        row: usize,
        column: usize,
    ) -> (usize, usize) {
        let (size, groups) = (self.size, lanes / self.size);
        let (group, index) = match self.layout {
            Layout::Striped { rows } => {
                // Small blocks lie side by side, and large ones one after another.
                let beside = (groups * rows).div_ceil(size);
                let turn = row / rows * beside + block % beside;
                let before = block / beside * size * beside / groups;
                (turn % groups, before + turn / groups * rows + row % rows)
            }
            Layout::Replicated { half } if self.elements[2].bits() == 16 => {
                (row % groups, row / groups * 2 + half)
            }
            Layout::Replicated { .. } => (row % groups, row / groups),
            Layout::Spread => spread(row, size / 2, size / groups),
        };
        (group * size + column, index)
    }

    /// How many elements factor `at` has in each row or column, and how many of those in one lane.
    fn stored(&self, lanes: usize, at: usize) -> (usize, usize) {
        let length = if at == 0 && self.index_set.is_some() { self.depth / 2 } else { self.depth };
        let in_dword = 32 / self.elements[at].bits() as usize;
        (length, (length * self.vectors(lanes) / lanes).max(in_dword))
    }

    /// The rows of A, or the columns of B, in all the blocks. Copies count as blocks.
    fn vectors(&self, lanes: usize) -> usize {
        match self.layout {
            Layout::Replicated { .. } => lanes,
            Layout::Striped { .. } | Layout::Spread => self.size * self.blocks,
        }
    }

    /// The lane and the index of each stored element of the first row of A, or column of B.
    fn factor_places(&self, lanes: usize, at: usize) -> Vec<(usize, usize)> {
        let ((length, held), bits) = (self.stored(lanes, at), self.elements[at].bits() as usize);
        let place = |step: usize| match self.layout {
            Layout::Replicated { .. } => (0, step),
            Layout::Striped { .. } => {
                let run = if bits < 8 { held } else { held.min(STRIPED_RUN_BITS / bits) };
                let groups = length / held;
                (step / run % groups, step / run / groups * run + step % run)
            }
            Layout::Spread => {
                // A run of a dense B is as deep as one of a sparse A.
                let run = SPREAD_RUN_BITS / bits * length / self.stored(lanes, 0).0;
                spread(step, run.min(length / 2), held)
            }
        };
        (0..length).map(place).map(|(group, index)| (group * self.vectors(lanes), index)).collect()
    }

    /// Element `index` of a lane of A, B or C, unless it has a never-written bit.
    fn read(&self, inst: &Inst, wave: &Wave, at: usize, lane: usize, index: usize) -> Option<f64> {
        let element = self.elements[at];
        let operand = inst.srcs[at + usize::from(at == 2 && self.index_set.is_some())];
        let value = match operand.register().filter(|reg| reg.is_vgpr()) {
            Some(reg) => wave.element(reg, lane, index, element.bits()),
            None => {
                let ty = match element {
                    Element::Float(Format::Double) => OperandType::F64,
                    Element::Float(Format::Half) => OperandType::F16,
                    Element::Float(Format::Brain) => OperandType::Bf16,
                    _ => OperandType::B32,
                };
                Location::new(operand, ty, false).read(wave, lane)
            }
        };
        let number = element.decode(value.bits & if at < 2 { self.factor_mask } else { u64::MAX });
        let number = if at == 2 && self.absolute_addend { number.abs() } else { number };
        let negate = self.negated[index % 2] >> at & 1 != 0;
        (value.unwritten == 0).then_some(if negate { -number } else { number })
    }

    /// The stored rows of A, or the columns of B.
    fn factor(&self, inst: &Inst, wave: &Wave, at: usize) -> Vec<Vector> {
        let places = self.factor_places(wave.size, at);
        let scales = wave.scales.as_ref().filter(|_| self.is_scaled).map(|it| &it[at]);
        let element = |vector: usize, step: usize| {
            let (lane, index) = (vector + places[step].0, places[step].1);
            let lane = if at == 1 { self.lane_of_b(lane, wave.size) } else { lane };
            let value = self.read(inst, wave, at, lane, index)?;
            let Some(scales) = scales else { return Some(value) };
            let scale = scales[vector + step / SCALED_TOGETHER * self.size];
            (scale.unwritten == 0).then(|| value * power_of_two(scale.bits as u8))
        };
        let vector = |vector| (0..places.len()).map(|step| element(vector, step)).collect();
        (0..self.vectors(wave.size)).map(vector).collect()
    }

    /// For each row of A, the row of B that each of its stored elements multiplies.
    fn steps(&self, inst: &Inst, wave: &Wave) -> Vec<Option<Vec<usize>>> {
        let rows = self.vectors(wave.size);
        let Some(set) = self.index_set else { return vec![Some((0..self.depth).collect()); rows] };
        let (places, held) = (self.factor_places(wave.size, 0), self.stored(wave.size, 0).1);
        let step = |row: usize, (stored, &(lane, index)): (usize, &(usize, usize))| {
            let shift = (set * held + index) * INDEX_BITS % 32;
            let indices = Location::bits(inst.srcs[2]).read(wave, row + lane);
            let within = indices.map(|it| it >> shift & low_bits(INDEX_BITS as u32));
            (within.unwritten == 0).then_some(stored / 2 * SPARSE_GROUP + within.bits as usize)
        };
        (0..rows).map(|row| places.iter().enumerate().map(|it| step(row, it)).collect()).collect()
    }

    /// The patterns broadcast a half of the lanes, rotate by a quarter, or broadcast a quarter.
    fn lane_of_b(&self, lane: usize, lanes: usize) -> usize {
        let (half, quarter) = (lanes / 2, lanes / 4);
        match usize::from(self.controls.blgp) {
            0 => lane,
            pattern @ (1 | 2) => lane % half + (pattern - 1) * half,
            3 => (lane + quarter) % lanes,
            pattern => lane % quarter + (pattern - 4) * quarter,
        }
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) -> Result<(), String> {
        if self.is_scaled && wave.scales.is_none() {
            return Err("no scales have been loaded for it".into());
        }
        let Some(reg) = inst.defs[0].register() else { return Ok(()) };
        let (size, element) = (self.size, self.elements[2]);
        let ([rows, columns], steps) =
            ([0, 1].map(|at| self.factor(inst, wave, at)), self.steps(inst, wave));
        let shared = low_bits(self.controls.cbsz.into()) as usize;
        let compute = |number: usize| {
            let (block, row, column) = (number / size / size, number / size % size, number % size);
            let (lane, index) = self.result_place(wave.size, block, row, column);
            let (of_a, of_b) = match self.layout {
                Layout::Replicated { .. } => (lane / size, lane / size),
                _ => (block & !shared | usize::from(self.controls.abid), block),
            };
            let sum = self.read(inst, wave, 2, lane, index).and_then(|addend| {
                let (row, b) = (of_a * size + row, columns[of_b * size + column].as_ref()?);
                let terms = rows[row].as_ref()?.iter().zip(steps[row].as_ref()?);
                // Only a product of doubles is inexact here.
                Some(match element.bits() {
                    64 => terms.fold(addend, |sum, (a, &step)| a.mul_add(b[step], sum)),
                    _ => terms.fold(addend, |sum, (a, &step)| a * b[step] + sum),
                })
            });
            let encode = |sum: f64| match element {
                Element::Integer(number) if inst.mods.clamp => number.saturate(sum as i128),
                _ => element.encode(sum),
            };
            (lane, index, sum.map_or(Tracked::NEVER_WRITTEN, |sum| Tracked::known(encode(sum))))
        };
        let results: Vec<_> = (0..self.blocks * size * size).map(compute).collect();
        for (lane, index, value) in results {
            wave.set_element(reg, lane, index, element.bits(), value);
        }
        wave.scales = None;
        Ok(())
    }
}

/// The group and the index of element `step` under [`Layout::Spread`], where a lane holds `held`.
fn spread(step: usize, run: usize, held: usize) -> (usize, usize) {
    let index = step / run / 2 * run + step % run;
    (step / run % 2 + index / held * 2, index % held)
}
