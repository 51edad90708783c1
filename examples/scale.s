; Multiplies each float of a buffer by FACTOR squared. One work-group of 64 lanes.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

.ifndef FACTOR
	FACTOR = 3
.endif

.macro multiply value, by
	v_cvt_f32_u32 v2, \by
	v_mul_f32 \value, \value, v2
.endm

	.text
	.globl scale
	.p2align 8
	.type scale,@function
scale:
	s_load_dwordx2 s[0:1], s[0:1], 0
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	global_load_dword v1, v0, s[0:1]
	s_mov_b32 s2, 2
	s_waitcnt vmcnt(0)
1:	multiply v1, FACTOR
	s_sub_u32 s2, s2, 1
	s_cmp_lg_u32 s2, 0
	s_cbranch_scc1 1b
	global_store_dword v0, v1, s[0:1]
	s_endpgm
	.size scale, .-scale

	.rodata
	.p2align 6
	.amdhsa_kernel scale
		.amdhsa_kernarg_size 8
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
	.end_amdhsa_kernel

	.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: scale
    .symbol: scale.kd
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 64
    .wavefront_size: 64
    .sgpr_count: 9
    .vgpr_count: 3
...
	.end_amdgpu_metadata
