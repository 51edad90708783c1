; wavec -mcpu=gfx600
; wavec -mcpu=gfx700
; wavec -mcpu=gfx900
; wavec -mcpu=gfx900 -mtriple=amdgcn-mesa-mesa3d
; wavec -mcpu=gfx900 -mtriple=amdgcn-mesa-mesa3d -mattr=+unaligned-access-mode
define void @copy(ptr addrspace(3) %to, ptr addrspace(1) %from) {
  %word = load i32, ptr addrspace(1) %from, align 2
  store i32 %word, ptr addrspace(3) %to, align 2
  ret void
}
