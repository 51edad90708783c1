//! The `__oclc_*` constants, through which AMD's device libraries learn what they are compiled for.

use super::LinkSettings;
use crate::{Attributes, Module};

const PREFIX: &str = "__oclc_";
/// From this `__oclc_ABI_version` on, the libraries read sizes from the hidden arguments.
const HIDDEN_SIZES: u64 = 500;

pub(super) fn is_control(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// The value of a control that nobody defines: what the compilation implies, and no shortcut.
pub(super) fn implied(name: &str, module: &Module, settings: &LinkSettings) -> Option<u64> {
    let [major, minor, stepping] = settings.isa_version;
    let value = match name.strip_prefix(PREFIX)? {
        "ISA_version" => 1000 * major + 100 * minor + stepping,
        "ABI_version" => 100 * settings.code_object_version,
        "wavefrontsize64" => (settings.wave_size == 64).into(),
        "wavefrontsize_log2" => settings.wave_size.ilog2(),
        "finite_only_opt" | "unsafe_math_opt" => 0,
        "correctly_rounded_sqrt32" => 1,
        "daz_opt" => {
            let mut defined =
                module.functions.ids().filter(|&id| module.functions[id].body.is_some());
            defined.all(|id| flushes_denormals(module.attributes_of(id))).into()
        }
        _ => return None,
    };
    Some(value.into())
}

fn flushes_denormals(attributes: &Attributes) -> bool {
    let mode = attributes.get("denormal-fp-math-f32").or(attributes.get("denormal-fp-math"));
    mode.is_some_and(|mode| mode.split(',').all(|part| part.trim() == "preserve-sign"))
}

/// What a defined control contradicts, if the libraries would compute wrong results with it.
pub(super) fn contradiction(name: &str, value: u64, settings: &LinkSettings) -> Option<String> {
    let LinkSettings { wave_size, code_object_version: version, .. } = *settings;
    let wave = || format!("a wave has {wave_size} lanes");
    match name.strip_prefix(PREFIX)? {
        "wavefrontsize64" => ((value != 0) != (wave_size == 64)).then(wave),
        "wavefrontsize_log2" => (value != wave_size.ilog2().into()).then(wave),
        "ABI_version" => ((value >= HIDDEN_SIZES) != (100 * u64::from(version) >= HIDDEN_SIZES))
            .then(|| format!("the code object version is {version}")),
        _ => None,
    }
}
