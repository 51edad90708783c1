; wavec -mtriple=amdgcn-- -mcpu=gfx900
; wavec -mtriple=amdgcn-- -mcpu=gfx1030
define amdgpu_cs void @f(<4 x i32> inreg %d, i32 %x) {
  %all = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %d, i32 0, i32 0, i32 7)
  %volatile = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %d, i32 4, i32 0, i32 -2147483648)
  %unused = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %all, <4 x i32> %d, i32 8, i32 0, i32 7)
  call void @llvm.amdgcn.buffer.store.i32(i32 %x, <4 x i32> %d, i32 0, i32 12, i1 true, i1 false)
  call void @llvm.amdgcn.buffer.store.i32(i32 %x, <4 x i32> %d, i32 0, i32 16, i1 false, i1 true)
  ret void
}
