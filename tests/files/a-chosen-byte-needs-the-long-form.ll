; wavec -mtriple=amdgcn-- -mcpu=gfx1200
define amdgpu_cs float @f(i32 %x) {
  %r = call float @llvm.amdgcn.cvt.f32.bf8(i32 %x, i32 1)
  ret float %r
}
