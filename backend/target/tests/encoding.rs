//! What the encoder accepts and refuses, the forms that it picks, and that the decoder undoes it.

use wavec_target::Opcode::*;
use wavec_target::{
    Accepts, Dimension, Flags, Form, Inst, Modifiers, Opcode, Operand, OperandType, Reg, Target,
    Unit,
};

fn gfx900() -> Target {
    Target::new("gfx900").unwrap()
}

fn gfx1100() -> Target {
    Target::new("gfx1100").unwrap()
}

fn every_target() -> impl Iterator<Item = Target> {
    Target::all().flat_map(|target| [32, 64].map(|lanes| target.with_wave_size(lanes))).flatten()
}

fn v(index: u16) -> Operand {
    Operand::vgpr(index, 1)
}

fn s(index: u16) -> Operand {
    Operand::sgpr(index, 1)
}

fn cause(target: Target, inst: Inst) -> &'static str {
    target.check(&inst).unwrap_err().cause
}

/// `opcode` with registers of the right file and width in every position.
fn plain(target: &Target, opcode: Opcode) -> Inst {
    let info = opcode.info();
    let operand =
        |position: u16, ty: OperandType, accepts| match (ty.dwords(target.wave_size()), accepts) {
            _ if ty == OperandType::Mask => target.vcc(),
            (_, Accepts::Nothing) => Operand::None,
            (_, Accepts::Literal) => Operand::Literal(1000),
            (_, Accepts::Scalar) if info.unit == Unit::Valu => Operand::ZERO,
            (dwords, Accepts::Scalar | Accepts::Sgpr) => Operand::sgpr(16 * position, dwords),
            (dwords, Accepts::Any | Accepts::Vgpr) => Operand::vgpr(32 * position, dwords),
            (dwords, Accepts::Agpr | Accepts::Vector | Accepts::Accumulator) => {
                Operand::agpr(32 * position, dwords)
            }
        };
    let defs = [0, 1].map(|i| operand(i as u16, info.defs[i], info.def_accepts[i]));
    let srcs = [0, 1, 2, 3].map(|i| operand(1 + i as u16, info.srcs[i], info.src_accepts[i]));
    let mut inst = Inst::new(opcode, &defs, &srcs);
    if let Some(tied) = info.tied {
        inst.srcs[usize::from(tied)] = defs[0];
    }
    if info.is_compare() && !target.writes_mask(opcode) || info.atomic() && info.unit != Unit::Lds {
        inst.defs[0] = Operand::None;
    }
    match info.unit {
        Unit::Global | Unit::Scratch => inst.srcs[1] = Operand::None,
        Unit::Buffer => inst.srcs[0] = Operand::None,
        Unit::Image => inst = plain_image(target, inst),
        _ => {}
    }
    if target.native_form(opcode) == Some(Form::Vop3p) {
        inst.mods.op_sel_hi = info.op_sel_hi_mask();
    }
    inst.mods.flags.set(Flags::GDS, info.gds_only());
    inst.mods.flags.set(Flags::LDS, info.always_lds());
    if info.src_count() > 0 && target.waits_of(&inst).is_some() {
        inst.srcs[0] = Operand::reg(Reg::NULL, 1);
    }
    if info.names_barrier() {
        inst.srcs[0] = Operand::MINUS_ONE;
    }
    inst
}

/// `inst` with the fewest channels, and the address that a decoder gives it.
fn plain_image(target: &Target, mut inst: Inst) -> Inst {
    let (opcode, info) = (inst.opcode, inst.opcode.info());
    let dimension = if info.multisampled() { Dimension::Multisampled } else { Dimension::Line };
    let dmask = if info.srcs[2] == OperandType::B64 { 0b11 } else { (!info.ray_query()).into() };
    inst.mods = target.image_modifiers(opcode, dmask, dimension);
    let pieces: Vec<_> = if target.needs_address_list(opcode) {
        target.address_pieces(&inst).map(|dwords| Operand::vgpr(32, dwords)).collect()
    } else {
        let fitting = (1..=12).find(|&dwords| target.takes_address_tuple(&inst, dwords));
        vec![Operand::vgpr(32, fitting.unwrap())]
    };
    target.with_image_addresses(inst, &pieces).unwrap()
}

