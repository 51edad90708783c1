; wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900
define amdgpu_ps float @f(i32 inreg %primitive, <2 x float> %at) {
  %i = extractelement <2 x float> %at, i32 0
  %j = extractelement <2 x float> %at, i32 1
  %first = call float @llvm.amdgcn.interp.p1(float %i, i32 2, i32 5, i32 %primitive)
  %r = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 2, i32 5, i32 %primitive)
  ret float %r
}
