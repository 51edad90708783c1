; wavec -mcpu=gfx900
define amdgpu_gfx void @f(i32 inreg %x) {
  musttail call amdgpu_gfx void @f(i32 inreg 1)
  ret void
}
