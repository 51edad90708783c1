; wavec -mcpu=gfx803
; Lanes with no neighbour keep the constant, so it goes to the result's register first.
define float @f(float %x) {
  %left = call float @llvm.amdgcn.update.dpp.f32(float 0xFFF0000000000000, float %x, i32 273, i32 15, i32 15, i1 false)
  %inline = call float @llvm.amdgcn.update.dpp.f32(float 1.0, float %left, i32 273, i32 15, i32 15, i1 false)
  ret float %inline
}
