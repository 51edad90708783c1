; wavec -mtriple=amdgcn-- -mcpu=gfx900
define amdgpu_vs float @dwords(<4 x i32> inreg %d, i32 %i) {
  %b = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 20, i32 0, i32 116, i32 0)
  %a = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 16, i32 0, i32 116, i32 0)
  %r = fsub float %a, %b
  ret float %r
}

define amdgpu_vs float @halves(<4 x i32> inreg %d, i32 %i) {
  %a = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 16, i32 0, i32 114, i32 0)
  %b = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 20, i32 0, i32 114, i32 0)
  %r = fsub float %a, %b
  ret float %r
}

define amdgpu_vs float @swizzled(<4 x i32> inreg %d, i32 %i) {
  %a = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 16, i32 0, i32 116, i32 8)
  %b = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 20, i32 0, i32 116, i32 8)
  %r = fsub float %a, %b
  ret float %r
}

define amdgpu_vs float @from_a_base(<4 x i32> inreg %d, i32 %i, i32 %base) {
  %first = add i32 %base, 16
  %second = add i32 %base, 20
  %a = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 %first, i32 0, i32 116, i32 0)
  %b = call float @llvm.amdgcn.struct.tbuffer.load.f32(<4 x i32> %d, i32 %i, i32 %second, i32 0, i32 116, i32 0)
  %r = fsub float %a, %b
  ret float %r
}
