//! Image instructions, in seeded memory.
//!
//! No image is modelled. A texel is a place that the descriptor and the coordinates name, and a sample is a smooth
//! function of everything that was asked for: a wrong operand shows, and one that is rounded otherwise hardly does.

use std::f64::consts::TAU;

use wavec_target::{AddressPart, Flags, Inst, Opcode, Operand, Reg, Target};

use super::operand::Location;
use super::step::registers;
use crate::meaning::{Format, Operation, atomic};
use crate::memory::Access;
use crate::seeded::{SeededMemory, Space, fraction, hash};
use crate::unwritten::Tracked;
use crate::wave::{Wave, lanes};

const CHANNELS: usize = 4;
const QUAD: u64 = 0xf;
/// The most dwords of coordinates, and of gradients with them.
const MOST_COORDINATES: u8 = 4;
const MOST_WITH_GRADIENTS: u8 = 9;

pub struct Image {
    update: Option<Operation>,
}

/// One number of an address.
#[derive(Clone, Copy)]
struct Term {
    part: AddressPart,
    nth: usize,
    reg: Reg,
    /// The shift of a half.
    half: Option<u32>,
}

impl Term {
    fn bits(self, wave: &Wave, lane: usize) -> Option<u64> {
        let value = wave
            .vgpr(self.reg)
            .get(lane)
            .map(|it| self.half.map_or(it, |shift| it >> shift & 0xffff));
        (value.unwritten == 0).then_some(value.bits)
    }

    /// Squeezed, so that a relative error in a large number is a small one.
    fn float(self, wave: &Wave, lane: usize) -> Option<f64> {
        let value =
            self.half.map_or(Format::Single, |_| Format::Half).decode(self.bits(wave, lane)?);
        Some(if value.is_nan() { -0.7 } else { value.asinh().clamp(-99.0, 99.0) })
    }
}

fn descriptor(wave: &Wave, operand: Operand, dwords: usize) -> Result<u64, String> {
    let dword = |reg| Location::Scalar { reg, dwords: 1 }.written(wave, 0, "an image's descriptor");
    Ok(hash(registers(operand).take(dwords).map(dword).collect::<Result<Vec<_>, _>>()?))
}

/// The numbers in the address, in order.
fn terms(target: &Target, inst: &Inst, image: u64, wave: &mut Wave) -> Result<Vec<Term>, String> {
    let (info, dimension, a16) =
        (inst.opcode.info(), inst.mods.image().dimension, inst.mods.has(Flags::A16));
    let mut parts: Vec<_> = target.address_parts(inst.opcode, dimension, a16).collect();
    let mut address: Vec<_> = target.image_addresses(inst).flat_map(registers).collect();
    let mut halves = usize::from(
        if info.no_coordinates() { 0 } else { dimension.coordinates() } + u8::from(info.level()),
    );
    if !target.names_dimension(inst.opcode) && !info.ray_query() && !info.no_coordinates() {
        parts.retain(|it| !matches!(it.0, AddressPart::Gradients | AddressPart::Coordinates));
        let (key, level) = ((image, info.gradients()), u8::from(info.level() && !a16));
        let most = if info.gradients() { MOST_WITH_GRADIENTS } else { MOST_COORDINATES } + level;
        let (sure, first) = ((address.len() - parts.len()) as u8, address[0]);
        let longest = (0..parts.len() as u16 + u16::from(most)).map(|nth| first.offset(nth));
        address = longest.take_while(|&reg| wave.has_vgpr(reg)).collect();
        let observer = wave.observer.as_mut().ok_or(NEEDS_SEED)?;
        observer.note_image(
            key,
            sure - level,
            address.iter().copied().skip(parts.len() + usize::from(sure)),
        );
        let dwords = observer.image_dwords.get(&key).map_or(1, |&it| it.max(1)) + level;
        parts.push((AddressPart::Coordinates, dwords));
        halves = 2 * usize::from(dwords) - 1;
    }
    let (mut address, mut terms) = (address.into_iter(), Vec::new());
    for (part, dwords) in parts {
        let regs: Vec<_> = address.by_ref().take(dwords.into()).collect();

        let axes = usize::from(dimension.gradient_axes());
        let packs_gradients =
            info.half_gradients() || a16 && !target.supports(Opcode::image_sample_d_g16);
        // How many halves are packed together, if any are.
        let run = match part {
            AddressPart::Bias if a16 => Some(1),
            AddressPart::Gradients if packs_gradients => Some(axes),
            AddressPart::Coordinates if a16 => Some(halves),
            _ => None,
        };
        let places: Vec<_> = match run {
            None => regs.iter().map(|&reg| (reg, None)).collect(),
            Some(run) => {
                let unpack = |regs: &[Reg]| {
                    (0..run.min(2 * regs.len()))
                        .map(|it| (regs[it / 2], Some(it as u32 % 2 * 16)))
                        .collect::<Vec<_>>()
                };
                regs.chunks(run.div_ceil(2)).flat_map(unpack).collect()
            }
        };
        terms.extend(places.into_iter().enumerate().map(|(nth, (reg, half))| Term {
            part,
            nth,
            reg,
            half,
        }));
    }
    Ok(terms)
}

