; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_cs void @f(<4 x i32> inreg %d, i32 %at, ptr addrspace(3) %p, i64 %x) {
  %first = add i32 %at, 5000
  %second = add i32 %at, 6000
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %d, i32 %first, i32 0, i32 0)
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %d, i32 %second, i32 0, i32 0)
  %q = getelementptr i8, ptr addrspace(3) %p, i32 2052
  %r = getelementptr i8, ptr addrspace(3) %p, i32 2100
  store i64 %x, ptr addrspace(3) %q, align 4
  store i64 %x, ptr addrspace(3) %r, align 4
  ret void
}
