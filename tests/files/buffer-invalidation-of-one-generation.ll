; wavec -mtriple=amdgcn-- -mcpu=gfx600
; wavec -mtriple=amdgcn-- -mcpu=gfx700
define amdgpu_cs void @f() {
  call void @llvm.amdgcn.buffer.wbinvl1.sc()
  ret void
}
