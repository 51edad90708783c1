//! Vector instructions in which each lane computes its own result.
//!
//! Each source is gathered into a column of lanes, with its selection and modifiers applied; the
//! operation runs on the active lanes; and the results are committed afterwards, so that both halves
//! of a dual-issue pair read before either writes. The never-written masks go the same way, but
//! only when a source has any.

use std::ops::Range;

use wavec_target::{
    Extension, Feature, Form, Inst, Modifiers, Opcode, Operand, OperandType, Reg, Target, Unused,
};

use super::dpp::Routing;
use super::operand::Location;
use crate::meaning::vector::{self, Style};
use crate::meaning::{Class, Operation, low_bits};
use crate::unwritten::{Tracked, dependence};
use crate::wave::{MAX_LANES, Plane, Wave, lanes};

type Column = [u64; MAX_LANES];

/// The part of a location that is a source's value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    /// `bits` bits from `shift`, extended to fill `mask`.
    Field {
        shift: u32,
        bits: u32,
        signed: bool,
        mask: u64,
    },
    /// The halves of `bits` bits at these shifts, as the low and the high half.
    Halves {
        bits: u32,
        low: u32,
        high: u32,
    },
    /// The lane's own bit of a lane mask.
    LaneBit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Source {
    location: Location,
    part: Part,
    /// The sign bits that `abs` clears, and those that `neg` then flips.
    abs: u64,
    neg: u64,
}

/// Where in its VGPR a result goes.
#[derive(Clone, Copy)]
struct Destination {
    reg: Reg,
    dwords: u8,
    /// The bits of the value that the operation defines.
    mask: u64,
    shift: u32,
    bits: u32,
    rest: Unused,
}

pub struct Valu {
    operation: Operation,
    style: Style,
    sources: Vec<Source>,
    routing: Option<Routing>,
    destination: Option<Destination>,
    /// Where a comparison's result, a carry or a scalar result goes.
    flags: Operand,
    /// Whether an erratum makes the flags useless.
    spoils_flags: bool,
    /// Whether denormals are kept whatever the mode.
    keeps_denormals: bool,
    mods: Modifiers,
}

/// Space for an instruction's sources, by plane.
pub struct Columns([[Column; 4]; 2]);

/// An instruction's results, not yet written.
pub struct Results {
    lanes: u64,
    planes: [Column; 2],
    /// The lanes whose values have never-written bits; the others' masks are stale.
    suspect: u64,
    flags: Tracked,
}

impl Default for Columns {
    fn default() -> Self {
        Columns([[[0; _]; _]; _])
    }
}

impl Default for Results {
    fn default() -> Self {
        Results { lanes: 0, planes: [[0; _]; _], suspect: 0, flags: Tracked::default() }
    }
}

fn width(ty: OperandType) -> u32 {
    if ty.is_16_bit() { 16 } else { 32 * u32::from(ty.dwords(0).min(2)) }
}

impl Source {
    fn new(inst: &Inst, at: usize, style: Style, signed: bool) -> Source {
        let (info, mods) = (inst.opcode.info(), &inst.mods);
        let bit = |mask: u8| u32::from(mask >> at & 1);
        let ty = match style {
            Style::Mixed if bit(mods.op_sel_hi) == 0 => OperandType::F32,
            _ => info.srcs[at],
        };
        let location = Location::new(inst.srcs[at], ty, signed);
        if ty == OperandType::Mask {
            return Source { location, part: Part::LaneBit, abs: 0, neg: 0 };
        }
        if ty.is_pair() && inst.form == Form::Vop3p {
            let bits = width(ty) / 2;
            // A constant is one dword, which serves as either of a pair of them.
            let step = if bits == 32 && inst.srcs[at].register().is_none() { 0 } else { bits };
            let (low, high) = (step * bit(mods.op_sel), step * bit(mods.op_sel_hi));
            let neg =
                (u64::from(bit(mods.neg)) | u64::from(bit(mods.neg_hi)) << bits) << (bits - 1);
            return Source { location, part: Part::Halves { bits, low, high }, abs: 0, neg };
        }
        let mask = low_bits(width(ty));
        let part = match mods.extension() {
            Extension::Sdwa(sdwa) if at < 2 => {
                let (shift, bits) = sdwa.src_sel[at].bits();
                Part::Field { shift, bits, signed: sdwa.sext[at], mask }
            }
            _ if ty.is_16_bit() => {
                let tied = info.tied == Some(at as u8);
                let high =
                    if tied { mods.op_sel & Modifiers::RESULT_HIGH } else { mods.op_sel >> at & 1 };
                Part::Field { shift: if high != 0 { 16 } else { 0 }, bits: 16, signed: false, mask }
            }
            _ => Part::Whole,
        };
        let sign = |mask: u8| u64::from(bit(mask)) << (width(ty) - 1);
        let neg = if style == Style::SignedByModifier { 0 } else { sign(mods.neg) };
        Source { location, part, abs: sign(mods.abs), neg }
    }

