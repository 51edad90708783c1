//! Buffer loads and stores that convert each component between its format and a register's value.
//!
//! An element is in range as a whole or not at all. What processors disagree on, such as a component that the
//! format or the instruction lacks, is never written.

use wavec_target::{BufferField, BufferFormat, Flags, Inst, NumberKind, Reg, Target};

use super::address::{Addressing, Place};
use super::buffer::read_descriptor;
use super::transfer::Spaces;
use crate::meaning::{Class, Format, Number, Rounding, low_bits};
use crate::memory::Access;
use crate::unwritten::Tracked;
use crate::wave::{Wave, lanes};

const SELECTS: [BufferField; 4] =
    [BufferField::SelectX, BufferField::SelectY, BufferField::SelectZ, BufferField::SelectW];
/// The select that gives the first component. Those for zero and for one come before it.
const SELECT_X: u32 = 4;

pub struct Formatted {
    components: usize,
    /// The float format of a component in a register.
    precision: Format,
    /// Whether two components share each register.
    packed: bool,
}

impl Formatted {
    pub fn new(inst: &Inst) -> Option<Formatted> {
        let (_, rest) = inst.opcode.name().split_once("_format_")?;
        let components = rest.split('_').find(|word| word.starts_with('x'))?.len();
        let is_half = rest.starts_with("d16");
        let precision = if is_half { Format::Half } else { Format::Single };
        let packed = is_half && !rest.ends_with("unpacked");
        (!inst.mods.has(Flags::LDS | Flags::TFE)).then_some(Formatted {
            components,
            precision,
            packed,
        })
    }

