//! Starts one wave of a shader whose arguments are not known, with something seeded in every register.

use wavec_object::{CodeObject, Reports};
use wavec_target::Reg;
use wavec_target::abi::{DescriptorField, Role, ShaderConvention};

use super::{Dispatch, Position, unlinked};
use crate::launch::Launch;
use crate::memory::Memory;
use crate::seeded::Seed;
use crate::unwritten::Tracked;
use crate::wave::Wave;

impl<'a> Dispatch<'a> {
    pub fn seeded(
        object: &CodeObject,
        reports: &Reports,
        launch: &'a Launch,
        role: &Role,
        seed: Seed,
    ) -> Result<(Self, Memory), String> {
        let mut memory = Memory::seeded(
            object.segments.iter().map(|it| (it.address, &it.bytes[..], it.writable)),
            seed,
        );
        let program = unlinked::find(object, reports, launch, role)?;
        let mut dispatch = Self::of_program(launch, &program)?;
        dispatch.inputs = program
            .values
            .abi()
            .shader_inputs(role)
            .iter()
            .map(|it| (it.input, it.place))
            .collect();
        dispatch.provide_scratch(role, None, &mut memory)?;
        dispatch.outputs.registers = Some(Vec::new());
        dispatch.end = Some(program.code.end);
        Ok((dispatch, memory))
    }

    /// A pixel shader's wave lacks some lanes of its quads, and has inputs for those too.
    pub fn seeded_wave(&self, at: &Position, rules: &ShaderConvention, seed: Seed) -> Wave {
        let mut wave = self.wave(at);
        for reg in rules.scalar_arguments.0.iter() {
            if wave.scalar(reg, 1).unwritten != 0 {
                wave.set_scalar(reg, 1, Tracked::known(seed.scalar(reg.index()).into()));
            }
        }
        let fill = |wave: &mut Wave, reg: Reg, value: &dyn Fn(u32) -> u32| {
            for lane in (0..wave.size).filter(|_| u32::from(reg.index()) < self.declared.vgprs) {
                wave.vgpr_mut(reg).set(lane, Tracked::known(value(lane as u32).into()));
            }
        };
        let mut vgprs = rules.vector_arguments.0.iter();
        let Some(inputs) = &rules.pixel_inputs else {
            vgprs.for_each(|reg| fill(&mut wave, reg, &|lane| seed.vector(reg.index(), lane)));
            return wave;
        };
        let [enabled, allocated] =
            [DescriptorField::PixelInputsEnabled, DescriptorField::PixelInputsAllocated]
                .map(|it| self.values.get(it));
        for (bit, &count) in inputs.vgprs.iter().enumerate().filter(|it| allocated >> it.0 & 1 != 0)
        {
            for (nth, reg) in
                vgprs.by_ref().take(count.into()).enumerate().filter(|_| enabled >> bit & 1 != 0)
            {
                fill(&mut wave, reg, &|lane| seed.pixel((bit, nth), lane));
            }
        }
        vgprs
            .enumerate()
            .for_each(|(nth, reg)| fill(&mut wave, reg, &|lane| seed.pixel(nth, lane)));
        let covered = seed.hash("covered") | seed.hash("also covered");
        wave.set_scalar(Reg::EXEC, 2, Tracked::known(covered & wave.all_lanes()));
        wave
    }
}