    /// Whether any of `lanes` may read a never-written bit.
    #[inline]
    fn is_suspect(&self, wave: &Wave, lanes: u64) -> bool {
        match self.location {
            Location::Vector { reg, dwords } => {
                (0..dwords.into()).any(|dword| wave.vgpr(reg.offset(dword)).suspect & lanes != 0)
            }
            location => location.read(wave, 0).unwritten != 0,
        }
    }

    fn load(&self, wave: &Wave, plane: Plane, span: Range<usize>, column: &mut Column) {
        let column = &mut column[span.clone()];
        let Location::Vector { reg, dwords } = self.location else {
            return column.fill(plane.of(self.location.read(wave, 0)));
        };
        let row = |reg| &wave.vgpr(reg).planes[plane as usize][span.clone()];
        for (value, &low) in column.iter_mut().zip(row(reg)) {
            *value = low.into();
        }
        if dwords > 1 {
            for (value, &high) in column.iter_mut().zip(row(reg.offset(1))) {
                *value |= u64::from(high) << 32;
            }
        }
    }

    fn select(&self, plane: Plane, span: Range<usize>, column: &mut Column) {
        let column = &mut column[span.clone()];
        match self.part {
            Part::Whole => {}
            Part::Field { shift, bits, signed, mask } => {
                for value in column.iter_mut() {
                    let top = *value << (64 - shift - bits);
                    let field = if signed {
                        (top as i64 >> (64 - bits)) as u64
                    } else {
                        top >> (64 - bits)
                    };
                    *value = field & mask;
                }
            }
            Part::Halves { bits, low, high } => {
                let mask = low_bits(bits);
                for value in column.iter_mut() {
                    *value = *value >> low & mask | (*value >> high & mask) << bits;
                }
            }
            Part::LaneBit => {
                for (value, lane) in column.iter_mut().zip(span) {
                    *value = *value >> lane & 1;
                }
            }
        }
        if self.abs | self.neg != 0 {
            let neg = if plane == Plane::Bits { self.neg } else { 0 };
            column.iter_mut().for_each(|value| *value = *value & !self.abs ^ neg);
        }
    }
}

impl Destination {
    fn new(target: &Target, inst: &Inst) -> Option<Destination> {
        let (info, mods) = (inst.opcode.info(), &inst.mods);
        let Operand::Reg { reg, dwords } = inst.defs[0] else { return None };
        if !reg.is_vgpr() {
            return None;
        }
        let width = width(info.defs[0]);
        let ((shift, bits), rest) = match mods.extension() {
            Extension::Sdwa(sdwa) => (sdwa.dst_sel.bits(), sdwa.dst_unused),
            _ if width != 16 || target.zeroes_high_half(inst.opcode) => ((0, 32), Unused::Pad),
            _ if info.high_half() || mods.op_sel & Modifiers::RESULT_HIGH != 0 => {
                ((16, 16), Unused::Preserve)
            }
            _ => ((0, 16), Unused::Preserve),
        };
        Some(Destination { reg, dwords, mask: low_bits(width), shift, bits, rest })
    }

    /// The register's new contents.
    #[inline]
    fn insert(&self, old: Tracked, value: Tracked) -> Tracked {
        let placed = value.map(|value| {
            let top = (value & self.mask) << (64 - self.bits);
            match self.rest {
                Unused::Sext => ((top as i64 >> (64 - self.bits)) as u64) << self.shift,
                _ => top >> (64 - self.bits) << self.shift,
            }
        });
        match self.rest {
            Unused::Preserve => old.merge(placed, low_bits(self.bits) << self.shift),
            _ => placed,
        }
    }
}

impl Valu {
    /// The operations of an instruction or a pair, each of at most 64 bits.
    pub fn parts(target: &Target, inst: &Inst, partner: Option<&Inst>) -> Option<Vec<Valu>> {
        if inst.opcode != Opcode::v_mqsad_u32_u8 {
            return [inst].into_iter().chain(partner).map(|it| Valu::new(target, it)).collect();
        }
        let half = |(skipped, key)| {
            let narrow = |whole: Operand| Some(Operand::reg(whole.register()?.offset(skipped), 2));
            let mut half = *inst;
            (half.defs[0], half.srcs[2]) = (narrow(inst.defs[0])?, narrow(inst.srcs[2])?);
            Valu::with_key(target, &half, key)
        };
        [(0, "v_mqsad_low_u32_u8"), (2, "v_mqsad_high_u32_u8")].into_iter().map(half).collect()
    }

    fn new(target: &Target, inst: &Inst) -> Option<Valu> {
        let bounded = target.has(Feature::TrigReducedRange);
        let key = match inst.opcode {
            Opcode::v_fract_f64 if target.has(Feature::FractBug) => "v_fract_unclamped_f64",
            Opcode::v_sin_f32 if bounded => "v_sin_bounded_f32",
            Opcode::v_cos_f32 if bounded => "v_cos_bounded_f32",
            opcode => opcode.name(),
        };
        Valu::with_key(target, inst, key)
    }

