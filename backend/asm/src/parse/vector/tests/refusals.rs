//! Lines that are refused, each with the place and the cause.

use super::assemble;

/// `^` stands before the place.
#[track_caller]
fn refuses(processor: &str, marked: &str, cause: &str) {
    let fault = assemble(processor, &marked.replace('^', "")).unwrap_err();
    assert!(fault.cause.contains(cause), "{}", fault.cause);
    assert_eq!(Some(fault.at), marked.find('^'), "{}", fault.cause);
}

#[test]
fn the_operand_at_fault_is_pointed_at() {
    refuses("gfx900", "v_fma_f32 v0, s1, ^s2, v3", "constant bus");
    refuses("gfx1030", "v_fma_f32 v0, s1, s2, ^s3", "constant bus");
    refuses("gfx900", "v_fma_f32 v0, v1, ^1000, v3", "cannot have a literal");
    refuses("gfx1030", "v_fma_f32 v0, 1000, ^2000, v3", "two different literals");
    refuses("gfx90a", "v_add_f64 v[0:1], ^v[3:4], v[6:7]", "even");
    refuses("gfx900", "v_add_f64 v[0:1], ^s[3:4], v[6:7]", "misaligned");
    refuses("gfx900", "v_add_f64 ^v0, v[2:3], v[6:7]", "wrong number of registers");
    refuses("gfx900", "v_and_b32 v0, ^-v1, v2", "`neg`");
    refuses("gfx900", "v_pk_add_f16 v0, ^-v1, v2", "`neg_lo`");
    refuses("gfx900", "v_subrev_f32 v0, ^lds_direct, v2", "cannot read LDS");
    refuses("gfx908", "v_mfma_f32_4x4x1f32 ^v[0:3], v4, v5, v[0:3]", "AGPRs");
    refuses("gfx90a", "v_mfma_f32_16x16x1f32 a[0:15], v4, v5, ^a[2:17]", "apart");
    refuses("gfx900", "v_mov_b32 v0, ^a1", "does not have the register");
    refuses("gfx803", "v_mov_b32 v0, ^xnack_mask_lo", "does not have the register");
    refuses("gfx900", "v_add_f16 v0, ^70000.0, v2", "range");
    refuses("gfx900", "v_add_u16 v0, ^0x10000, v2", "16 bits");
    refuses("gfx900", "v_interp_p1_f32 v0, v1, ^attr33.x", "last attribute");
    refuses("gfx1100", "v_add_f16 v0.l, ^v1, v2.h", "needs `.l` or `.h`");
    refuses("gfx1200", "v_add_f16 ^v0.l, v1.l, v2.l", "whole register");
    refuses("gfx1100", "v_add_f16_e32 v0.l, ^v128.l, v2.l", "first 128");
}

#[test]
fn the_modifier_at_fault_is_pointed_at() {
    refuses("gfx900", "v_and_b32 v0, v1, v2 ^clamp", "`clamp`");
    refuses("gfx700", "v_div_scale_f32 v0, vcc, v1, v2, v3 ^clamp", "`clamp`");
    refuses("gfx900", "v_and_b32 v0, v1, v2 ^mul:2", "no modifier");
    refuses("gfx900", "v_mov_b32 v0, v1 row_shl:^16", "from 1 to 15");
    refuses("gfx1030", "v_mov_b32 v0, v1 wave_shl^:1", "does not have");
    refuses("gfx90a", "v_floor_f64 v[0:1], v[2:3] ^row_shl:1", "row_newbcast");
    refuses("gfx908", "v_mfma_f32_4x4x1f32 a[0:3], v4, v5, a[0:3] ^cbsz:8 abid:1", "does not fit");
    refuses("gfx942", "v_dot2_f32_f16 v0, v1, v2, v3 ^op_sel_hi:[0,0,0]", "halves");
    refuses("gfx1100", "v_add_f16 v0.l, v1.l, v2.l op_sel^:[1,0,0]", "contradicts");
    refuses(
        "gfx1200",
        "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20 ^index_key:2",
        "index_key",
    );
}

#[test]
fn a_form_that_cannot_hold_the_line_is_refused() {
    refuses("gfx900", "^v_fma_f32_e32 v0, v1, v2, v3", "no 32-bit form");
    refuses("gfx1030", "^v_dot2c_f32_f16_e64 v0, v1, v2", "no VOP3 form");
    refuses("gfx803", "^v_add_u32 v0, v1, v2", "`vcc` must be written");
    refuses("gfx1100", "^v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", "even and the other odd");
}

#[test]
fn an_instruction_that_the_processor_lacks_is_named_as_such() {
    for (has, lacks, line) in [
        ("gfx900", "gfx9-generic", "v_mad_mix_f32 v0, v1, v2, v3"),
        ("gfx942", "gfx9-4-generic", "v_cvt_f32_fp8 v0, v1"),
        ("gfx942", "gfx950", "v_mfma_f32_16x16x8_xf32 v[0:3], v[4:5], v[6:7], 0"),
        ("gfx1011", "gfx1010", "v_dot4_u32_u8 v0, v1, v2, v3"),
        ("gfx1100", "gfx1200", "v_mov_b16 v0.l, v1.h"),
        ("gfx1200", "gfx1100", "v_max_num_f32 v0, v1, v2"),
        ("gfx1100", "gfx1030", "v_add_u32 v0, v1, v2"),
    ] {
        assert!(assemble(has, line).is_ok(), "{line}");
        let name = line.split(' ').next().unwrap();
        refuses(
            lacks,
            &format!("^{line}"),
            &format!("{lacks} does not have the instruction `{name}`"),
        );
    }
}
