; wavec -mcpu=gfx900 -mtriple=amdgcn-mesa-mesa3d -whole
; wavec -mcpu=gfx1030 -mtriple=amdgcn-amd-amdpal -whole
define amdgpu_ps { i32, float } @pixel(i32 inreg %id, <2 x float> %unused, <2 x float> %center) {
  %x = extractelement <2 x float> %center, i32 0
  %y = extractelement <2 x float> %center, i32 1
  call void @llvm.amdgcn.exp.f32(i32 1, i32 3, float %x, float %y, float poison, float poison, i1 false, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 9, float %y, float poison, float poison, float %x, i1 true, i1 true)
  %first = insertvalue { i32, float } poison, i32 %id, 0
  %both = insertvalue { i32, float } %first, float %y, 1
  ret { i32, float } %both
}
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
