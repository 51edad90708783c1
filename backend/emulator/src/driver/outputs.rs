//! Compares the registers that a shader returns, and its exports, with the launch's.

use wavec_target::abi::ShaderConvention;
use wavec_target::{ExportKind, Reg, Target};

use super::buffers::{Buffers, Dword};
use super::shader::in_registers;
use super::{Dispatch, Position, not_among};
use crate::Mismatch;
use crate::expect::compare_dword;
use crate::launch::Shader;
use crate::unwritten::Tracked;
use crate::wave::{EXPORT_COMPONENTS, State, Wave};

#[derive(Default)]
pub struct Outputs {
    /// `None` if the wave must end.
    pub registers: Option<Vec<(Reg, Dword)>>,
    /// The name and code of each target, with its components.
    exports: Vec<(String, u32, Vec<Dword>)>,
    ulp: u64,
}

/// Each export target, as assembly spells it.
fn export_targets(target: &Target) -> Vec<(String, u32)> {
    let codes = ExportKind::ALL.into_iter().flat_map(|kind| target.export_codes(kind));
    codes.filter_map(|code| Some((ExportKind::spell(code)?, code))).collect()
}

impl Outputs {
    pub(super) fn new(
        shader: &Shader,
        rules: &ShaderConvention,
        target: &Target,
        buffers: &Buffers,
    ) -> Result<Self, String> {
        let mut outputs = Outputs { ulp: shader.ulp, ..Outputs::default() };
        if let Some(returns) = &shader.returns {
            let mut registers = Vec::new();
            for (range, values) in
                [(rules.scalar_results.0, &returns.sgprs), (rules.vector_results.0, &returns.vgprs)]
            {
                registers.extend(in_registers("`returns`", range, 0, buffers.resolve(values)?)?);
            }
            registers.retain(|(_, dword)| !dword.is_null());
            outputs.registers = Some(registers);
        }
        let targets = export_targets(target);
        for (name, values) in &shader.exports {
            let missing = || not_among("export target", name, targets.iter().map(|it| &*it.0));
            let (name, code) = targets.iter().find(|it| it.0 == *name).ok_or_else(missing)?.clone();
            let components = buffers.resolve(values)?;
            if components.len() > EXPORT_COMPONENTS {
                return Err(format!(
                    "the export to `{name}` has at most {EXPORT_COMPONENTS} dwords"
                ));
            }
            outputs.exports.push((name, code, components));
        }
        Ok(outputs)
    }
}

impl Dispatch<'_> {
    /// Lets a wave at the end of its shader go on into the driver's code, which waits for nothing.
    pub fn leave(&self, wave: &mut Wave) -> Result<(), String> {
        let registers = self.outputs.registers.as_ref();
        let registers =
            registers.ok_or("the shader runs past its end, and the launch has no `returns`")?;
        wave.waits.check(&registers.iter().map(|it| it.0).collect::<Vec<_>>(), &[], None)?;
        wave.state = State::Returned;
        Ok(())
    }

    /// Checks a wave that has stopped.
    pub fn check_wave(&self, label: &str, at: &Position, wave: &Wave) -> Result<(), Box<Mismatch>> {
        let compare = |name: &dyn Fn() -> String, wanted, lane: Option<usize>, got| {
            let Some(wanted) = self.literal(wanted, at, lane) else { return Ok(()) };
            let Some((got, wanted)) = compare_dword(got, wanted, self.outputs.ulp) else {
                return Ok(());
            };
            let place = match lane {
                Some(lane) => format!("{}, work-item {}", name(), at.first_item + lane as u64),
                None => format!("{}, wave {}", name(), at.wave),
            };
            Err(Box::new(Mismatch { launch: label.into(), place, got, wanted, failures: 1 }))
        };
        for &(reg, ref wanted) in self.outputs.registers.iter().flatten() {
            let name = || format!("returned {reg:?}");
            let returned = |value: Tracked| Some(value).filter(|_| wave.state == State::Returned);
            if !reg.is_vgpr() {
                compare(&name, wanted, None, returned(wave.scalar(reg, 1)))?;
                continue;
            }
            for lane in 0..at.items.len() {
                let got =
                    returned(wave.vgpr(reg).get(lane)).filter(|_| wave.exec() >> lane & 1 != 0);
                compare(&name, wanted, Some(lane), got)?;
            }
        }
        for (target, code, components) in &self.outputs.exports {
            for (component, wanted) in components.iter().enumerate() {
                let name = || format!("export `{target}`, component {component}");
                for lane in 0..at.items.len() {
                    compare(&name, wanted, Some(lane), wave.exported(*code, component, lane))?;
                }
            }
        }
        Ok(())
    }
}
