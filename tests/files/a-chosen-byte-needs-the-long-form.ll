; wavec -mtriple=amdgcn-- -mcpu=gfx1200
define amdgpu_cs <2 x float> @upper_pair(i32 %x) {
  %r = call <2 x float> @llvm.amdgcn.cvt.pk.f32.bf8(i32 %x, i1 true)
  ret <2 x float> %r
}

define amdgpu_cs float @f(i32 %x) {
  %r = call float @llvm.amdgcn.cvt.f32.bf8(i32 %x, i32 1)
  ret float %r
}
