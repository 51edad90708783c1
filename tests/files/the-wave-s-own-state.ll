; wavec -mcpu=gfx900
@tile = internal addrspace(3) global [48 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  store volatile i32 1, ptr addrspace(3) @tile
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  store volatile i32 %size, ptr addrspace(1) %out
  call void @llvm.debugtrap()
  %mode = call i32 @llvm.get.rounding()
  store volatile i32 %mode, ptr addrspace(1) %out
  ret void
}
