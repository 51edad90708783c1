; wavec -mcpu=gfx900
@tile = internal addrspace(3) global [100000 x i32] poison

define amdgpu_kernel void @f() {
  store volatile i32 0, ptr addrspace(3) @tile
  ret void
}
