; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_ps float @of_a_sum(float %a, float %b) {
  %sum = fadd float %a, %b
  %median = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %sum)
  %r = call float @llvm.canonicalize.f32(float %median)
  ret float %r
}

define amdgpu_ps float @of_a_sum_that_is_also_needed(float %a, float %b) {
  %sum = fadd float %a, %b
  %median = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %sum)
  %r = fmul float %median, %sum
  ret float %r
}

define <2 x i16> @of_pairs(<2 x i16> %a, <2 x i16> %b) {
  %r = call <2 x i16> @llvm.sadd.sat.v2i16(<2 x i16> %a, <2 x i16> %b)
  ret <2 x i16> %r
}
