; wavec -mtriple=amdgcn-- -mcpu=gfx803
; wavec -mtriple=amdgcn-- -mcpu=gfx900
; wavec -mtriple=amdgcn-- -mcpu=gfx1030 -mattr=+cumode
; wavec -mtriple=amdgcn-- -mcpu=gfx1100
define amdgpu_cs void @f(<4 x i32> inreg %d, ptr addrspace(3) inreg %lds, i32 %offset) {
  call void @llvm.amdgcn.raw.buffer.load.lds(<4 x i32> %d, ptr addrspace(3) %lds, i32 4, i32 %offset, i32 0, i32 16, i32 0)
  fence syncscope("workgroup") release
  ret void
}
