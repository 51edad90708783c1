; wavec -mtriple=amdgcn-- -mcpu=gfx1100
; wavec -mtriple=amdgcn-- -mcpu=gfx1030
define amdgpu_gs void @f(i32 inreg %scalar, i32 %vector, float %x) {
  call void @llvm.amdgcn.exp.row.f32(i32 12, i32 1, float %x, float poison, float poison, float poison, i1 false, i32 100)
  call void @llvm.amdgcn.exp.row.f32(i32 13, i32 1, float %x, float poison, float poison, float poison, i1 false, i32 %scalar)
  call void @llvm.amdgcn.exp.row.f32(i32 14, i32 1, float %x, float poison, float poison, float poison, i1 true, i32 %vector)
  ret void
}
