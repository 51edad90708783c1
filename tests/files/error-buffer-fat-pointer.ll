; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_cs void @f(ptr addrspace(1) inreg %base) {
  %p = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %base, i16 0, i64 64, i32 0)
  store i32 1, ptr addrspace(7) %p
  ret void
}
