; wavec -mcpu=gfx900 -whole
; wavec -mcpu=gfx1100 -whole
define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  ret void
}
