; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_cs float @f(<4 x i32> inreg %d) {
  %v = call float @llvm.amdgcn.raw.tbuffer.load.f32(<4 x i32> %d, i32 0, i32 0, i32 128, i32 0)
  ret float %v
}
