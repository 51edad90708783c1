; wavec -mtriple=amdgcn-- -mcpu=gfx900
; wavec -mtriple=amdgcn-- -mcpu=gfx1100
define amdgpu_vs void @f(float %x) {
  call void @llvm.amdgcn.exp.f32(i32 35, i32 1, float %x, float %x, float %x, float %x, i1 false, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 10, i32 1, float %x, float %x, float %x, float %x, i1 false, i1 false)
  ret void
}
