//! Finds the shaders that two objects share, and what a driver would know of them.

use wavec_object::{CodeObject, LoadedProgram};
use wavec_target::abi::{Role, RoleKind, ShaderConvention};
use wavec_target::{Form, Inst, Opcode, Operand, Reg, Target, Unit};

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
    found.filter(|it| is_shader(object, &it.3)).collect()
}

/// The instructions, up to any that does not decode. A dual-issue pair gives its first.
fn instructions<'a>(
    object: &'a CodeObject,
    target: Target,
    program: &LoadedProgram,
) -> impl Iterator<Item = Inst> + use<'a> {
    let code = object.segments.iter().find_map(|it| {
        let start = program.code.start.checked_sub(it.address)? as usize;
        it.bytes.get(start..)?.get(..program.code.end.checked_sub(program.code.start)? as usize)
    });
    let mut rest = code.unwrap_or_default();
    std::iter::from_fn(move || {
        let (inst, size) = target.decode(rest)?;
        rest = &rest[size..];
        Some(inst)
    })
}

/// An object may describe its kernels and called functions as it does compute shaders. The first start with a header,
/// and the second jump back.
fn is_shader(object: &CodeObject, program: &LoadedProgram) -> bool {
    let target = object.target.with_wave_size(32).unwrap_or(object.target);
    let count =
        |opcode| instructions(object, target, program).filter(|it| it.opcode == opcode).count();
    let has_header =
        !program.code.is_empty() && instructions(object, target, program).next().is_none();
    // A long branch has one of each.
    !has_header && count(Opcode::s_setpc_b64) <= count(Opcode::s_getpc_b64)
}

/// The wave size that an instruction suggests, after how sure that is. Code with no sign of either gives the same
/// results in a narrow wave.
fn suggested_size(inst: Inst) -> Option<(u8, u32)> {
    let info = inst.opcode.info();
    let names = |mask: Reg, dwords| {
        inst.defs.iter().chain(&inst.srcs).any(|&it| it == Operand::reg(mask, dwords))
    };
    let handles = |dwords, suffix| {
        info.unit == Unit::Salu
            && (names(Reg::EXEC, dwords)
                || info.writes_exec() && inst.opcode.name().ends_with(suffix))
    };
    match inst.opcode {
        _ if inst.form == Form::Vopd => Some((4, 32)),
        _ if handles(2, "b64") || info.unit == Unit::Salu && names(Reg::VCC, 2) => Some((3, 64)),
        _ if handles(1, "b32") => Some((2, 32)),
        Opcode::v_mbcnt_hi_u32_b32 => Some((1, 64)),
        _ => None,
    }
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
        let suggested = target.with_wave_size(32).map_or(64, |narrow| {
            let insts =
                (0..2).flat_map(|side| instructions(&objects[side], narrow, programs[side]));
            insts.filter_map(suggested_size).max().map_or(32, |it| it.1)
        });
        let wave_size = wave_size.unwrap_or(suggested);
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
