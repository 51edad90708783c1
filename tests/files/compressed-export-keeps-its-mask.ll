; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_ps void @f(<2 x half> %a, <2 x half> %b) {
  call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 5, <2 x half> %a, <2 x half> %b, i1 false, i1 false)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 1, i32 8, <2 x half> %a, <2 x half> %b, i1 false, i1 false)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 2, i32 15, <2 x half> %a, <2 x half> %b, i1 true, i1 true)
  ret void
}
