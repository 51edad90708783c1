//! Bytes and their assembly. LLVM 22's assembler gave each pair's bytes from its text.

use wavec_asm::{print, print_dual, print_with};
use wavec_target::{Form, Inst, Opcode, Operand, Target};

/// The dwords decode to the text, and encode back to themselves.
#[track_caller]
fn check(processor: &str, dwords: &[u32], expected: &str) {
    let target = Target::new(processor).unwrap();
    let bytes: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    let (mut text, mut encoded) = (String::new(), Vec::new());
    let (inst, _) = target.decode(&bytes).expect("an instruction");
    if inst.form == Form::Vopd {
        let ([x, y], _) = target.decode_dual(&bytes).unwrap();
        print_dual(&target, &x, &y, &mut text);
        target.encode_dual(&x, &y, &mut encoded).unwrap();
    } else {
        print(&target, &inst, &mut text);
        target.encode(&inst, &mut encoded).unwrap();
    }
    assert_eq!((text.as_str(), encoded), (expected, bytes));
}

#[test]
fn scalar_instructions_print_and_encode_as_in_llvm() {
    check("gfx900", &[0x89826a7e], "s_andn2_b64 s[2:3], exec, vcc");
    check("gfx900", &[0xb07cff80], "s_movk_i32 m0, 0xff80");
    check("gfx900", &[0xb8877c0f], "s_getreg_b32 s7, hwreg(HW_REG_SH_MEM_BASES, 16, 16)");
    check("gfx900", &[0xbf8c4271], "s_waitcnt vmcnt(17) lgkmcnt(2)");
    check("gfx900", &[0xbf88fffd], "s_cbranch_execz 65533");
    check("gfx1100", &[0x91026a7e], "s_and_not1_b32 s2, exec_lo, vcc_lo");
    check("gfx1100", &[0xbe8601eb], "s_mov_b64 s[6:7], src_shared_base");
    check("gfx1100", &[0xb07dff80], "s_movk_i32 m0, 0xff80");
    check(
        "gfx1100",
        &[0xbf8704a2],
        "s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)",
    );
    check("gfx1100", &[0xbf880f9f], "s_waitcnt_depctr depctr_va_vdst(0)");
    check("gfx1100", &[0xbc7c0003], "s_waitcnt_vscnt null, 0x3");
    check("gfx1100", &[0xbfb60003], "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)");
}

#[test]
fn vector_forms_print_and_encode_as_in_llvm() {
    check("gfx900", &[0x38120887], "v_addc_co_u32_e32 v9, vcc, 7, v4, vcc");
    check("gfx900", &[0xd1190a09, 0x00001103], "v_add_co_u32_e64 v9, s[10:11], v3, s8");
    check(
        "gfx900",
        &[0xd1cc8108, 0x7819e902],
        "v_fma_f64 v[8:9], -|v[2:3]|, neg(2.0), s[6:7] clamp div:2",
    );
    check("gfx900", &[0x2e120903, 0x40490fdb], "v_madmk_f32 v9, v3, 0x40490fdb, v4");
    check(
        "gfx900",
        &[0xd3904a09, 0x10020903],
        "v_pk_mul_f16 v9, v3, v4 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]",
    );
    check(
        "gfx900",
        &[0xd3a24209, 0x2c1a0903],
        "v_mad_mixhi_f16 v9, -v3, |v4|, v6 op_sel_hi:[1,0,1]",
    );
    check("gfx1100", &[0xd4cc007e, 0x0001ff03, 0x000003e8], "v_cmpx_gt_u32_e64 v3, 0x3e8");
    check("gfx1100", &[0xd6fc7c09, 0x03ca0703], "v_div_scale_f32 v9, null, v3, v3, 1.0");
    check("gfx1100", &[0xd6370009, 0x041a0903], "v_div_fmas_f32 v9, v3, v4, v6");
    check("gfx1100", &[0xd7610009, 0x00012203], "v_writelane_b32 v9, s3, 17");
    check(
        "gfx1100",
        &[0xc8520903, 0x09080f06, 0x40490fdb],
        "v_dual_fmaak_f32 v9, v3, v4, 0x40490fdb :: v_dual_cndmask_b32 v8, v6, v7",
    );
}

#[test]
fn half_registers_print_and_encode_as_in_llvm() {
    check("gfx1100", &[0x6b130903], "v_mul_f16_e32 v9.h, v3.l, v4.h");
    check(
        "gfx1100",
        &[0xd53508c8, 0x0001ff03, 0x00004248],
        "v_mul_f16_e64 v200.l, v3.h, 0x4248 op_sel:[1,0,0]",
    );
    check("gfx1100", &[0xd65d5009, 0x001a0903], "v_cndmask_b16 v9.h, v3.l, v4.h, s6");
    check("gfx900", &[0xd2065009, 0x041a0903], "v_fma_f16 v9, v3, v4, v6 op_sel:[0,1,0,1]");
}

