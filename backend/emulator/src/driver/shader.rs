//! Starts a shader: the OS's user SGPRs, the launch's own, the wave's offset in scratch, and the
//! pixel inputs that the object switches on.

use wavec_object::{CodeObject, Reports};
use wavec_target::Reg;
use wavec_target::abi::{DescriptorField, PixelInputRules, Registers, Role};

use super::buffers::{Buffers, Dword};
use super::outputs::Outputs;
use super::{Dispatch, not_among, unlinked};
use crate::launch::{Launch, Shader};
use crate::memory::Memory;

/// `dwords` in the registers of `range`, after the first `taken`.
pub(super) fn in_registers(
    what: &str,
    range: Registers,
    taken: u16,
    dwords: Vec<Dword>,
) -> Result<Vec<(Reg, Dword)>, String> {
    let room = range.count.saturating_sub(taken);
    if dwords.len() > room.into() {
        return Err(format!("{what} has {} dwords, and there is room for {room}", dwords.len()));
    }
    Ok(range.iter().skip(taken.into()).zip(dwords).collect())
}

impl<'a> Dispatch<'a> {
    pub(super) fn shader(
        object: &CodeObject,
        reports: &Reports,
        launch: &'a Launch,
        shader: &'a Shader,
        memory: &mut Memory,
    ) -> Result<Self, String> {
        let stages = Role::all().iter().filter_map(|role| Some((role, role.shader?)));
        let found = stages.clone().find(|(role, _)| role.name == shader.stage);
        let (role, rules) =
            found.ok_or_else(|| not_among("stage", &shader.stage, stages.map(|it| it.0.name)))?;
        let program = unlinked::find(object, reports, launch, role)?;
        let mut dispatch = Self::of_program(launch, &program)?;
        let (abi, target) = (*program.values.abi(), dispatch.target);

        let buffers = Buffers::allocate(shader, target, unlinked::table_high(&abi, role), memory)?;
        for (name, buffer) in &shader.buffers {
            let (label, address) = (format!("buffer `{name}`"), buffers.find(name)?.0);
            dispatch.expected.extend(buffer.expect.as_ref().map(|it| (label, address, it)));
        }
        dispatch.inputs = abi.shader_inputs(role).iter().map(|it| (it.input, it.place)).collect();
        let user_sgprs = dispatch.inputs.iter().map(|it| u16::from(it.1.dwords)).sum();
        let table = shader.table.as_ref().map(|name| buffers.find(name)).transpose()?;
        dispatch.provide_scratch(role, table, memory)?;

        let (range, sgprs) = (rules.scalar_arguments.0, buffers.resolve(&shader.sgprs)?);
        dispatch.arguments = in_registers("`sgprs`", range, user_sgprs, sgprs)?;
        let first_free = range.first.offset(user_sgprs + dispatch.arguments.len() as u16);
        if program.values.get(DescriptorField::EnablePrivateSegment) != 0 {
            dispatch
                .inputs
                .extend(abi.wave_offset(role, first_free).map(|it| (it.input, it.place)));
        }
        dispatch.check_overlap()?;

        let range = rules.vector_arguments.0;
        let taken = match &rules.pixel_inputs {
            Some(rules) => dispatch.place_pixel_inputs(rules, range, shader, &buffers)?,
            None if shader.pixel_inputs.is_empty() => 0,
            None => return Err(format!("a `{}` has no `pixel_inputs`", role.name)),
        };
        let vgprs = in_registers("`vgprs`", range, taken, buffers.resolve(&shader.vgprs)?)?;
        dispatch.arguments.extend(vgprs);
        dispatch.arguments.retain(|(_, dword)| !dword.is_null());
        dispatch.outputs = Outputs::new(shader, rules, &target, &buffers)?;
        dispatch.check_counts()?;
        dispatch.end = Some(program.code.end);
        Ok(dispatch)
    }

    /// Each allocated input takes its VGPRs, and the hardware writes those of the enabled ones.
    /// Gives how many are taken.
    fn place_pixel_inputs(
        &mut self,
        rules: &PixelInputRules,
        range: Registers,
        shader: &Shader,
        buffers: &Buffers,
    ) -> Result<u16, String> {
        let enabled = self.values.get(DescriptorField::PixelInputsEnabled);
        let allocated = self.values.get(DescriptorField::PixelInputsAllocated);
        // Other drivers switch on one more of the allocated inputs themselves.
        let is_final = self.values.abi().os.enables_interpolation;
        if enabled & !allocated != 0
            || !rules.are_enough(if is_final { enabled } else { allocated })
        {
            return Err(format!(
                "the hardware hangs with the pixel inputs {enabled:#x} enabled, of {allocated:#x}"
            ));
        }
        if let Some(name) =
            shader.pixel_inputs.keys().find(|it| !rules.names.contains(&it.as_str()))
        {
            return Err(not_among("pixel input", name, rules.names.iter().copied()));
        }
        let mut taken = 0;
        for (bit, (&name, &vgprs)) in rules.names.iter().zip(rules.vgprs).enumerate() {
            if let Some(values) = shader.pixel_inputs.get(name) {
                let dwords = buffers.resolve(values)?;
                if dwords.len() != usize::from(vgprs) {
                    return Err(format!("`{name}` has {vgprs} dwords, not {}", dwords.len()));
                }
                if enabled >> bit & 1 != 0 {
                    self.arguments.extend(in_registers(name, range, taken, dwords)?);
                }
            }
            taken += u16::from(vgprs) * (allocated >> bit & 1) as u16;
        }
        Ok(taken)
    }

    /// The launch leaves alone the registers that the driver and the hardware fill.
    fn check_overlap(&self) -> Result<(), String> {
        for (index, &(input, place)) in self.inputs.iter().enumerate() {
            let (name, range) =
                (input.name(), Registers { first: place.reg, count: place.dwords.into() });
            let is_given = |it: &&(Reg, Dword)| range.contains(it.0) && !it.1.is_null();
            if let Some((reg, _)) = self.arguments.iter().find(is_given) {
                return Err(format!(
                    "{reg:?} holds `{name}`, so its entry in `sgprs` must be null"
                ));
            }
            if let Some((other, _)) = self.inputs[..index].iter().find(|it| it.1.reg == place.reg) {
                let (other, reg) = (other.name(), place.reg);
                return Err(format!(
                    "{reg:?} would hold both `{other}` and `{name}`; the shader and `sgprs` need an \
                     `inreg` argument for the first"
                ));
            }
        }
        Ok(())
    }

    fn check_counts(&self) -> Result<(), String> {
        let named = self.arguments.iter().chain(self.outputs.registers.iter().flatten());
        let is_beyond = |reg: &Reg| {
            u32::from(reg.index())
                >= if reg.is_vgpr() { self.values.vgprs() } else { self.values.sgprs() }
        };
        named.map(|it| it.0).find(is_beyond).map_or(Ok(()), |reg| {
            Err(format!("the launch names {reg:?}, which is beyond the shader's declared count"))
        })
    }
}
