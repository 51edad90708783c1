; wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1100
define amdgpu_ps void @f(float %x) {
  %y = fadd float %x, 1.0
  %bits = bitcast float %y to i32
  %moved = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %bits, i32 14570689)
  %z = bitcast i32 %moved to float
  call void @llvm.amdgcn.exp.f32(i32 21, i32 1, float %y, float poison, float poison, float poison, i1 false, i1 true)
  call void @llvm.amdgcn.exp.f32(i32 22, i32 1, float %z, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}