#[test]
fn every_instruction_decodes_to_what_was_encoded() {
    for target in every_target() {
        for opcode in Opcode::all().filter(|&opcode| target.supports(opcode)) {
            let inst = target.shortest_form(&plain(&target, opcode));
            let inst = inst.unwrap_or_else(|| panic!("{opcode:?} has no form on {target:?}"));
            let mut bytes = Vec::new();
            target.encode(&inst, &mut bytes).unwrap();
            assert_eq!(target.size(&inst) as usize, bytes.len(), "{inst:?}");
            assert_eq!(target.decode(&bytes), Some((inst, bytes.len())), "on {target:?}");
            assert_eq!(target.decode(&bytes[..bytes.len() - 1]), None, "{inst:?} cut short");
        }
    }
}

#[test]
fn whatever_decodes_encodes_to_the_same_instruction() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in every_target() {
        let mut decoded = 0;
        for _ in 0..5_000 {
            let dwords = [random.u32(..), random.u32(..) & random.u32(..), random.u32(..0x10000)];
            let bytes = dwords.map(u32::to_le_bytes).concat();
            let Some((inst, length)) = target.decode(&bytes) else { continue };
            let mut again = Vec::new();
            if let Some(([x, y], _)) = target.decode_dual(&bytes) {
                target.encode_dual(&x, &y, &mut again).unwrap();
                assert_eq!(target.decode_dual(&again), Some(([x, y], length)));
            } else {
                target.encode(&inst, &mut again).unwrap();
                assert_eq!(target.decode(&again).map(|(it, _)| it.opcode), Some(inst.opcode));
                assert_eq!(again.len(), length, "{inst:?}");
                assert!(
                    inst.has_literal() || target.decode(&again) == Some((inst, length)),
                    "{inst:?}"
                );
            }
            decoded += 1;
        }
        assert!(decoded > 1_000, "only {decoded} instructions decoded on {target:?}");
    }
}

#[test]
fn a_scalar_second_source_is_moved_first_to_reach_the_short_form() {
    let shortest =
        |opcode| gfx900().shortest_form(&Inst::new(opcode, &[v(0)], &[v(1), s(2)])).unwrap();
    let expected = |opcode| Inst { form: Form::Vop2, ..Inst::new(opcode, &[v(0)], &[s(2), v(1)]) };
    assert_eq!(shortest(v_add_f32), expected(v_add_f32));
    assert_eq!(shortest(v_sub_f32), expected(v_subrev_f32));
    assert_eq!(shortest(v_lshlrev_b32).form, Form::Vop3);
}

#[test]
fn a_compare_is_short_only_into_vcc() {
    let target = gfx1100();
    let form = |result| {
        target.shortest_form(&Inst::new(v_cmp_lt_f32, &[result], &[v(1), v(2)])).unwrap().form
    };
    assert_eq!((form(target.vcc()), form(s(4))), (Form::Vopc, Form::Vop3));
}

#[test]
fn a_half_of_a_high_vgpr_needs_the_long_form() {
    let form = |target: Target| {
        target.shortest_form(&Inst::new(v_add_f16, &[v(130)], &[v(1), v(2)])).unwrap().form
    };
    assert_eq!((form(gfx900()), form(gfx1100())), (Form::Vop2, Form::Vop3));
}

#[test]
fn the_constant_bus_and_literals_follow_the_processor() {
    let fits = |target: Target, srcs: [Operand; 3]| {
        target.shortest_form(&Inst::new(v_fma_f32, &[v(0)], &srcs)).is_some()
    };
    let both = |srcs| (fits(gfx900(), srcs), fits(gfx1100(), srcs));
    let [k, other] = [1000, 2000].map(Operand::Literal);
    assert_eq!(both([s(0), s(0), Operand::ZERO]), (true, true));
    assert_eq!(both([s(0), s(1), v(2)]), (false, true));
    assert_eq!(both([s(0), s(1), s(2)]), (false, false));
    assert_eq!(both([k, k, s(2)]), (false, true));
    assert_eq!(both([k, other, v(2)]), (false, false));
}