/// A hash of integers, to which a zero adds nothing: level 0 is the same as no level.
fn integer_key<'a>(terms: impl Iterator<Item = &'a Term>, wave: &Wave, lane: usize) -> Option<u64> {
    let mut terms = terms;
    terms.try_fold(0, |key, term| {
        let bits = term.bits(wave, lane)?;
        Some(key ^ if bits == 0 { 0 } else { hash((term.part, term.nth, bits)) })
    })
}

/// The part of a sample that depends on a lane's address, with the derivatives along `axes` axes.
fn phase(terms: &[Term], axes: usize, wave: &Wave, lane: usize) -> Option<f64> {
    let mut sum = TAU
        * fraction(integer_key(
            terms.iter().filter(|it| it.part == AddressPart::TexelOffset),
            wave,
            lane,
        )?);
    for term in terms.iter().filter(|it| it.part != AddressPart::TexelOffset) {
        let weight = |role: usize| 0.5 + 2.0 * fraction(hash((term.part, term.nth, role)));
        sum += weight(0) * term.float(wave, lane)?;
        if term.part == AddressPart::Coordinates && term.nth < axes {
            for corner in 1..4 {
                sum += weight(corner)
                    * (term.float(wave, lane & !3 | corner)? - term.float(wave, lane & !3)?);
            }
        }
    }
    Some(sum)
}

/// The width of an atomic's texel. Its mask has a bit for each dword of its operands.
fn atomic_dwords(inst: &Inst) -> usize {
    let operands = 1 + u32::from(inst.opcode.name().contains("cmpswap"));
    (inst.mods.image().dmask.count_ones() / operands).clamp(1, 2) as usize
}

pub const NEEDS_SEED: &str =
    "the emulator has images and attributes only when it compares two shaders";

impl Image {
    pub fn new(inst: &Inst) -> Option<Image> {
        let update = match inst.opcode.name().split_once("atomic_") {
            Some((_, update)) => {
                let width =
                    if atomic_dwords(inst) == 2 && !update.starts_with("pk") { "_x2" } else { "" };
                Some(atomic::operation(&(update.replace("_flt", "_f32") + width))?)
            }
            None => None,
        };
        Some(Image { update })
    }

    pub fn execute(
        &self,
        target: &Target,
        inst: &Inst,
        wave: &mut Wave,
        memory: Option<&mut SeededMemory>,
    ) -> Result<(), String> {
        let (memory, info, exec) = (memory.ok_or(NEEDS_SEED)?, inst.opcode.info(), wave.exec());
        if exec == 0 {
            return Ok(());
        }
        let resource =
            descriptor(wave, inst.srcs[1], if inst.mods.has(Flags::R128) { 4 } else { 8 })?;
        let controls = inst.mods.image();
        let image = hash((resource, controls.dimension, inst.mods.has(Flags::DA)));
        let terms = terms(target, inst, image, wave)?;
        let selected = (0..CHANNELS).filter(|it| controls.dmask >> it & 1 != 0);
        let channels: Vec<usize> = match info.gather() || info.multisampled() {
            true => (0..CHANNELS).map(|it| CHANNELS * usize::from(controls.dmask) + it).collect(),
            false if info.ray_query() => (0..target.image_data_dwords(inst).into()).collect(),
            false if controls.dmask == 0 => vec![0],
            false => selected.collect(),
        };
        let axes = match info.derivatives() {
            true if target.names_dimension(inst.opcode) => {
                controls.dimension.gradient_axes().into()
            }
            true => 2,
            false => 0,
        };
        // A quad that a branch has split has no derivatives. One that has lost a pixel looks split only in exact mode.
        let (all, mut split) = (wave.all_lanes(), 0);
        if let Some(observer) = wave.observer.as_mut().filter(|_| axes > 0) {
            let quads = (0..wave.size).step_by(4).map(|first| QUAD << first);
            split =
                quads.filter(|quad| exec & quad != 0 && observer.started & quad & !exec != 0).sum();
            observer.unjudged |= if observer.started == all { 0 } else { split };
        }
        let mode =
            (info.gather(), info.depth_compare(), info.converts(), inst.mods.has(Flags::UNORM));
        let sampler = hash((image, descriptor(wave, inst.srcs[3], 4)?, mode));
        let layout = Layout::new(target, inst, channels.len());

        // A sample reads its neighbours' coordinates, which the results may replace.
        let mut results = Vec::new();
        for lane in lanes(exec) {
            let values: Option<Vec<Tracked>> = if info.has_sampler() {
                let sample = |phase: f64, channel| {
                    let value = 0.5
                        + 0.5
                            * (phase + TAU * fraction(memory.seed.hash((sampler, channel)))).sin();
                    Tracked::known((value as f32).to_bits().into())
                };
                phase(&terms, if split >> lane & 1 == 0 { axes } else { 0 }, wave, lane)
                    .map(|phase| channels.iter().map(|it| sample(phase, it)).collect())
            } else {
                let texel = integer_key(terms.iter(), wave, lane).map(|key| hash((image, key)));
                if info.store() && texel.is_none() {
                    return Err(format!(
                        "a never-written value reaches an image's address, in lane {lane}"
                    ));
                }
                texel
                    .map(|texel| self.access(inst, texel, (&channels, &layout), wave, lane, memory))
            };
            results.push((lane, values));
        }
        for (lane, values) in results {
            layout.deliver(inst, values, wave, lane);
        }
        Ok(())
    }

