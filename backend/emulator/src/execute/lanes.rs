//! Instructions that move values between lanes, or between a lane and an SGPR.

use wavec_target::{Feature, Inst, Modifiers, Opcode, Operand, Target};

use super::operand::Location;
use crate::unwritten::Tracked;
use crate::wave::{MAX_LANES, Wave, lanes};

pub fn handles(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        v_readlane_b32
            | v_readfirstlane_b32
            | v_writelane_b32
            | v_swap_b32
            | v_swap_b16
            | v_permlane16_b32
            | v_permlanex16_b32
            | v_permlane16_var_b32
            | v_permlanex16_var_b32
            | v_permlane64_b32
            | v_permlane16_swap_b32
            | v_permlane32_swap_b32
            | ds_swizzle_b32
            | ds_permute_b32
            | ds_bpermute_b32
            | ds_bpermute_fi_b32
    )
}

pub fn execute(target: &Target, inst: &Inst, wave: &mut Wave) -> Result<(), String> {
    let [a, b, c, _] = inst.srcs.map(Location::bits);
    let (exec, size) = (wave.exec(), wave.size);
    let selected =
        |wave: &Wave| Ok::<_, String>(b.written(wave, 0, "a lane index")? as usize % size);
    let if_active = |wave: &Wave, source: Location, lane: usize| {
        if exec >> lane & 1 != 0 { source.read(wave, lane) } else { Tracked::known(0) }
    };
    // On a SIMD that is built for 32 lanes, a permutation may stay within each half of a wider wave.
    let is_halved = target.has(Feature::Wave32) && !target.has(Feature::PermuteWholeWave);
    let reach = if is_halved { 32 } else { size };
    let addressed = |wave: &Wave, lane: usize| {
        let address = a.read(wave, lane);
        let index = (address.bits as usize + inst.mods.offset as usize) / 4;
        let known = address.unwritten as usize & (4 * reach - 1) == 0;
        known.then_some(lane / reach * reach + index % reach)
    };

    let mut results = [None; MAX_LANES];
    match inst.opcode {
        Opcode::v_readlane_b32 => wave.set_result(inst.defs[0], a.read(wave, selected(wave)?)),
        Opcode::v_readfirstlane_b32 => {
            wave.set_result(inst.defs[0], a.read(wave, lanes(exec).next().unwrap_or(0)));
        }
        Opcode::v_writelane_b32 => results[selected(wave)?] = Some(a.read(wave, 0)),
        Opcode::v_swap_b32 | Opcode::v_swap_b16 => swap(inst, wave),
        Opcode::v_permlane16_swap_b32 => swap_rows(inst, wave, 16),
        Opcode::v_permlane32_swap_b32 => swap_rows(inst, wave, 32),
        Opcode::v_permlane16_b32
        | Opcode::v_permlanex16_b32
        | Opcode::v_permlane16_var_b32
        | Opcode::v_permlanex16_var_b32 => {
            let selector = |lane: usize| match b {
                Location::Vector { .. } => b.read(wave, lane),
                _ => b.read(wave, 0).join(c.read(wave, 0)).map(|it| it >> (4 * (lane % 16))),
            };
            let other_row = if inst.opcode.name().starts_with("v_permlanex") { 16 } else { 0 };
            let (fetch_inactive, zero_fill) =
                (inst.mods.op_sel & 1 != 0, inst.mods.op_sel & 2 != 0);
            for lane in lanes(exec) {
                let column = selector(lane).map(|it| it & 15);
                if column.unwritten != 0 {
                    return Err("a never-written value reaches a lane index".into());
                }
                let source = (lane & !15 ^ other_row) | column.bits as usize;
                results[lane] = match fetch_inactive || exec >> source & 1 != 0 {
                    true => Some(a.read(wave, source)),
                    false => zero_fill.then_some(Tracked::known(0)),
                };
            }
        }
        Opcode::v_permlane64_b32 => {
            for lane in lanes(exec).filter(|_| size == MAX_LANES) {
                results[lane] = Some(a.read(wave, lane ^ 32));
            }
        }
        Opcode::ds_swizzle_b32 => {
            for lane in lanes(exec) {
                results[lane] =
                    Some(if_active(wave, a, swizzled(inst.mods.offset as usize, lane)?));
            }
        }
        Opcode::ds_bpermute_b32 | Opcode::ds_bpermute_fi_b32 => {
            for lane in lanes(exec) {
                let value = addressed(wave, lane).map(|source| match inst.opcode {
                    Opcode::ds_bpermute_fi_b32 => b.read(wave, source),
                    _ => if_active(wave, b, source),
                });
                results[lane] = value.or(Some(Tracked::NEVER_WRITTEN));
            }
        }
        _ => {
            lanes(exec).for_each(|lane| results[lane] = Some(Tracked::known(0)));
            for lane in lanes(exec) {
                let to =
                    addressed(wave, lane).ok_or("a never-written value reaches a lane index")?;
                results[to] = results[to].and(Some(b.read(wave, lane)));
            }
        }
    }
    if let Some(reg) = inst.defs[0].register().filter(|reg| reg.is_vgpr()) {
        for (lane, value) in results.into_iter().enumerate() {
            value.into_iter().for_each(|value| wave.vgpr_mut(reg).set(lane, value));
        }
    }
    Ok(())
}

