//! Conversions to and from floats of eight bits or fewer, and those that round at random.
//!
//! A key reads `v_cvt_scalef32_sr_pk32_fp6_f16`: whether a last source scales by its exponent,
//! whether the second source gives random bits, the number of elements, and the two types.

use wavec_target::{Extension, Feature, Inst, Modifiers, OperandType, Target};

use super::dpp::Routing;
use super::operand::Location;
use crate::meaning::{Element, Format, low_bits, next_random, power_of_two};
use crate::unwritten::Tracked;
use crate::wave::{Wave, lanes};

pub struct Convert {
    from: Element,
    to: Element,
    count: usize,
    /// How many sources the elements come from, in turn.
    sources: usize,
    /// The index of the first element in each source, and in the result.
    first_read: usize,
    first_written: usize,
    is_random: bool,
    /// The source that scales.
    scale: Option<usize>,
    routing: Option<Routing>,
}

impl Convert {
    pub fn new(target: &Target, inst: &Inst) -> Option<Convert> {
        let (info, mods) = (inst.opcode.info(), &inst.mods);
        let words: Vec<_> = inst.opcode.name().strip_prefix("v_cvt_")?.split('_').collect();
        let [ref options @ .., to, from] = words[..] else { return None };
        let one_zero = target.has(Feature::Fp8HasOneZero);
        let (to, from) = (Element::parse(to, one_zero)?, Element::parse(from, one_zero)?);
        let is_random = options.contains(&"sr");
        let is_narrow = [to, from].iter().any(|it| matches!(it, Element::Narrow(_)));
        if !is_narrow && !is_random || mods.clamp || mods.omod != 0 {
            return None;
        }
        let count = match options.last() {
            Some(&"pk") => 2,
            Some(&"pk32" | &"2xpk16") => 32,
            _ => 1,
        };
        let untied = info.src_count() - usize::from(info.tied.is_some());
        let scale = options.contains(&"scalef32").then(|| untied - 1);
        let read_from = match mods.extension() {
            Extension::Sdwa(sdwa) => sdwa.src_sel[0].bits().0,
            _ if info.reads_byte() => 8 * u32::from(target.selected_byte(inst)),
            _ => 16 * u32::from(mods.op_sel & 1),
        };
        let written_from = match info.writes_byte() {
            true => 8 * u32::from(target.selected_byte(inst)),
            false => 16 * u32::from(mods.op_sel & Modifiers::RESULT_HIGH != 0),
        };
        Some(Convert {
            from,
            to,
            count,
            sources: untied - usize::from(is_random) - usize::from(scale.is_some()),
            first_read: (read_from / from.bits()) as usize,
            first_written: (written_from / to.bits()) as usize,
            is_random,
            scale,
            routing: Routing::of(target, inst)?,
        })
    }

    /// An element of a source as `lane` sees it, unless it has a never-written bit.
    fn read(
        inst: &Inst,
        wave: &Wave,
        at: usize,
        lane: usize,
        (index, bits): (usize, u32),
    ) -> Option<u64> {
        let ty = inst.opcode.info().srcs[at];
        let value = match inst.srcs[at].register().filter(|reg| reg.is_vgpr()) {
            Some(reg) => wave.element(reg, lane, index, bits),
            None => {
                let ty = if ty.dwords(0) > 1 { OperandType::B32 } else { ty };
                let whole = Location::new(inst.srcs[at], ty, false).read(wave, lane);
                whole.map(|it| it >> (index as u32 * bits % 32) & low_bits(bits))
            }
        };
        let sign = |mask: u8| u64::from(mask >> at & 1) << (bits - 1);
        (value.unwritten == 0).then(|| value.bits & !sign(inst.mods.abs) ^ sign(inst.mods.neg))
    }

    /// `routed` is the lane that the first source comes from, or `None` if it reads as zero.
    fn element(
        &self,
        inst: &Inst,
        wave: &Wave,
        (lane, routed): (usize, Option<usize>),
        index: usize,
    ) -> Option<u64> {
        let dword = |at| Convert::read(inst, wave, at, lane, (0, u32::BITS));
        let (at, place) =
            (index % self.sources, (self.first_read + index / self.sources, self.from.bits()));
        let code = match if at == 0 { routed } else { Some(lane) } {
            Some(lane) => Convert::read(inst, wave, at, lane, place)?,
            None => 0,
        };
        let mut value = self.from.decode(code);
        if let Some(scale) = self.scale {
            let power = power_of_two(Format::Single.exponent(dword(scale)?) as u8);
            value = if self.to.bits() > self.from.bits() { value * power } else { value / power };
        }
        if self.is_random {
            let random = (0..index).fold(dword(1)? as u32, |state, _| next_random(state));
            value = self.to.round_at_random(value, random);
        }
        Some(self.to.encode(if wave.mode.saturates() { self.to.saturate(value) } else { value }))
    }

    pub fn execute(&self, inst: &Inst, wave: &mut Wave) {
        let (Some(reg), exec) = (inst.defs[0].register(), wave.exec()) else { return };
        let mut results = Vec::new();
        for lane in lanes(self.routing.as_ref().map_or(exec, |it| it.written_lanes(exec))) {
            let routed = self.routing.as_ref().map_or(Some(lane), |it| it.source(lane, exec));
            let element = |index| (lane, index, self.element(inst, wave, (lane, routed), index));
            results.extend((0..self.count).map(element));
        }
        for (lane, index, code) in results {
            let value = code.map_or(Tracked::NEVER_WRITTEN, Tracked::known);
            wave.set_element(reg, lane, self.first_written + index, self.to.bits(), value);
        }
    }
}
