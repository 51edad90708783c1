//! Other ways to write an instruction, each with how it is printed.

use super::list;

#[track_caller]
fn means(processor: &str, written: &str, printed: &str) {
    assert_eq!(list(processor, written).as_deref(), Ok(printed));
}

#[test]
fn older_mnemonics_and_aliases_are_taken() {
    means("gfx1100", "s_load_dwordx2 s[0:1], s[2:3], 8", "s_load_b64 s[0:1], s[2:3], 0x8");
    means("gfx1200", "s_add_u32 s0, s1, 2", "s_add_co_u32 s0, s1, 2");
    means("gfx1200", "ds_subrev_u32 v1, v2", "ds_rsub_u32 v1, v2");
    means("gfx1200", "lds_direct_load v1", "ds_direct_load v1 wait_va_vdst:0 wait_vm_vsrc:0");
    means(
        "gfx1200",
        "image_atomic_min_num_flt v0, v1, s[0:7] dmask:1 dim:1D",
        "image_atomic_min_flt v0, v1, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D",
    );
}

#[test]
fn immediates_may_be_numbers_or_names() {
    means("gfx900", "s_sendmsg 0x122", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)");
    means("gfx900", "s_sendmsg sendmsg(2, GS_OP_NOP)", "s_sendmsg sendmsg(2, 0, 0)");
    means("gfx900", "s_sendmsg 0x80", "s_sendmsg 128");
    means("gfx900", "s_waitcnt vmcnt_sat(99) & lgkmcnt(1)", "s_waitcnt lgkmcnt(1)");
    means("gfx900", "s_set_gpr_idx_on s0, 9", "s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)");
    means("gfx1200", "s_barrier_wait -1", "s_barrier_wait -1");
    means("gfx1200", "s_version (UC_VERSION_GFX12|UC_VERSION_W32_BIT)|2", "s_version 0x400b");
}

#[test]
fn hardware_registers_have_older_names_and_a_form_with_fields() {
    let reads = |processor, written, printed| {
        let [written, printed] = [written, printed].map(|it| format!("s_getreg_b32 s0, {it}"));
        means(processor, &written, &printed);
    };
    reads("gfx1030", "hwreg(HW_REG_HW_ID)", "hwreg(HW_REG_HW_ID1)");
    reads("gfx1200", "hwreg(HW_REG_MODE)", "hwreg(HW_REG_WAVE_MODE)");
    reads("gfx900", "{size: 3, id: 1, offset: 2}", "hwreg(HW_REG_MODE, 2, 3)");
}

#[test]
fn a_format_may_be_numbers_before_the_offset_or_halves_after_it() {
    let loads = |processor, written, printed| {
        let line = |rest| format!("tbuffer_load_format_x v0, off, s[0:3], {rest}");
        means(processor, &line(written), &line(printed));
    };
    loads("gfx900", "dfmt:4, nfmt:7, s0", "s0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]");
    loads("gfx900", "nfmt:4 s0", "s0 format:[BUF_NUM_FORMAT_UINT]");
    loads("gfx900", "s0 format:1", "s0");
    loads("gfx1030", "format:22, s0", "s0 format:[BUF_FMT_32_FLOAT]");
    loads("gfx1030", "s0 format:[BUF_NUM_FORMAT_UINT]", "s0 format:[BUF_FMT_8_UINT]");
    loads("gfx1030", "s0 format:[BUF_DATA_FORMAT_INVALID]", "s0 format:[BUF_FMT_INVALID]");
    loads("gfx1100", "s0 format:100", "s0 format:100");
}

#[test]
fn optional_operands_and_modifiers_may_be_left_out_or_denied() {
    means("gfx900", "s_load_dword s0, s[2:3] glc", "s_load_dword s0, s[2:3], 0x0 glc");
    means("gfx1200", "s_load_b32 s0, s[2:3], s4", "s_load_b32 s0, s[2:3], s4 offset:0x0");
    means("gfx900", "flat_load_dword v0, v[2:3] noglc", "flat_load_dword v0, v[2:3]");
    means("gfx1200", "flat_load_b32 v0, v[2:3] th:TH_DEFAULT scope:0", "flat_load_b32 v0, v[2:3]");
    means("gfx900", "exp mrt0 v0, v1, v2, v3 compr", "exp mrt0 v0, v0, v2, v2 compr");
}

#[test]
fn brackets_make_a_tuple_where_an_address_cannot_be_a_list() {
    means("gfx900", "image_load v0, [v2, v3], s[0:7]", "image_load v0, v[2:3], s[0:7]");
}

#[test]
fn a_swizzle_with_no_exact_name_stays_a_number() {
    let line = |offset| format!("ds_swizzle_b32 v0, v1 offset:{offset}");
    means("gfx900", &line("0x041f"), &line("swizzle(SWAP,1)"));
    means("gfx900", &line("0xe003"), &line("swizzle(FFT,3)"));
    means("gfx803", &line("0xe003"), &line("57347"));
    means("gfx900", &line("0x7fff"), &line("32767"));
}