#[test]
fn an_operand_that_the_hardware_would_misread_is_refused() {
    let mov = |src| cause(gfx900(), Inst::new(s_mov_b64, &[Operand::sgpr(0, 2)], &[src]));
    assert_eq!(mov(Operand::sgpr(3, 2)), "a tuple of SGPRs is misaligned");
    assert_eq!(mov(s(2)), "an operand has the wrong number of registers");
    assert_eq!(mov(Operand::vgpr(2, 2)), "a source must be scalar");
    assert_eq!(mov(Operand::sgpr(102, 2)), "this processor does not have one of its registers");
    assert_eq!(
        mov(Operand::reg(Reg::NULL, 2)),
        "this processor does not have one of its registers"
    );
    let untied = Inst::new(v_fmac_f32, &[v(0)], &[v(1), v(2), v(3)]);
    assert_eq!(cause(gfx1100(), untied), "the tied source is not the result");
}

#[test]
fn a_modifier_that_the_instruction_lacks_is_refused() {
    let and = |mods| cause(gfx900(), Inst::new(v_and_b32, &[v(0)], &[v(1), v(2)]).with_mods(mods));
    assert_eq!(and(Modifiers { neg: 1, ..Modifiers::NONE }), "a source does not take `neg`");
    assert_eq!(and(Modifiers { clamp: true, ..Modifiers::NONE }), "it does not take `clamp`");
    assert_eq!(and(Modifiers { op_sel: 1, ..Modifiers::NONE }), "it cannot select that half");
}

#[test]
fn an_offset_or_a_branch_out_of_range_is_refused() {
    let load = Inst::new(global_load_dword, &[v(0)], &[Operand::vgpr(2, 2)]);
    let fits = |offset| gfx900().check(&load.with_mods(Modifiers::offset(offset))).is_ok();
    assert_eq!([-4097, -4096, 4095, 4096].map(fits), [false, true, true, false]);
    let reaches = |dwords| gfx900().check(&Inst::immediate(s_branch, dwords)).is_ok();
    assert_eq!([-32769, -32768, 32767, 32768].map(reaches), [false, true, true, false]);
}

#[test]
fn modifiers_on_a_double_literal_go_into_its_sign() {
    let sources = [Operand::vgpr(2, 2), Operand::Literal(0x7ff0_0000)];
    let add = Inst::new(v_add_f64, &[Operand::vgpr(0, 2)], &sources)
        .with_mods(Modifiers { neg: 3, ..Modifiers::NONE });
    let folded = gfx1100().shortest_form(&add).unwrap();
    assert_eq!((folded.srcs[1], folded.mods.neg), (Operand::Literal(0xfff0_0000), 1));
}

#[test]
fn a_pair_avoids_bank_conflicts_and_dependences() {
    let add = |result, a, b| Inst::new(v_add_f32, &[v(result)], &[v(a), v(b)]);
    let pairs =
        |second| gfx1100().pair(&add(0, 4, 5), &second).map(|[x, y]| [x.srcs[0], y.srcs[0]]);
    assert_eq!(pairs(add(1, 6, 7)), Some([v(4), v(6)]));
    assert_eq!(pairs(add(1, 8, 9)), Some([v(4), v(9)]), "commuted out of the conflict");
    assert_eq!(pairs(add(1, 8, 12)), None, "a conflict either way round");
    assert_eq!(pairs(add(2, 6, 7)), None, "both results are even");
    assert_eq!(pairs(add(1, 6, 0)), None, "it reads the first result");
    assert_eq!(gfx1100().with_wave_size(64).unwrap().pair(&add(0, 4, 5), &add(1, 6, 7)), None);
}

#[test]
fn a_compressed_export_can_omit_half_of_a_source() {
    let (target, mut bytes) = (gfx900(), Vec::new());
    let mods = Modifiers { offset1: 0b1010, ..Modifiers::NONE }.with(Flags::COMPR);
    let inst = target.shortest_form(&Inst::new(exp, &[], &[v(0), v(1)]).with_mods(mods)).unwrap();
    target.encode(&inst, &mut bytes).unwrap();
    // What llc 22 writes for the channel mask 5.
    assert_eq!(bytes, [0x05, 0x04, 0x00, 0xc4, 0x00, 0x01, 0x00, 0x00]);
    assert_eq!(target.decode(&bytes), Some((inst, bytes.len())));

    let one_source = Inst::new(exp, &[], &[v(0)]).with_mods(mods);
    assert_eq!(cause(target, one_source), "it omits a channel that has no source");
}
