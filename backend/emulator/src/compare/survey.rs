//! Finds the shaders that two objects share, and what a driver would know of them.

use wavec_object::{CodeObject, LoadedProgram};
use wavec_target::abi::{Role, RoleKind, ShaderConvention};
use wavec_target::{Opcode, Operand, Reg, Target, Unit};

use super::{SIDES, Verdict};

pub struct Shader {
    pub name: String,
    pub role: &'static Role,
    pub rules: &'static ShaderConvention,
    /// Other stages hand their results on in LDS.
    pub is_compute: bool,
    pub wave_size: u32,
    /// Of its code, in each object.
    pub bytes: [u64; 2],
}

/// Each shader's name, stage and code.
fn listed(
    object: &CodeObject,
) -> Vec<(&str, &'static Role, &'static ShaderConvention, LoadedProgram)> {
    let stages = || Role::all().iter().filter_map(|role| Some((role, role.shader?)));
    let functions = object.symbols.iter().filter(|symbol| symbol.is_function);
    let found = functions.filter_map(|symbol| {
        stages().find_map(|(role, rules)| {
            Some((&*symbol.name, role, rules, object.program(symbol, role, object.target).ok()?))
        })
    });
    found.collect()
}

/// Whether scalar code handles masks of 64 lanes. Code that does not gives the same results in a narrow wave.
fn is_wide(object: &CodeObject, target: Target, program: &LoadedProgram) -> bool {
    let rest = object.segments.iter().find_map(|it| {
        let start = program.code.start.checked_sub(it.address)? as usize;
        it.bytes.get(start..start.checked_add((program.code.end - program.code.start) as usize)?)
    });
    let mut rest = rest.unwrap_or_default();
    while let Some((inst, size)) = target.decode(rest) {
        let is_wide_mask =
            |it: &Operand| matches!(*it, Operand::Reg { reg: Reg::EXEC | Reg::VCC, dwords: 2 });
        let is_scalar = inst.opcode.info().unit == Unit::Salu;
        let saves_exec = inst.opcode.info().writes_exec() && inst.opcode.name().ends_with("b64");
        let counts_high_lanes = inst.opcode == Opcode::v_mbcnt_hi_u32_b32;
        if is_scalar && (saves_exec || inst.defs.iter().chain(&inst.srcs).any(is_wide_mask))
            || counts_high_lanes
        {
            return true;
        }
        rest = &rest[size..];
    }
    false
}

/// The error is the verdict, if that is known already.
pub fn shaders(objects: &[CodeObject; 2], wave_size: Option<u32>) -> Result<Vec<Shader>, Verdict> {
    let [target, other] = objects.each_ref().map(|it| it.target);
    if target.name() != other.name() {
        return Err(Verdict::Unknown(format!(
            "one is for {} and the other for {}",
            target.name(),
            other.name()
        )));
    }
    let lists = objects.each_ref().map(listed);
    for side in 0..2 {
        let is_shared = |name, role: &Role| {
            lists[1 - side].iter().any(|it| (it.0, it.1.name) == (name, role.name))
        };
        if let Some((name, role, ..)) = lists[side].iter().find(|it| !is_shared(it.0, it.1)) {
            return Err(Verdict::Differ(format!(
                "only {} has the `{}` `{name}`",
                SIDES[side], role.name
            )));
        }
    }
    if lists[0].is_empty() {
        return Err(Verdict::Unknown(
            "they have no shaders, and a kernel is checked with a launch file".into(),
        ));
    }
    let pair = |&(name, role, rules, ref first): &(&str, _, _, LoadedProgram)| {
        let programs = [first, &lists[1].iter().find(|it| it.0 == name)?.3];
        let narrow = target
            .with_wave_size(32)
            .filter(|&narrow| !(0..2).any(|it| is_wide(&objects[it], narrow, programs[it])));
        let wave_size = wave_size.unwrap_or(narrow.map_or(64, |it| it.wave_size()));
        let register =
            |role| first.values.abi().program_registers(role).first().map(|it| it.address);
        let is_compute = Role::all()
            .iter()
            .any(|it| it.kind == RoleKind::Kernel && register(it) == register(role));
        Some(Shader {
            name: name.into(),
            is_compute,
            role,
            rules,
            wave_size,
            bytes: programs.map(|it| it.code.end - it.code.start),
        })
    };
    Ok(lists[0].iter().filter_map(pair).collect())
}
