//! Vector loads, stores and atomics, on global memory, LDS and scratch.
//!
//! Data moves when the instruction issues. That the code waits for it is checked apart.

use wavec_target::{Feature, Flags, Inst, M0Fields, Opcode, Operand, Reg, Target, Unit};

use super::address::{Addressing, Place};
use super::operand::Location;
use crate::meaning::{Class, Number, Operation, atomic};
use crate::memory::{Access, Bytes, Memory, out_of_bounds};
use crate::seeded::Space;
use crate::unwritten::{Tracked, dependence};
use crate::wave::{Scratch, Wave, lanes};

pub struct Transfer {
    access: Access,
    /// The bytes at each address.
    size: usize,
    /// What an address must be a multiple of, in LDS and elsewhere.
    lds_alignment: u64,
    alignment: u64,
    /// Each address's offset from the lane's, and the registers that are stored there.
    parts: Vec<(u32, Operand)>,
    /// How a load of less than a dword is extended.
    extension: Number,
    /// The shift of the half that is stored, or that is loaded while the other half stays.
    half: Option<u32>,
    /// Whether that other half may be cleared instead.
    loses_half: bool,
    update: Option<Operation>,
    /// An atomic's second data.
    second: Location,
}

/// The memories that a work-group reaches.
pub struct Spaces<'a> {
    pub global: &'a mut Memory,
    pub lds: Bytes,
}

impl Transfer {
    pub fn new(target: &Target, inst: &Inst) -> Option<Transfer> {
        let (info, key) = (inst.opcode.info(), inst.opcode.name());
        let unmodelled = ["format", "addtid", "src2", "store_lds"];
        let unmodelled = unmodelled.iter().any(|word| key.contains(word))
            || info.cross_lane()
            || inst.mods.has(Flags::LDS) && !fits_into_lds(target, info.bytes);
        if unmodelled || inst.mods.has(Flags::GDS) || info.bytes == 0 {
            return None;
        }
        let size = usize::from(info.bytes);
        let dwords = info.bytes.div_ceil(4);
        let (data, second) = match (info.unit, inst.srcs) {
            (Unit::Lds, [_, data, second, _]) => (data, second),
            (_, [_, _, Operand::Reg { reg, dwords: both }, _]) if both > dwords => {
                (Operand::reg(reg, dwords), Operand::reg(reg.offset(dwords.into()), dwords))
            }
            (_, [_, _, data, _]) => (data, Operand::None),
        };
        let parts = if info.two_offsets() {
            let stride = size as u32 * if key.contains("st64") { 64 } else { 1 };
            vec![
                (inst.mods.offset as u32 * stride, data),
                (u32::from(inst.mods.offset1) * stride, second),
            ]
        } else {
            vec![(0, data)]
        };
        let update = match key.split_once(if info.unit == Unit::Lds { "ds_" } else { "atomic_" }) {
            Some((_, update)) if info.atomic() => Some(atomic::operation(update)?),
            _ => None,
        };
        let signed = key.split('_').any(|word| matches!(word, "sbyte" | "sshort" | "i8" | "i16"));
        let class = if signed { Class::Signed } else { Class::Unsigned };
        let natural = u64::from(info.bytes.next_power_of_two());
        let has_bug = target.has(Feature::LdsMisalignedBug) && !target.has(Feature::CuMode);
        let lds_alignment = match (target.has(Feature::UnalignedAccess), info.unit) {
            (true, _) if has_bug && size > 4 => natural,
            (false, Unit::Lds) => natural,
            _ => 1,
        };
        Some(Transfer {
            lds_alignment,
            alignment: if target.has(Feature::UnalignedGlobalAccess) { 1 } else { natural.min(4) },
            access: match (info.load(), info.store()) {
                (true, true) => Access::Atomic,
                (true, false) => Access::Load,
                (false, _) => Access::Store,
            },
            size,
            parts,
            extension: Number { class, bits: 8 * size.min(4) as u32 },
            half: if info.high_half() { Some(16) } else { info.keeps_half().then_some(0) },
            loses_half: target.has(Feature::Sramecc),
            update,
            second: Location::bits(second),
        })
    }

