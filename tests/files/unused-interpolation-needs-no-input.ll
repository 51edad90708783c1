; wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdpal
; The second argument arrives in v0, since the first is not enabled.
define amdgpu_ps float @main(i32 inreg %primitive, <2 x float> %sample, <2 x float> %centre) {
  %i = extractelement <2 x float> %sample, i32 0
  %unused = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitive)
  %j = extractelement <2 x float> %centre, i32 0
  %square = fmul float %j, %j
  ret float %square
}