    fn with_key(target: &Target, inst: &Inst, key: &str) -> Option<Valu> {
        let info = inst.opcode.info();
        let chooses = ["v_min", "v_max", "v_med3"].iter().any(|stem| key.starts_with(stem));
        let vector::Lanewise { operation, style } = vector::meaning(key)?;
        let modifies_output = inst.mods.clamp || inst.mods.omod != 0;
        if modifies_output && matches!(info.defs[0], OperandType::Bf16 | OperandType::Bf16x2) {
            return None;
        }
        let signed = operation.source.class == Class::Signed;
        Some(Valu {
            operation,
            style,
            sources: (0..info.src_count()).map(|at| Source::new(inst, at, style, signed)).collect(),
            routing: Routing::of(target, inst)?,
            destination: Destination::new(target, inst),
            flags: inst.defs[usize::from(!info.is_compare() && style != Style::Scalar)],
            spoils_flags: inst.opcode == Opcode::v_div_scale_f64
                && target.has(Feature::DivScaleConditionBug),
            keeps_denormals: chooses && target.has(Feature::MinMaxKeepDenormals),
            mods: inst.mods,
        })
    }

    pub fn compute(&self, wave: &Wave, Columns(columns): &mut Columns, results: &mut Results) {
        let exec = if self.style == Style::Scalar { 1 } else { wave.exec() };
        let (active, read) = match &self.routing {
            Some(routing) => (routing.written_lanes(exec), wave.all_lanes()),
            None => (exec, exec),
        };
        (results.lanes, results.suspect, results.flags) = (active, 0, Tracked::known(0));
        if active == 0 {
            return;
        }
        let span = read.trailing_zeros() as usize..read.ilog2() as usize + 1;
        let gather = |plane: Plane, columns: &mut [Column; 4]| {
            for (at, (source, column)) in self.sources.iter().zip(columns).enumerate() {
                source.load(wave, plane, span.clone(), column);
                if let (0, Some(routing)) = (at, &self.routing) {
                    routing.apply(exec, column);
                }
                source.select(plane, span.clone(), column);
            }
        };

        let mode = if self.keeps_denormals { wave.mode.with_denormals(!0) } else { wave.mode };
        let mut context = self.operation.under(mode);
        (context.clamp, context.omod) = (self.mods.clamp, self.mods.omod);
        let [values, masks] = columns;
        gather(Plane::Bits, values);
        match self.style {
            Style::NumberedLanes => values[3] = std::array::from_fn(|lane| lane as u64),
            Style::Mixed => context.source_kinds = self.mods.op_sel_hi,
            Style::Tabled => context.truth_table = self.mods.offset1,
            Style::SignedByModifier => context.source_kinds = self.mods.neg,
            _ => {}
        }
        let inputs = |[a, b, c, d]: &[Column; 4], lane: usize| [a[lane], b[lane], c[lane], d[lane]];
        for lane in lanes(active) {
            let (value, flag) = context.evaluate(&inputs(values, lane));
            results.planes[0][lane] = value;
            results.flags.bits |= u64::from(flag) << lane;
        }

        if !self.sources.iter().any(|source| source.is_suspect(wave, read)) {
            return;
        }
        gather(Plane::Unwritten, masks);
        masks[self.sources.len()..].iter_mut().for_each(|column| column[span.clone()].fill(0));
        let twins = self.routing.is_none() && self.sources.get(1) == self.sources.first();
        for lane in lanes(active).filter(|&lane| inputs(masks, lane) != [0; 4]) {
            let (mask, flag) =
                dependence(&context, &inputs(values, lane), &inputs(masks, lane), twins);
            results.planes[1][lane] = mask;
            results.suspect |= u64::from(mask != 0) << lane;
            results.flags.unwritten |= u64::from(flag) << lane;
        }
    }

    pub fn commit(&self, wave: &mut Wave, results: &Results) {
        if self.style == Style::Scalar {
            let unwritten = results.planes[1][0] * results.suspect;
            let value = Tracked { bits: results.planes[0][0], unwritten };
            return wave.set_result(self.flags, value.map(|it| it & self.operation.result.mask()));
        }
        wave.set_result(
            self.flags,
            if self.spoils_flags { Tracked::NEVER_WRITTEN } else { results.flags },
        );
        if self.style == (Style::Compare { to_exec: true }) {
            wave.set_mask(Reg::EXEC, results.flags);
        }
        let Some(destination) = &self.destination else { return };
        for dword in 0..destination.dwords.into() {
            let vgpr = wave.vgpr_mut(destination.reg.offset(dword));
            let part = |value: u64| (value & destination.mask) >> (32 * dword);
            if destination.bits == 32 && (results.suspect | vgpr.suspect & results.lanes) == 0 {
                for lane in lanes(results.lanes) {
                    vgpr.planes[0][lane] = part(results.planes[0][lane]) as u32;
                }
                continue;
            }
            for lane in lanes(results.lanes) {
                let unwritten = results.planes[1][lane] * (results.suspect >> lane & 1);
                let value = Tracked { bits: results.planes[0][lane], unwritten }.map(part);
                vgpr.set(lane, destination.insert(vgpr.get(lane), value));
            }
        }
    }
}
