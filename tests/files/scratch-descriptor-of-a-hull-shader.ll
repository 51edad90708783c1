; wavec -mcpu=gfx803 -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx1010 -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx700 -mtriple=amdgcn-mesa-mesa3d
; wavec -mcpu=gfx600 -mtriple=amdgcn
define amdgpu_hs void @hull([9 x i32] inreg %system, i32 %value) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret void
}
