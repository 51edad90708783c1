; wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx1030 -mtriple=amdgcn-amd-amdpal
; A comment stays, and an instruction whose hazards are not followed runs alone.
define amdgpu_ps float @guarded(<8 x i32> inreg %image, i32 %x) {
  %y = call i32 asm sideeffect "; barrier", "=v,0"(i32 %x)
  %r = call float asm ".if .amdgcn.gfx_generation_number < 10\0Aimage_load $0, $1, $2 dmask:1 unorm\0A.else\0Aimage_load $0, $1, $2 dmask:1 dim:1D\0A.endif", "=v,v,s"(i32 %y, <8 x i32> %image)
  ret float %r
}
