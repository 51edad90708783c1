; wavec -mcpu=gfx900 -mtriple=amdgcn-mesa-mesa3d -mattr=+enable-flat-scratch
; wavec -mcpu=gfx1030 -mtriple=amdgcn-amd-amdpal -mattr=+enable-flat-scratch
; wavec -mcpu=gfx1100 -mtriple=amdgcn-amd-amdpal
define amdgpu_cs void @compute(i32 inreg %first, i32 %value) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %value, ptr addrspace(5) %slot
  ret void
}
