//! Lines that are refused, each with the place and the cause.

use super::list;

/// `^` stands before the place.
#[track_caller]
fn refuses(processor: &str, marked: &str, cause: &str) {
    let fault = list(processor, &marked.replace('^', "")).unwrap_err();
    assert!(fault.cause.contains(cause), "{}", fault.cause);
    assert_eq!(Some(fault.column as usize - 1), marked.find('^'), "{}", fault.cause);
}

#[test]
fn an_instruction_of_another_processor_is_named_as_such() {
    refuses("gfx942", "^image_load v0, v1, s[0:7]", "gfx942 does not have the instruction");
    refuses("gfx1100", "^s_add_co_u32 s0, s1, s2", "did you mean `s_add_u32`");
}

#[test]
fn the_operand_at_fault_is_pointed_at() {
    refuses("gfx900", "s_mov_b64 s[0:1], ^s[3:4]", "multiple of 2");
    refuses("gfx900", "s_load_dwordx2 ^s0, s[2:3], 0", "expected 2 SGPRs");
    refuses("gfx900", "ds_write_b64 v0, ^v1", "expected 2 VGPRs");
    refuses("gfx90a", "ds_write_b64 v0, ^v[1:2]", "even");
    refuses("gfx900", "global_load_dword v0, ^v[2:3], s[0:1]", "expected one VGPR");
    refuses("gfx900", "buffer_load_dword v0, ^v1, s[0:3], 0", "`offen` or `idxen`");
    refuses("gfx900", "buffer_load_dword ^v0, off, s[0:3], 0 tfe", "expected 2 VGPRs");
    refuses("gfx900", "flat_atomic_add ^v0, v[2:3], v4", "ask for the old value");
    refuses("gfx900", "flat_store_dword v[2:3], v4, ^v5", "too many operands");
    refuses("gfx1100", "exp ^param0 v0, v0, v0, v0", "no export target");
}

#[test]
fn a_modifier_that_does_not_apply_is_pointed_at() {
    refuses("gfx900", "flat_load_dword v0, v[2:3] ^dlc", "does not take that on gfx900");
    refuses("gfx942", "flat_load_dword v0, v[2:3] ^glc", "no modifier `glc`");
    refuses("gfx900", "flat_load_dword v0, v[2:3] glc ^noglc", "given twice");
    refuses("gfx900", "flat_load_dword v0, v[2:3] offset:^-1", "from 0 to 4095");
    refuses("gfx803", "s_load_dword s0, s[2:3], s4 ^offset:4", "no modifier `offset`");
    refuses("gfx1200", "flat_load_b32 v0, v[2:3] th:^TH_STORE_NT", "another kind of access");
    refuses("gfx1200", "flat_load_b32 v0, v[2:3] th:^TH_LOAD_BYPASS", "this scope");
    refuses("gfx1200", "s_load_b32 s0, s[2:3], 0 ^th:TH_LOAD_NT_RT", "does not take that");
    refuses("gfx1100", "lds_direct_load v0 wait_vdst:^16", "from 0 to 15");
}

#[test]
fn an_immediate_must_have_a_meaning() {
    refuses("gfx900", "s_sendmsg sendmsg(MSG_GS^)", "the message's operation");
    refuses("gfx900", "s_sendmsg sendmsg(MSG_INTERRUPT, ^0)", "no such operation");
    refuses("gfx900", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP, ^0)", "takes no stream");
    refuses("gfx1100", "s_sendmsg sendmsg(^MSG_GS, 1)", "gfx1100 has no message");
    refuses("gfx900", "s_getreg_b32 s0, hwreg(^HW_REG_XCC_ID)", "no hardware register");
    refuses("gfx1010", "s_waitcnt_depctr ^depctr_hold_cnt(0)", "not a counter");
    refuses("gfx900", "s_cmpk_eq_u32 s0, ^-1", "from 0 to 65535");
    refuses("gfx1100", "^s_waitcnt_vscnt s0, 0", "must be `null`");
    refuses("gfx900", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, ^3)", "power of two");
    refuses("gfx803", "ds_swizzle_b32 v0, v1 offset:swizzle(^FFT, 3)", "gfx803 has no mode");
    refuses(
        "gfx900",
        "tbuffer_load_format_x v0, off, s[0:3], 0 format:[^BUF_FMT_8_UINT]",
        "format",
    );
}

#[test]
fn an_image_access_must_agree_with_its_modifiers() {
    refuses("gfx900", "image_load ^v0, v1, s[0:7] dmask:3", "expected 2 VGPRs");
    refuses("gfx900", "image_sample_c v0, ^v1, s[0:7], s[8:11]", "wrong number of VGPRs");
    refuses("gfx900", "^image_gather4 v[0:3], v4, s[0:7], s[8:11] dmask:3", "one channel");
    refuses("gfx900", "^image_atomic_add v0, v4, s[0:7] dmask:2", "`dmask` must cover");
    refuses("gfx900", "^image_load_pck v0, v4, s[0:7] d16", "does not take `d16`");
    refuses("gfx1030", "image_load v0, v1, s[0:7] dmask:1^", "`dim:`");
    refuses("gfx1030", "image_load v0, ^v[2:3], s[0:7] dim:2D a16", "the address is one VGPR");
    refuses("gfx1030", "^image_msaa_load v0, v1, s[0:7] dim:1D", "that dimension");
    refuses("gfx1200", "image_load v0, ^v[2:3], s[0:7] dim:2D", "a list of 1, 1 VGPRs");
    refuses(
        "gfx1100",
        "image_sample_d v0, [v1, v2, v3, v4, v5, ^v6], s[0:7], s[8:11] dim:2D",
        "at most 5 pieces",
    );
}