fn swap(inst: &Inst, wave: &mut Wave) {
    let (Operand::Reg { reg: a, .. }, Operand::Reg { reg: b, .. }) = (inst.defs[0], inst.srcs[0])
    else {
        return;
    };
    let field = if inst.opcode == Opcode::v_swap_b16 { 0xffff } else { 0xffff_ffff };
    let shift = |bit: u8| if inst.mods.op_sel & bit != 0 { 16 } else { 0 };
    let places = [(a, shift(Modifiers::RESULT_HIGH)), (b, shift(1))];
    for lane in lanes(wave.exec()) {
        let [a, b] = places.map(|(reg, shift)| wave.vgpr(reg).get(lane).map(|bits| bits >> shift));
        for ((reg, shift), value) in places.into_iter().zip([b, a]) {
            let old = wave.vgpr(reg).get(lane);
            wave.vgpr_mut(reg)
                .set(lane, old.merge(value.map(|bits| bits << shift), field << shift));
        }
    }
}

/// Exchanges the odd rows of the first register with the even rows of the second.
fn swap_rows(inst: &Inst, wave: &mut Wave, row: usize) {
    let (Some(first), Some(second)) = (inst.defs[0].register(), inst.srcs[0].register()) else {
        return;
    };
    let (exec, old) = (wave.exec(), [first, second].map(|reg| wave.vgpr(reg).clone()));
    let (fetch_inactive, zero_fill) = (inst.mods.op_sel & 1 != 0, inst.mods.op_sel & 2 != 0);
    for lane in lanes(exec) {
        let (to, from) = if lane & row != 0 { (first, &old[1]) } else { (second, &old[0]) };
        if fetch_inactive || exec >> (lane ^ row) & 1 != 0 {
            wave.vgpr_mut(to).set(lane, from.get(lane ^ row));
        } else if zero_fill {
            wave.vgpr_mut(to).set(lane, Tracked::known(0));
        }
    }
}

/// The lane that `ds_swizzle` reads. The pattern's top bits choose its kind.
fn swizzled(pattern: usize, lane: usize) -> Result<usize, String> {
    let field = |index: usize| pattern >> (5 * index) & 31;
    let within = match pattern >> 13 {
        0..4 => (lane & field(0) | field(1)) ^ field(2),
        4..6 => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
        6 => {
            let rotation = if field(2) & 1 == 0 { field(1) } else { 32 - field(1) };
            lane & field(0) | (lane + rotation) & !field(0)
        }
        _ => return Err("the emulator has no meaning for an FFT swizzle".into()),
    };
    Ok(lane & 32 | within & 31)
}
