; A pixel shader for Mesa: it scales a level of red from a buffer, and exports it.
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps void @tint(<4 x i32> inreg %colours, float inreg %scale, <2 x float> %persp_sample, <2 x float> %persp_center) {
  %i = extractelement <2 x float> %persp_center, i32 0
  %index = fptoui float %i to i32
  %colour = call float @llvm.amdgcn.struct.buffer.load.format.f32(<4 x i32> %colours, i32 %index, i32 0, i32 0, i32 0)
  %red = fmul float %colour, %scale
  call void @llvm.amdgcn.exp.f32(i32 0, i32 9, float %red, float poison, float poison, float 1.0, i1 true, i1 true)
  ret void
}
