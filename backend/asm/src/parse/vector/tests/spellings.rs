//! Lines and their bytes. LLVM 22's assembler gave each line's bytes.

use wavec_target::Target;

use super::assemble;
use crate::Instruction;

#[track_caller]
fn gives(processor: &str, line: &str, dwords: &[u32]) {
    let expected: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    assert_eq!(assemble(processor, line).map(|(_, bytes)| bytes), Ok(expected));
}

#[test]
fn a_line_with_no_suffix_takes_the_shortest_form_that_holds_it() {
    gives("gfx900", "v_sub_f32 v9, s3, v4", &[0x04120803]);
    gives("gfx900", "v_sub_f32 v9, v3, s4", &[0xd1020009, 0x00000903]);
    gives("gfx900", "v_sub_f32 v9, v3, v4 mul:1", &[0xd1020009, 0x00020903]);
    gives("gfx900", "v_sub_f32 v9, neg(2.0), v4", &[0x041208f5]);
    gives("gfx900", "v_or_b32 v9, sext(v3), v4", &[0x281208f9, 0x060e1603]);
    gives("gfx900", "v_rcp_f64 v[8:9], neg(3)", &[0xd1650008, 0x20000083]);
    gives("gfx900", "v_cmp_gt_u32 v3, v4", &[0x7d980903]);
    gives("gfx900", "v_add_co_u32 v9, v3, v4", &[0x32120903]);
    gives("gfx1100", "v_sub_f32 v9, v3, v4 row_ror:3", &[0x081208fa, 0xff012303]);
    gives("gfx1100", "v_sub_f32 v9, v3, v4 clamp row_ror:3", &[0xd5048009, 0x000208fa, 0xff012303]);
    gives("gfx1100", "v_sub_f16 v9.h, v3.l, v140.h", &[0xd5335009, 0x00031903]);
    gives("gfx1100", "v_sub_f16 v9, v3, v4", &[0x66120903]);
}

#[test]
fn other_names_are_taken_where_the_processor_has_them() {
    gives("gfx700", "v_add_co_u32 v9, vcc, v3, v4", &[0xd24a6a09, 0x00020903]);
    gives("gfx900", "v_mul_lo_i32 v9, v3, v4", &[0xd2850009, 0x00020903]);
    gives("gfx1030", "v_writelane_b32 v9, lds_direct, 7", &[0xd7610009, 0x00010efe]);
    gives("gfx908", "v_accvgpr_read v9, acc3", &[0xd3d84009, 0x18000103]);
    gives(
        "gfx942",
        "v_mfma_f32_4x4x4bf16_1k a[8:11], v[2:3], v[4:5], 0",
        &[0xd3df8008, 0x02020902],
    );
    gives("gfx1100", "v_ffbl_b32 v9, v3", &[0x7e127503]);
    gives("gfx1100", "v_dot4_i32_i8 v9, v3, v4, v6", &[0xcc164009, 0x1c1a0903]);
    gives("gfx1200", "v_max_f64 v[8:9], [s2, s3], v[4:5]", &[0x1c100802]);
    gives(
        "gfx1200",
        "v_dual_dot2acc_f32_bf16 v9, v3, v4 :: v_dual_mov_b32 v8, 7",
        &[0xcb500903, 0x09080087],
    );
}

#[test]
fn a_number_is_read_by_the_type_of_its_operand() {
    gives("gfx900", "v_sub_f16 v9, 0xffff, v4", &[0x401208c1]);
    gives("gfx900", "v_sub_u16 v9, 0xffff, v4", &[0x4e1208ff, 0x0000ffff]);
    gives("gfx900", "v_sub_u16 v9, -300, v4", &[0x4e1208ff, 0xfffffed4]);
    gives("gfx900", "v_sub_f16 v9, 2.75, v4", &[0x401208ff, 0x00004180]);
    gives("gfx900", "v_sub_f32 v9, lit(2.0), v4", &[0x041208ff, 0x40000000]);
    gives("gfx900", "v_rcp_f64 v[8:9], 0x40000000", &[0x7e104af4]);
    gives("gfx900", "v_mov_b32 v1, -0x1.8p1", &[0x7e0202ff, 0xc0400000]);
    gives("gfx900", "v_mov_b32 v1, 0x1p-1", &[0x7e0202f0]);
    gives("gfx900", "v_rcp_f64 v[8:9], 2.75", &[0x7e104aff, 0x40060000]);
    gives("gfx90a", "v_pk_mul_f32 v[8:9], v[2:3], 4.0", &[0xd3b14008, 0x1801ed02]);
    gives(
        "gfx90a",
        "v_mfma_f64_16x16x4f64 a[8:15], v[2:3], v[4:5], -0.5",
        &[0xd3ee8008, 0x03c60902],
    );
    gives("gfx1030", "v_ldexp_f16 v9, v3, 0x4000", &[0xd53b0009, 0x0001e903]);
    gives("gfx1030", "v_cmp_class_f16 s6, v3, 0x12345", &[0xd48f0006, 0x0001ff03, 0x00012345]);
    gives("gfx1030", "v_pk_fmac_f16 v9, 2.0, v4", &[0x781208f4]);
    gives("gfx1100", "v_pk_fmac_f16 v9, 2.0, v4", &[0x781208ff, 0x00004000]);
    gives("gfx1100", "v_pk_fmac_f16 v9, 0x40004000, v4", &[0x781208f4]);
    gives("gfx1100", "v_dot2_f32_bf16 v9, 0.15915494, v4, v6", &[0xcc1a4009, 0x1c1a08f8]);
}

