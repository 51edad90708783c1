//! Bytes and their assembly. LLVM 22's assembler gave each pair's bytes from its text.

use super::{list, target};

#[track_caller]
fn check(processor: &str, dwords: &[u32], text: &str) {
    let (target, mut printed) = (target(processor), String::new());
    let bytes: Vec<u8> = dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect();
    let (inst, length) = target.decode(&bytes).expect("an instruction");
    wavec_asm::print(&target, &inst, &mut printed);
    assert_eq!((printed.as_str(), length), (text, bytes.len()));
    assert_eq!(target.size(&inst) as usize, length);
    assert_eq!(wavec_asm::assemble_fragment(&target, text), Ok(bytes));
    assert_eq!(list(processor, text).as_deref(), Ok(text));
}

#[test]
fn scalar_instructions_are_as_in_llvm() {
    check("gfx700", &[0xc00082ff, 0x00001234], "s_load_dword s1, s[2:3], 0x1234");
    check("gfx700", &[0xc00082ff, 0xfffffff0], "s_load_dword s1, s[2:3], 0xfffffff0");
    check("gfx900", &[0xc0000041, 0x00000007], "s_load_dword s1, s[2:3], s7");
    check("gfx900", &[0xc0024041, 0x0e000000], "s_load_dword s1, s[2:3], s7 offset:0x0");
    check("gfx900", &[0xbf900232], "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT_CUT, 2)");
    check("gfx900", &[0xbf900003], "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)");
    check("gfx900", &[0xbf900031], "s_sendmsg sendmsg(1, 3, 0)");
    check("gfx900", &[0xba000901, 0x00000003], "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3");
    check("gfx1030", &[0xf4000041, 0xfa000000], "s_load_dword s1, s[2:3], null");
    check(
        "gfx1200",
        &[0xf4c0a101, 0x0e000000],
        "s_load_b96 s[4:6], s[2:3], s7 offset:0x0 th:TH_LOAD_NT scope:SCOPE_DEV",
    );
    check("gfx1200", &[0xf404c1c1, 0xfaffffc0], "s_prefetch_data s[2:3], -0x40, m0, 7");
}

#[test]
fn swizzles_and_direct_loads_are_as_in_llvm() {
    check(
        "gfx900",
        &[0xd87a8063, 0x04000009],
        "ds_swizzle_b32 v4, v9 offset:swizzle(QUAD_PERM,3,0,2,1)",
    );
    check(
        "gfx900",
        &[0xd87a1115, 0x04000009],
        r#"ds_swizzle_b32 v4, v9 offset:swizzle(BITMASK_PERM,"p1i0p")"#,
    );
    check(
        "gfx900",
        &[0xd87a00b8, 0x04000009],
        "ds_swizzle_b32 v4, v9 offset:swizzle(BROADCAST,8,5)",
    );
    check("gfx900", &[0xd87a3c1f, 0x04000009], "ds_swizzle_b32 v4, v9 offset:swizzle(REVERSE,16)");
    check("gfx900", &[0xd87ac4e0, 0x04000009], "ds_swizzle_b32 v4, v9 offset:swizzle(ROTATE,1,7)");
    check("gfx1100", &[0xce052604], "lds_param_load v4, attr9.z wait_vdst:5");
    check("gfx1200", &[0xce920004], "ds_direct_load v4 wait_va_vdst:2 wait_vm_vsrc:1");
}

#[test]
fn buffers_and_global_memory_are_as_in_llvm() {
    check(
        "gfx700",
        &[0xeb29800c, 0x03020402],
        "tbuffer_load_format_xy v[4:5], v[2:3], s[8:11], s3 format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_SNORM_OGL] addr64 offset:12",
    );
    check(
        "gfx900",
        &[0xea8a2000, 0x80020409],
        "tbuffer_store_format_x v4, v9, s[8:11], 0 format:[BUF_NUM_FORMAT_SINT] idxen",
    );
    check("gfx90a", &[0xde508000, 0x04ff0008], "global_load_dword a4, v[8:9], off scc");
    check(
        "gfx942",
        &[0xdf379ff8, 0x04020509],
        "global_atomic_add_f32 v4, v9, v5, s[2:3] offset:-8 sc0 nt sc1",
    );
    check(
        "gfx1030",
        &[0xe9220000, 0x03020400],
        "tbuffer_load_format_xyz v[4:6], off, s[8:11], s3 format:[BUF_FMT_10_11_11_FLOAT]",
    );
    check(
        "gfx1200",
        &[0xee068002, 0x023c0000, 0x00000009],
        "global_store_b32 v9, v4, s[2:3] th:TH_STORE_BYPASS scope:SCOPE_SYS",
    );
}

#[test]
fn images_are_as_in_llvm() {
    check(
        "gfx700",
        &[0xf0a0d700, 0x00a20408],
        "image_sample_c v[4:6], v[8:9], s[8:15], s[20:23] dmask:0x7 unorm r128 da",
    );
    check("gfx803", &[0xf0202b00, 0x80020409], "image_store v[4:6], v9, s[8:15] dmask:0xb glc d16");
    check("gfx900", &[0xf0208b00, 0x80020409], "image_store v[4:5], v9, s[8:15] dmask:0xb a16 d16");
    check(
        "gfx90a",
        &[0xf0453f80, 0x00020409],
        "image_atomic_cmpswap a[4:7], v9, s[8:15] dmask:0xf unorm glc scc",
    );
    check(
        "gfx1030",
        &[0xf08c020c, 0x00a20409, 0x01071403, 0x0000021e],
        "image_sample_d_cl  v4, [v9, v3, v20, v7, v1, v30, v2], s[8:15], s[20:23] dmask:0x2 dim:SQ_RSRC_IMG_2D",
    );
    check(
        "gfx1030",
        &[0xf1989f01, 0x40020414],
        "image_bvh_intersect_ray v[4:7], v[20:27], s[8:11] a16",
    );
    check(
        "gfx1100",
        &[0xf1040205, 0x14020409, 0x1e071403],
        "image_sample_d_cl  v4, [v9, v3, v20, v7, v[30:32]], s[8:15], s[20:23] dmask:0x2 dim:SQ_RSRC_IMG_2D",
    );
    check(
        "gfx1100",
        &[0xf0688f81, 0x00020408, 0x281e1401],
        "image_bvh64_intersect_ray v[4:7], [v[8:9], v1, v[20:22], v[30:32], v[40:42]], s[8:11]",
    );
    check(
        "gfx1100",
        &[0xf0600418, 0x00220414],
        "image_msaa_load v[4:8], v[20:22], s[8:15] dmask:0x4 dim:SQ_RSRC_IMG_2D_MSAA tfe",
    );
    check(
        "gfx1200",
        &[0xe4904001, 0x0a001004, 0x1e140309],
        "image_sample_d_cl v4, [v9, v3, v20, v[30:33]], s[8:15], s[20:23] dmask:0x2 dim:SQ_RSRC_IMG_2D",
    );
    check(
        "gfx1200",
        &[0xd0444004, 0x00101004, 0x00000309],
        "image_atomic_max_uint v4, [v9, v3], s[8:15] dmask:0x1 dim:SQ_RSRC_IMG_1D_ARRAY th:TH_ATOMIC_RETURN",
    );
    check(
        "gfx1200",
        &[0xd3e00010, 0x28001000, 0x1e140c0a],
        "image_bvh_dual_intersect_ray v[0:9], [v[10:11], v[12:13], v[20:22], v[30:32], v[40:41]], s[8:11]",
    );
}
