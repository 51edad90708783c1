; wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1100
define amdgpu_ps float @f(i32 inreg %primitive, <2 x float> %at) {
  %i = extractelement <2 x float> %at, i32 0
  %j = extractelement <2 x float> %at, i32 1
  %p = call float @llvm.amdgcn.lds.param.load(i32 2, i32 5, i32 %primitive)
  %first = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
  %r = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %first)
  ret float %r
}
