//! Buffer loads and stores that convert each component between its format and a register's value.
//!
//! An element is in range as a whole or not at all. What processors disagree on, such as a component that the
//! format or the instruction lacks, is never written.

use wavec_target::{
    BufferField, BufferFormat, BufferSelect, Feature, Flags, Inst, NumberKind, Opcode, Reg, Target,
};

use super::address::{Addressing, Place};
use super::buffer::read_descriptor;
use super::transfer::Spaces;
use crate::meaning::{Component, Format};
use crate::memory::Access;
use crate::unwritten::Tracked;
use crate::wave::{Wave, lanes};

pub fn converts(opcode: Opcode) -> bool {
    opcode.name().contains("_format_")
}

pub struct Formatted {
    components: usize,
    /// The float format of a component in a register.
    precision: Format,
    /// Whether two components share each register.
    packed: bool,
    /// Whether a load into one half leaves the other as it was.
    keeps_half: bool,
}

/// An element in memory, as pieces that are each one component or one dword of several.
struct Element {
    format: BufferFormat,
    piece_bytes: usize,
    pieces: [Tracked; 4],
}

impl Element {
    fn new(format: BufferFormat) -> Element {
        let is_even = format.bits[0].is_multiple_of(8);
        let piece_bytes = if is_even { usize::from(format.bits[0] / 8) } else { format.bytes() };
        Element { format, piece_bytes, pieces: [Tracked::NEVER_WRITTEN; 4] }
    }

    /// A component's type, piece and lowest bit, if the format has it.
    fn locate(&self, index: usize) -> Option<(Component, usize, usize)> {
        let start: usize = self.format.bits[..index].iter().copied().map(usize::from).sum();
        let (bits, piece_bits) = (self.format.bits[index].into(), 8 * self.piece_bytes);
        let component = Component { kind: self.format.kind, bits };
        (bits != 0).then_some((component, start / piece_bits, start % piece_bits))
    }

    fn get(&self, index: usize, precision: Format) -> Tracked {
        self.locate(index).map_or(Tracked::NEVER_WRITTEN, |(component, piece, shift)| {
            let value = self.pieces[piece].map(|bits| bits >> shift & component.mask());
            convert(value, |bits| component.decode(bits, precision))
        })
    }

    fn set(&mut self, index: usize, value: Tracked, precision: Format) {
        if let Some((component, piece, shift)) = self.locate(index) {
            let value = convert(value, |bits| component.encode(bits, precision));
            self.pieces[piece] = self.pieces[piece]
                .merge(value.map(|bits| bits << shift), component.mask() << shift);
        }
    }

