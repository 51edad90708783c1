# What people write and llc does not.
.macro pair first, second=7, rest:vararg
	s_mov_b32 s0, \first // a comment
	s_mov_b32 s1, \second /* and
	another */
	.ifnb \rest
		.long \rest
	.endif
mark\@\()_end:
.endm
.macro count n
	.if \n == 0
		.exitm
	.endif
	s_nop \n
	count (\n - 1)
.endm

	.globl start
	.hidden start
start:	pair 1
	pair 1 + 2 3
	pair second=4, first=(2 << 3)
	pair 1, 2, 3, 4, 5
	count 3
i = 0
.rept 3
	v_mov_b32 v[i + 1], i * 100
	i = i + 1
.endr
.irp r, v1, s2, vcc_lo
	v_mov_b32 v0, \r
.endr
.irpc d, 357
	s_nop \d
.endr
.ifdef missing
	nonsense
.elseif i == 3
	s_nop 1
.else
	nonsense
.endif
.ifc a, a
	s_nop 2
.endif
1:	s_branch 1f
	s_branch 1b
1:	s_branch 1b
	s_branch .
near:	s_mov_b32 s0, far - near
	s_mov_b32 s0, (near - far) >> 32
	s_mov_b32 s0, far
	s_mov_b32 s0, outside
	s_mov_b32 s0, outside - near
	s_mov_b32 s0, table@rel32@lo+4
	s_mov_b32 s0, table@abs32@hi
	s_mov_b32 s0, outside@gotpcrel32@hi+12
	.p2align 5
	s_nop 3
	.p2align 5, 0
	s_nop 3
	.balign 64,, 8
far:	s_endpgm

	.pushsection .rodata.mine, "a", @progbits
	.byte 1, -1, 'a', 0b11, 017
	.balign 4, 0xee
table:	.short 5, end - table
	.long 1 + 2 * 3 | 8, 1 < 2, !0, ~0 >> 60, -7 / 2, 7 % 4, max(1, later), later
	.quad far, outside + 3, outside - ., -1
	.float 1.5, -0.1
	.double 1e300
	.ascii "a\n\x41\101;", "b"
	.asciz "c"
	.uleb128 300
	.sleb128 -300
	.zero 3
	.space 2, 9
	.fill 2, 8, 0x1234
	.org 0x100
end:
	.popsection
	s_nop 4
	.data
	.weak weak
weak:	.long 1, .text + 4
	.previous
	s_nop 5
	.section .init_array.5, "aw", @init_array
	.quad far
	.lcomm zeros, 24
	later = 9