    /// Anything but a sample. Gives the result's channels.
    fn access(
        &self,
        inst: &Inst,
        texel: u64,
        (channels, layout): (&[usize], &Layout),
        wave: &Wave,
        lane: usize,
        memory: &mut SeededMemory,
    ) -> Vec<Tracked> {
        let (info, space) = (inst.opcode.info(), Space::Texel(texel));
        if info.no_coordinates() || info.ray_query() {
            return channels
                .iter()
                .map(|it| Tracked::known(1 + memory.seed.hash((texel, it, inst.opcode)) % 64))
                .collect();
        }
        let data = inst.srcs[2].register();
        if let (Some(update), Some(data)) = (&self.update, data) {
            let dwords = atomic_dwords(inst);
            let operands = (channels.len() / dwords).max(1);
            let operand = |nth: usize| {
                wave.lane(data.offset((nth % operands * dwords) as u16), dwords as u8, lane)
            };
            let bytes = memory.reach(space, 0, 4 * dwords, Access::Atomic, lane);
            let (old, [first, second]) = (bytes.read(0, 4 * dwords), [0, 1].map(operand));
            let bits = update.under(wave.mode).evaluate(&[old.bits, first.bits, second.bits, 0]).0;
            let is_known = old.unwritten | first.unwritten | second.unwritten == 0;
            bytes.write(
                0,
                4 * dwords,
                if is_known { Tracked::known(bits) } else { Tracked::NEVER_WRITTEN },
            );
            return (0..dwords).map(|it| old.map(|bits| bits >> (32 * it))).collect();
        }
        let exchange = |(nth, &channel): (usize, &usize)| {
            let access = if data.is_some() { Access::Store } else { Access::Load };
            let bytes = memory.reach(space, 4 * channel as u64, 4, access, lane);
            data.into_iter().for_each(|data| bytes.write(0, 4, layout.read(data, nth, wave, lane)));
            bytes.read(0, 4)
        };
        channels.iter().enumerate().map(exchange).collect()
    }
}

/// How channels lie in registers.
struct Layout {
    channels: usize,
    is_half: bool,
    /// The bits from one channel to the next.
    stride: u32,
}

impl Layout {
    fn new(target: &Target, inst: &Inst, channels: usize) -> Layout {
        let is_half = inst.mods.has(Flags::D16);
        let is_packed = is_half && target.supports(Opcode::buffer_load_format_d16_xy);
        Layout { channels, is_half, stride: if is_packed { 16 } else { 32 } }
    }

    /// A half is kept as the top of a dword would be, so that it comes back as it was.
    fn read(&self, data: Reg, nth: usize, wave: &Wave, lane: usize) -> Tracked {
        let value = wave.element(data, lane, nth, self.stride);
        if self.is_half { value.map(|bits| (bits & 0xffff) << 16) } else { value }
    }

    fn deliver(&self, inst: &Inst, values: Option<Vec<Tracked>>, wave: &mut Wave, lane: usize) {
        let Some(result) = inst.defs[0].register() else { return };
        registers(inst.defs[0])
            .for_each(|reg| wave.vgpr_mut(reg).set(lane, Tracked::NEVER_WRITTEN));
        let Some(values) = values else { return };
        for (nth, &value) in values.iter().enumerate() {
            let value = if self.is_half { value.map(|bits| bits >> 16 & 0xffff) } else { value };
            wave.set_element(result, lane, nth, self.stride, value);
        }
        let status = result.offset((self.channels as u32 * self.stride).div_ceil(32) as u16);
        if inst.mods.has(Flags::TFE | Flags::LWE)
            && registers(inst.defs[0]).any(|reg| reg == status)
        {
            wave.vgpr_mut(status).set(lane, Tracked::known(0));
        }
    }
}