    /// Says whether any lane reached LDS.
    pub fn execute(
        &self,
        target: &Target,
        inst: &Inst,
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<bool, String> {
        if wave.exec() == 0 {
            return Ok(false);
        }
        let addressing = Addressing::new(target, inst, wave)?;
        let dwords = self.size.div_ceil(4);
        let mut reached_lds = false;
        for lane in lanes(wave.exec()) {
            // The result may overlap the address, so it is written after every part is done.
            let mut values = [Tracked::known(0); 4];
            for (&(extra, data), values) in self.parts.iter().zip(values.chunks_mut(dwords)) {
                let place = addressing.place(wave, lane, extra)?;
                if let Operand::Reg { reg, .. } = data {
                    for (dword, value) in values.iter_mut().enumerate() {
                        *value = wave.vgpr(reg.offset(dword as u16)).get(lane);
                    }
                }
                let in_lane = |cause| format!("{cause}, in lane {lane}");
                let is_local = matches!(place, Place::Local(_));
                reached_lds |= is_local;
                let alignment = if is_local { self.lds_alignment } else { self.alignment };
                place.check_alignment(alignment).map_err(in_lane)?;
                if addressing.is_swizzled() && self.size > 4 && self.update.is_none() {
                    for (at, value) in (0..).step_by(4).zip(values.chunks_mut(1)) {
                        let place = addressing.place(wave, lane, at)?;
                        self.move_part((place, 4), lane, value, wave, spaces).map_err(in_lane)?;
                    }
                } else {
                    self.move_part((place, self.size), lane, values, wave, spaces)
                        .map_err(in_lane)?;
                }
            }
            if let Some(result) = inst.defs[0].register() {
                self.deliver(result, lane, &values[..dwords * self.parts.len()], wave);
            } else if inst.mods.has(Flags::LDS) {
                self.deliver_to_lds((target, inst), lane, &values[..dwords], wave, spaces)?;
            }
        }
        Ok(reached_lds)
    }

    /// Exchanges `values` with memory: they hold the data before, and what was loaded after.
    #[inline]
    fn move_part(
        &self,
        (place, whole): (Place, usize),
        lane: usize,
        values: &mut [Tracked],
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<(), String> {
        let size = match place {
            Place::Global { in_range, .. } if in_range < whole as u64 => {
                if self.access == Access::Atomic { 0 } else { in_range as usize / 4 * 4 }
            }
            _ => whole,
        };
        if size < whole {
            values[size / 4..].fill(Tracked::known(0));
            if size == 0 {
                return Ok(());
            }
        }
        match place {
            Place::Global { address, .. } if self.access != Access::Load => {
                wave.waits.check_store(address, size)?
            }
            Place::Local(address) => {
                wave.waits.check_lds(address, size)?;
                if self.access != Access::Load {
                    wave.waits.note_lds_store(address, size);
                }
            }
            _ => {}
        }
        let (second, mode) = (self.update.map(|_| self.second.read(wave, lane)), wave.mode);
        let (bytes, offset) = spaces.resolve(place, size, self.access, lane, &mut wave.scratch)?;
        if let (Some(update), Some(second)) = (&self.update, second) {
            if offset % size != 0 {
                return Err(format!("an atomic of {size} bytes is not aligned"));
            }
            let old = bytes.read(offset, size);
            let data = if size == 8 { values[0].join(values[1]) } else { values[0] };
            let (context, inputs) = (update.under(mode), [old.bits, data.bits, second.bits, 0]);
            let unwritten = match [old.unwritten, data.unwritten, second.unwritten, 0] {
                [0, 0, 0, 0] => 0,
                masks => dependence(&context, &inputs, &masks, false).0,
            };
            bytes.write(offset, size, Tracked { bits: context.evaluate(&inputs).0, unwritten });
            for (dword, value) in values.iter_mut().enumerate() {
                *value = old.map(|bits| bits >> (32 * dword));
            }
            return Ok(());
        }
        for (value, at) in values.iter_mut().zip((0..size).step_by(4)) {
            if self.access == Access::Load {
                *value = bytes.read(offset + at, size.min(4));
            } else {
                bytes.write(
                    offset + at,
                    size.min(4),
                    value.map(|bits| bits >> self.half.unwrap_or(0)),
                );
            }
        }
        Ok(())
    }

    #[inline]
    fn deliver(&self, result: Reg, lane: usize, values: &[Tracked], wave: &mut Wave) {
        for (dword, value) in values.iter().enumerate() {
            let vgpr = wave.vgpr_mut(result.offset(dword as u16));
            let value = value.map(|bits| self.extension.wide(bits) as u64);
            let rest = if self.loses_half { Tracked::NEVER_WRITTEN } else { vgpr.get(lane) };
            let into_half =
                |shift: u32| rest.merge(value.map(|bits| bits << shift), 0xffff_u64 << shift);
            vgpr.set(lane, self.half.map_or(value, into_half));
        }
    }

    /// Each lane has a dword of its own, or four if it loads several. The immediate offset applies
    /// in LDS as well.
    fn deliver_to_lds(
        &self,
        (target, inst): (&Target, &Inst),
        lane: usize,
        values: &[Tracked],
        wave: &mut Wave,
        spaces: &mut Spaces,
    ) -> Result<(), String> {
        let stride = 4 * values.len().next_power_of_two() as u32;
        let first = lds_base(target, inst, wave)?.wrapping_add(stride * lane as u32);
        for (at, value) in (0..).step_by(4).zip(values) {
            let address = first.wrapping_add(at);
            let (bytes, offset) =
                spaces.resolve(Place::Local(address), 4, Access::Store, lane, &mut wave.scratch)?;
            bytes.write(offset, 4, value.map(|bits| self.extension.wide(bits) as u64));
            wave.waits.note_lds_write(address);
        }
        Ok(())
    }
}

fn fits_into_lds(target: &Target, bytes: u8) -> bool {
    bytes <= 4 || bytes >= 12 && target.has(Feature::WideLoadsIntoLds)
}

/// The address in LDS that M0 and the immediate offset give. M0's field is as wide as LDS needs.
fn lds_base(target: &Target, inst: &Inst, wave: &Wave) -> Result<u32, String> {
    let m0 = Location::Scalar { reg: Reg::M0, dwords: 1 }.written(wave, 0, "an address")?;
    let reach = target.limits().lds_bytes.next_power_of_two() - 1;
    Ok((M0Fields::LDS_BASE.extract(m0) | m0 as u32 & reach).wrapping_add_signed(inst.mods.offset))
}

/// `ds_append` and `ds_consume` move a counter by the number of active lanes, which get its old value.
pub fn count_lanes(
    target: &Target,
    inst: &Inst,
    wave: &mut Wave,
    spaces: &mut Spaces,
) -> Result<(), String> {
    let (Some(result), exec @ 1..) = (inst.defs[0].register(), wave.exec()) else { return Ok(()) };
    let address = lds_base(target, inst, wave)?;
    Place::Local(address).check_alignment(4)?;
    wave.waits.check_lds(address, 4)?;
    let (bytes, offset) =
        spaces.resolve(Place::Local(address), 4, Access::Atomic, 0, &mut wave.scratch)?;
    let (old, count) = (bytes.read(offset, 4), i64::from(exec.count_ones()));
    let step = if inst.opcode == Opcode::ds_append { count } else { -count };
    let new = Tracked::known(old.bits.wrapping_add_signed(step));
    bytes.write(offset, 4, if old.unwritten == 0 { new } else { Tracked::NEVER_WRITTEN });
    lanes(exec).for_each(|lane| wave.vgpr_mut(result).set(lane, old));
    Ok(())
}

impl Spaces<'_> {
    #[inline]
    pub fn resolve<'a>(
        &'a mut self,
        place: Place,
        size: usize,
        access: Access,
        lane: usize,
        scratch: &'a mut Scratch,
    ) -> Result<(&'a mut Bytes, usize), String> {
        let seeded = match place {
            _ if self.global.seeded.is_none() => None,
            Place::Global { address, .. } => {
                self.global.is_seeded(address).then_some((Space::Global, address))
            }
            Place::Local(address) => Some((Space::Lds, address.into())),
            Place::Seeded(space, address) => Some((space, address)),
            Place::Private(_) => None,
        };
        if let Some((space, address)) = seeded {
            return Ok((
                self.global
                    .seeded
                    .as_mut()
                    .expect("it was just seen")
                    .reach(space, address, size, access, lane),
                0,
            ));
        }
        let (name, bytes, offset) = match place {
            Place::Seeded(..) => return Err("there is no seeded memory".into()),
            Place::Global { address, .. } => {
                let (allocation, offset) = self.global.resolve(address, size, access)?;
                if access != Access::Load {
                    allocation.mark_stored(offset, size);
                }
                return Ok((&mut allocation.bytes, offset));
            }
            Place::Local(offset) => ("LDS", &mut self.lds, offset.into()),
            Place::Private(offset) => ("scratch", scratch.lane(lane), offset),
        };
        if !bytes.admits(offset, size, access) {
            return Err(out_of_bounds(name, bytes, offset, size));
        }
        Ok((bytes, offset as usize))
    }
}