    pub fn execute(
        &self,
        target: &Target,
        inst: &Inst,
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<(), String> {
        if wave.exec() == 0 {
            return Ok(());
        }
        let info = inst.opcode.info();
        let descriptor = read_descriptor(target, wave, inst.srcs[1])?;
        let code = if info.typed() { inst.mods.offset1 } else { descriptor.format() };
        let format = match target.buffer_format(code) {
            Some(format) => format,
            // The buffer is empty, so nothing is converted.
            None if descriptor.get(BufferField::Format) == 0 => {
                BufferFormat { components: 4, bits: 32, kind: NumberKind::Float }
            }
            None => return Err(format!("the emulator has no meaning for buffer format {code}")),
        };
        let present = u32::from(format.components);
        let identity = [0, 1, 2, 3].map(|at| if at < present { SELECT_X + at } else { 0 });
        let selects = if info.typed() { identity } else { SELECTS.map(|it| descriptor.get(it)) };

        let addressing = Addressing::new(target, inst, wave)?;
        let bytes = usize::from(format.bits / 8);
        for lane in lanes(wave.exec()) {
            let is_in_range = match addressing.place(wave, lane, 0)? {
                Place::Global { in_range, .. } => in_range >= u64::from(present) * bytes as u64,
                _ => true,
            };
            let mut element = [Tracked::NEVER_WRITTEN; 4];
            for (at, component) in element.iter_mut().enumerate().take(present as usize) {
                if !is_in_range {
                    *component = Tracked::known(0);
                    continue;
                }
                let place = addressing.place(wave, lane, (at * bytes) as u32)?;
                let in_lane = |cause| format!("{cause}, in lane {lane}");
                let Some(data) = inst.srcs[2].register() else {
                    let (memory, offset) = spaces
                        .resolve(place, bytes, Access::Load, lane, &mut wave.scratch)
                        .map_err(in_lane)?;
                    *component =
                        convert(memory.read(offset, bytes), |bits| self.decode(format, bits));
                    continue;
                };
                if selects[at] != identity[at] {
                    return Err(
                        "the emulator has no meaning for a store that reorders components".into()
                    );
                }
                if let Place::Global { address, .. } = place {
                    wave.waits.check_store(address, bytes)?;
                }
                if at < self.components {
                    let (reg, shift) = self.position(inst, data, at);
                    let value = wave.vgpr(reg).get(lane).map(|bits| bits >> shift & self.mask());
                    *component = convert(value, |bits| self.encode(format, bits));
                }
                let (memory, offset) = spaces
                    .resolve(place, bytes, Access::Store, lane, &mut wave.scratch)
                    .map_err(in_lane)?;
                memory.write(offset, bytes, *component);
            }
            let Some(result) = inst.defs[0].register() else { continue };
            for (at, &select) in selects.iter().enumerate().take(self.components) {
                let value = match select {
                    0 => Tracked::known(0),
                    1 if is_integer(format) => Tracked::known(1),
                    1 => Tracked::known(self.precision.one()),
                    SELECT_X.. => element[(select - SELECT_X) as usize],
                    _ => Tracked::NEVER_WRITTEN,
                };
                let (reg, shift) = self.position(inst, result, at);
                let rest = if info.keeps_half() || at % 2 == 1 && self.packed {
                    wave.vgpr(reg).get(lane)
                } else {
                    Tracked::NEVER_WRITTEN
                };
                wave.vgpr_mut(reg)
                    .set(lane, rest.merge(value.map(|bits| bits << shift), self.mask() << shift));
            }
        }
        Ok(())
    }

    /// The register and the lowest bit of a component, in data that starts at `first`.
    fn position(&self, inst: &Inst, first: Reg, component: usize) -> (Reg, usize) {
        let halves = component + usize::from(inst.opcode.info().high_half());
        match self.packed {
            true => (first.offset(halves as u16 / 2), halves % 2 * 16),
            false => (first.offset(component as u16), 0),
        }
    }

    fn mask(&self) -> u64 {
        2 * self.precision.sign() - 1
    }

    fn decode(&self, format: BufferFormat, bits: u64) -> u64 {
        let (integer, scale) = (integer_type(format).wide(bits), scale(format));
        match format.kind {
            _ if is_integer(format) => integer as u64,
            NumberKind::Float => refloat(bits, float_type(format), self.precision),
            NumberKind::Snorm => {
                self.precision.encode((integer as f64 / scale).max(-1.0), Rounding::NearestEven)
            }
            _ => self.precision.encode(integer as f64 / scale, Rounding::NearestEven),
        }
    }

    fn encode(&self, format: BufferFormat, bits: u64) -> u64 {
        let (to, value) = (integer_type(format), self.precision.decode(bits));
        match format.kind {
            _ if is_integer(format) => {
                to.saturate(Number { bits: self.mask().count_ones(), ..to }.wide(bits))
            }
            NumberKind::Float => refloat(bits, self.precision, float_type(format)),
            NumberKind::Unorm | NumberKind::Snorm => {
                to.saturate((value.clamp(-1.0, 1.0) * scale(format)).round_ties_even() as i128)
            }
            _ => to.saturate(value as i128),
        }
    }
}

/// One never-written bit spoils a whole component.
fn convert(value: Tracked, function: impl Fn(u64) -> u64) -> Tracked {
    if value.unwritten == 0 { Tracked::known(function(value.bits)) } else { Tracked::NEVER_WRITTEN }
}

fn refloat(bits: u64, from: Format, to: Format) -> u64 {
    if from == to { bits } else { to.encode(from.decode(bits), Rounding::NearestEven) }
}

fn is_integer(format: BufferFormat) -> bool {
    matches!(format.kind, NumberKind::Uint | NumberKind::Sint)
}

fn integer_type(format: BufferFormat) -> Number {
    let signed = matches!(format.kind, NumberKind::Snorm | NumberKind::Sscaled | NumberKind::Sint);
    Number { class: if signed { Class::Signed } else { Class::Unsigned }, bits: format.bits.into() }
}

fn float_type(format: BufferFormat) -> Format {
    if format.bits == 16 { Format::Half } else { Format::Single }
}

/// The integer that stands for 1.
fn scale(format: BufferFormat) -> f64 {
    match format.kind {
        NumberKind::Unorm => low_bits(format.bits.into()) as f64,
        NumberKind::Snorm => low_bits(u32::from(format.bits) - 1) as f64,
        _ => 1.0,
    }
}