#[test]
fn modifiers_go_to_their_fields() {
    gives("gfx600", "v_interp_p2_f32 v9, v3, attr7.z", &[0xc8251e03]);
    gives(
        "gfx900",
        "v_interp_p1lv_f16 v9, -v3, attr7.z, |v4| high clamp",
        &[0xd2758409, 0x44120787],
    );
    gives("gfx906", "v_dot2_f32_f16 v9, v3, v4, v6 op_sel_hi:[1,0,0]", &[0xd3a30009, 0x0c1a0903]);
    gives("gfx90a", "v_floor_f64 v[8:9], v[2:3] row_newbcast:6", &[0x7e1034fa, 0xff015602]);
    gives(
        "gfx942",
        "v_mfma_f64_4x4x4_4b_f64 v[8:9], a[2:3], v[4:5], v[6:7] neg:[0,1,1]",
        &[0xd3ef0008, 0xcc1a0902],
    );
    gives("gfx942", "v_cvt_sr_fp8_f32 v9, v3, v4 op_sel:[0,0,1,0]", &[0xd2a42009, 0x00020903]);
    gives("gfx950", "v_bitop3_b32 v9, v3, v4, v6 bitop3:0x96", &[0xd2340209, 0xd41a0903]);
    gives(
        "gfx950",
        "v_mfma_scale_f32_32x32x64_f8f6f4 a[0:15], v[2:7], v[8:11], 0, v12, v13 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:2 blgp:4",
        &[0xd3ac0800, 0x10021b0c, 0xd3ae8a00, 0x82021102],
    );
    gives("gfx1030", "v_mov_b32 v9, v3 row_shr:2 bound_ctrl:0", &[0x7e1202fa, 0xff091203]);
    gives("gfx1100", "v_mov_b32 v9, v3 row_shr:2 bound_ctrl:0", &[0x7e1202fa, 0xff011203]);
    gives("gfx1100", "v_interp_p2_f32 v9, v3, -v4, v6 clamp wait_exp:3", &[0xcd018309, 0x441a0903]);
    gives("gfx1200", "v_cvt_f32_bf8 v9, v3 byte_sel:1", &[0xd5ed1009, 0x00000103]);
    gives(
        "gfx1200",
        "v_swmmac_i32_16x16x32_iu8 v[8:15], v[2:3], v[4:7], v1 index_key:1 neg_lo:[0,1,0] clamp",
        &[0xcc54c808, 0x5c060902],
    );
}

#[test]
fn a_line_is_printed_as_it_was_spelled() {
    for (processor, line) in [
        ("gfx700", "v_rcp_f32_e32 v9, lit(0x4d2)"),
        ("gfx1100", "v_sub_f16_e32 v9, v3, v4"),
        ("gfx1100", "v_sub_f16_e32 v9.l, v3.l, v4.l"),
    ] {
        let (target, mut text) = (Target::new(processor).unwrap(), String::new());
        assemble(processor, line).unwrap().0.print(&target, None, &mut text);
        assert_eq!(text, line);
    }
}

#[test]
fn a_load_of_scales_is_listed_with_the_instruction_that_uses_them() {
    let line = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], a[12:15], 1.0, v20, v21 op_sel_hi:[1,0,0] blgp:4";
    let (target, (_, bytes)) = (Target::new("gfx950").unwrap(), assemble("gfx950", line).unwrap());
    let listed = |bytes: &[u8]| {
        let ((instruction, length), mut text) =
            (Instruction::decode(&target, bytes).unwrap(), String::new());
        instruction.print(&target, None, &mut text);
        (text, length)
    };
    assert_eq!(listed(&bytes), (line.to_owned(), 16));
    assert_eq!(listed(&bytes[..8]), ("v_mfma_ld_scale_b32 v20, v21 op_sel_hi:[1,0]".to_owned(), 8));
}
