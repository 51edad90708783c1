; wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx90a
; wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1030
define amdgpu_vs <4 x float> @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
  %r = call <4 x float> @llvm.amdgcn.image.gather4.lz.2d.v4f32.f32(i32 1, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %r
}