    /// Loads or stores the pieces.
    fn exchange(
        &mut self,
        access: Access,
        addressing: &Addressing,
        lane: usize,
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<(), String> {
        let (bytes, size) = (self.format.bytes(), self.piece_bytes);
        let first = addressing.place(wave, lane, 0)?;
        if matches!(first, Place::Global { in_range, .. } if in_range < bytes as u64) {
            self.pieces.fill(Tracked::known(0));
            return Ok(());
        }
        first.check_alignment(size as u64)?;
        for (piece, at) in self.pieces.iter_mut().zip((0..bytes as u32).step_by(size)) {
            let place = addressing.place(wave, lane, at)?;
            if let (Place::Global { address, .. }, Access::Store) = (place, access) {
                wave.waits.check_store(address, size)?;
            }
            let (memory, offset) = spaces.resolve(place, size, access, lane, &mut wave.scratch)?;
            match access {
                Access::Load => *piece = memory.read(offset, size),
                _ => memory.write(offset, size, *piece),
            }
        }
        Ok(())
    }
}

impl Formatted {
    pub fn new(target: &Target, inst: &Inst) -> Option<Formatted> {
        let (_, rest) = inst.opcode.name().split_once("_format_")?;
        let components = rest.split('_').find(|word| word.starts_with('x'))?.len();
        let is_half = rest.starts_with("d16");
        (!inst.mods.has(Flags::LDS)).then_some(Formatted {
            components,
            precision: if is_half { Format::Half } else { Format::Single },
            packed: is_half && !rest.ends_with("unpacked"),
            keeps_half: inst.opcode.info().keeps_half() && !target.has(Feature::Sramecc),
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
        let (format, selects) = format_and_selects(target, inst, wave)?;
        let addressing = Addressing::new(target, inst, wave)?;
        let (data, result) = (inst.srcs[2].register(), inst.defs[0].register());
        let access = if data.is_some() { Access::Store } else { Access::Load };
        for lane in lanes(wave.exec()) {
            let mut element = Element::new(format);
            if let Some(data) = data {
                for index in 0..self.components {
                    let (reg, shift) = self.position(inst, data, index);
                    let value = wave.vgpr(reg).get(lane).map(|bits| bits >> shift & self.mask());
                    element.set(index, value, self.precision);
                }
            }
            element
                .exchange(access, &addressing, lane, wave, spaces)
                .map_err(|cause| format!("{cause}, in lane {lane}"))?;
            let Some(result) = result else { continue };
            for (index, &select) in selects.iter().enumerate().take(self.components) {
                let (reg, shift) = self.position(inst, result, index);
                let keeps_rest = self.keeps_half || self.packed && index % 2 == 1;
                let rest =
                    if keeps_rest { wave.vgpr(reg).get(lane) } else { Tracked::NEVER_WRITTEN };
                let value = self.selected(&element, select).map(|bits| bits << shift);
                wave.vgpr_mut(reg).set(lane, rest.merge(value, self.mask() << shift));
            }
        }
        Ok(())
    }

    fn selected(&self, element: &Element, select: Option<BufferSelect>) -> Tracked {
        let is_integer = matches!(element.format.kind, NumberKind::Uint | NumberKind::Sint);
        let index = BufferSelect::COMPONENTS.iter().position(|&it| Some(it) == select);
        match (select, index) {
            (_, Some(index)) => element.get(index, self.precision),
            (Some(BufferSelect::Zero), _) => Tracked::known(0),
            (Some(_), _) => Tracked::known(if is_integer { 1 } else { self.precision.one() }),
            (None, _) => Tracked::NEVER_WRITTEN,
        }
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
}

/// A typed access has its own format, and gives each component in its place and then zeros.
fn format_and_selects(
    target: &Target,
    inst: &Inst,
    wave: &Wave,
) -> Result<(BufferFormat, [Option<BufferSelect>; 4]), String> {
    let (info, descriptor) = (inst.opcode.info(), read_descriptor(target, wave, inst.srcs[1])?);
    if wave.observer.is_some() && !info.typed() {
        return Ok((
            BufferFormat { bits: [32; 4], kind: NumberKind::Float },
            BufferSelect::COMPONENTS.map(Some),
        ));
    }
    let code = if info.typed() { inst.mods.offset1 } else { descriptor.format() };
    let format = match target.buffer_format(code) {
        Some(format) => format,
        // The buffer is empty, so nothing is converted.
        None if descriptor.get(BufferField::Format) == 0 => {
            return Ok((
                BufferFormat { bits: [32; 4], kind: NumberKind::Float },
                descriptor.selects(),
            ));
        }
        None => return Err(format!("the emulator has no meaning for buffer format {code}")),
    };
    let present = format.components();
    let identity = std::array::from_fn(|index| {
        Some(if index < present { BufferSelect::COMPONENTS[index] } else { BufferSelect::Zero })
    });
    let selects = if info.typed() { identity } else { descriptor.selects() };
    if info.store() && selects[..present] != identity[..present] {
        return Err("the emulator has no meaning for a store that reorders components".into());
    }
    Ok((format, selects))
}

/// One never-written bit spoils a whole component.
fn convert(value: Tracked, function: impl Fn(u64) -> u64) -> Tracked {
    if value.unwritten == 0 { Tracked::known(function(value.bits)) } else { Tracked::NEVER_WRITTEN }
}
