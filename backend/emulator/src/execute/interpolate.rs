//! Interpolation of a pixel's attributes, whose parameters are seeded.

use wavec_target::{Attribute, Inst, Modifiers, Opcode, Reg};

use super::image::NEEDS_SEED;
use super::operand::Location;
use crate::meaning::{Format, Rounding, vector};
use crate::unwritten::Tracked;
use crate::wave::{Wave, lanes};

/// The lanes that belong to one primitive.
const PRIMITIVE_LANES: usize = 16;

/// A parameter, by its place in the quad that a load fills.
#[derive(Clone, Copy, Hash)]
pub enum Parameter {
    P0,
    P10,
    P20,
}

#[derive(Clone, Copy)]
pub enum Input {
    Stored(Parameter),
    /// A source, in the lane itself or in one lane of its quad.
    Source(usize, Option<Parameter>),
}

pub enum Interpolate {
    Load,
    Copy,
    /// A product and a sum, with whether the parameters have 16 bits and whether the result does.
    Step([Input; 3], bool, bool),
}

impl Interpolate {
    pub fn new(opcode: Opcode) -> Option<Interpolate> {
        use {Input::*, Opcode::*, Parameter::*};
        let own = |at| Source(at, None);
        let (first, second) = (
            [Source(0, Some(P10)), own(1), Source(2, Some(P0))],
            [Source(0, Some(P20)), own(1), own(2)],
        );
        Some(match opcode {
            lds_param_load => Self::Load,
            v_interp_mov_f32 => Self::Copy,
            v_interp_p1_f32 => Self::Step([Stored(P10), own(0), Stored(P0)], false, false),
            v_interp_p2_f32 => Self::Step([Stored(P20), own(0), own(1)], false, false),
            v_interp_p1ll_f16 => Self::Step([Stored(P10), own(0), Stored(P0)], true, false),
            v_interp_p1lv_f16 => Self::Step([Stored(P10), own(0), own(1)], true, false),
            v_interp_p2_f16 | v_interp_p2_legacy_f16 => {
                Self::Step([Stored(P20), own(0), own(1)], true, true)
            }
            v_interp_p10_f32 => Self::Step(first, false, false),
            v_interp_p2_quad_f32 => Self::Step(second, false, false),
            v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32 => Self::Step(first, true, false),
            v_interp_p2_f16_f32 | v_interp_p2_rtz_f16_f32 => Self::Step(second, true, true),
            _ => return None,
        })
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) -> Result<(), String> {
        let (info, exec) = (inst.opcode.info(), wave.exec());
        let Some(result) = inst.defs[0].register().filter(|_| exec != 0) else { return Ok(()) };
        let seed = wave.observer.as_ref().ok_or(NEEDS_SEED)?.seed;
        let Attribute { index, channel, high, parameter } = inst.mods.attribute();
        let m0 = Location::Scalar { reg: Reg::M0, dwords: 1 };
        let m0 = if info.reads_m0() { m0.written(wave, 0, "an attribute's address")? } else { 0 };
        let stored = |which: Parameter, lane: usize| {
            Tracked::known(seed.float((m0, index, channel, which, lane / PRIMITIVE_LANES)).into())
        };
        let values: Vec<_> = match *self {
            Self::Load => {
                let quads = (0..wave.size).filter(|lane| exec >> (lane & !3) & 0xf != 0);
                let order = [Parameter::P0, Parameter::P10, Parameter::P20];
                quads
                    .map(|lane| {
                        (
                            lane,
                            order.get(lane % 4).map_or(Tracked::known(0), |&it| stored(it, lane)),
                        )
                    })
                    .collect()
            }
            Self::Copy => {
                let which = [Parameter::P10, Parameter::P20, Parameter::P0]
                    [usize::from(parameter.min(Attribute::P0))];
                lanes(exec).map(|lane| (lane, stored(which, lane))).collect()
            }
            Self::Step(inputs, from_halves, to_half) => {
                let input = |input: Input, lane: usize| match input {
                    Input::Stored(which) => widen(stored(which, lane), from_halves.then_some(high)),
                    Input::Source(at, which) => {
                        let value = Location::bits(inst.srcs[at])
                            .read(wave, which.map_or(lane, |it| lane & !3 | it as usize));
                        let is_high = inst.mods.op_sel >> at & 1 != 0 || info.attribute() && high;
                        let value = widen(value, info.srcs[at].is_16_bit().then_some(is_high));
                        let sign = |mask: u8| u64::from(mask >> at & 1) << 31;
                        Tracked {
                            bits: value.bits & !sign(inst.mods.abs) ^ sign(inst.mods.neg),
                            ..value
                        }
                    }
                };
                let mut fma = vector::meaning("v_fma_f32")
                    .ok_or("there is no fused arithmetic")?
                    .operation
                    .under(wave.mode);
                (fma.clamp, fma.omod) = (inst.mods.clamp, inst.mods.omod);
                let step = |lane| {
                    let [a, b, c] = inputs.map(|it| input(it, lane));
                    let bits = fma.evaluate(&[a.bits, b.bits, c.bits, 0]).0;
                    let bits = if to_half {
                        Format::Half.encode(Format::Single.decode(bits), Rounding::NearestEven)
                    } else {
                        bits
                    };
                    let value = if a.unwritten | b.unwritten | c.unwritten == 0 {
                        Tracked::known(bits)
                    } else {
                        Tracked::NEVER_WRITTEN
                    };
                    let shift = if inst.mods.op_sel & Modifiers::RESULT_HIGH != 0 { 16 } else { 0 };
                    let merged = wave
                        .vgpr(result)
                        .get(lane)
                        .merge(value.map(|it| it << shift), 0xffff << shift);
                    (lane, if to_half { merged } else { value })
                };
                lanes(exec).map(step).collect()
            }
        };
        values.into_iter().for_each(|(lane, value)| wave.vgpr_mut(result).set(lane, value));
        Ok(())
    }
}

/// A float, or its high or low half as one.
fn widen(value: Tracked, half: Option<bool>) -> Tracked {
    let Some(is_high) = half else { return value };
    let half = value.map(|bits| bits >> if is_high { 16 } else { 0 } & 0xffff);
    Tracked {
        bits: Format::Single.encode(Format::Half.decode(half.bits), Rounding::NearestEven),
        ..half
    }
}