#[test]
fn sdwa_and_dpp_print_and_encode_as_in_llvm() {
    check(
        "gfx900",
        &[0x681208f9, 0x860a1503],
        "v_add_u32_sdwa v9, sext(v3), s4 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2 src1_sel:DWORD",
    );
    check(
        "gfx900",
        &[0x7c4208f9, 0x04158603],
        "v_cmp_lt_f16_sdwa s[6:7], -v3, v4 src0_sel:WORD_1 src1_sel:WORD_0",
    );
    check(
        "gfx900",
        &[0x161208fa, 0xcf914303],
        "v_max_f32_dpp v9, -v3, |v4| row_bcast:31 row_mask:0xc bank_mask:0xf",
    );
    check("gfx1100", &[0x7e1202ea, 0xde54c103], "v_mov_b32_dpp v9, v3 dpp8:[1,0,3,2,5,4,7,6] fi:1");
    check(
        "gfx1100",
        &[0xd6550009, 0x001a08fa, 0xf3096503],
        "v_add3_u32_e64_dpp v9, v3, v4, s6 row_xmask:5 row_mask:0xf bank_mask:0x3 bound_ctrl:1",
    );
}

#[test]
fn memory_instructions_print_and_encode_as_in_llvm() {
    check("gfx900", &[0xc00a4203, 0x06000028], "s_load_dwordx4 s[8:11], s[6:7], s3 offset:0x28");
    check("gfx900", &[0xd8700502, 0x08000003], "ds_read2st64_b32 v[8:9], v3 offset0:2 offset1:5");
    check(
        "gfx900",
        &[0xe070102c, 0x20000903],
        "buffer_store_dword v9, v3, s[0:3], s32 offen offset:44",
    );
    check(
        "gfx900",
        &[0xdd059fe8, 0x09060403],
        "global_atomic_cmpswap v9, v3, v[4:5], s[6:7] offset:-24 glc",
    );
    check("gfx900", &[0xdc404007, 0x09210000], "scratch_load_ubyte v9, off, s33 offset:7");
    check("gfx1100", &[0xf4080203, 0xf81fffd8], "s_load_b128 s[8:11], s[6:7], -0x28");
    check("gfx1100", &[0xd8c0012c, 0x09060403], "ds_cmpstore_rtn_b32 v9, v3, v4, v6 offset:300");
    check("gfx1100", &[0xdc6c200c, 0x007c0802], "flat_store_b64 v[2:3], v[8:9] offset:12 dlc");
    check("gfx1100", &[0xdc690014, 0x007c0900], "scratch_store_b32 off, v9, off offset:20");
    check("gfx1100", &[0xdc511ff8, 0x09a10003], "scratch_load_b32 v9, v3, s33 offset:-8");
}

#[test]
fn literals_that_an_assembler_would_make_inline_print_and_encode_as_in_llvm() {
    check("gfx1100", &[0x8003ff03, 0x00000000], "s_add_u32 s3, s3, lit(0x0)");
    check("gfx1100", &[0x641206ff, 0x00003c00], "v_add_f16_e32 v9.l, lit(0x3c00), v3.l");
    check(
        "gfx1100",
        &[0xd5030109, 0x200206ff, 0x3f800000],
        "v_add_f32_e64 v9, neg(abs(lit(0x3f800000))), v3",
    );
    check("gfx1100", &[0xd7280008, 0x000204ff, 0x00000005], "v_mul_f64 v[8:9], lit(0x5), v[2:3]");
    check(
        "gfx1100",
        &[0xd7280008, 0x200204ff, 0x40080000],
        "v_mul_f64 v[8:9], neg(lit(3.00000000000000000e0)), v[2:3]",
    );
}

#[test]
fn a_symbol_stands_for_the_branch_target_or_the_literal() {
    let target = Target::new("gfx900").unwrap();
    let (mut text, s4) = (String::new(), Operand::sgpr(4, 1));
    print_with(&target, &Inst::immediate(Opcode::s_branch, 0), ".Lloop", &mut text);
    text.push('\n');
    print_with(
        &target,
        &Inst::new(Opcode::s_add_u32, &[s4], &[s4, Operand::Literal(0)]),
        "table@rel32@lo+4",
        &mut text,
    );
    assert_eq!(text, "s_branch .Lloop\ns_add_u32 s4, s4, table@rel32@lo+4");
}
