; wavec -mcpu=gfx1100 -mtriple=amdgcn-amd-amdpal
define amdgpu_vs float @address(i32 %address, i32 %last, <4 x i32> %nodes) {
  %both = call { i32, i32 } @llvm.amdgcn.ds.bvh.stack.rtn(i32 %address, i32 %last, <4 x i32> %nodes, i32 16)
  %next = extractvalue { i32, i32 } %both, 1
  %float = uitofp i32 %next to float
  ret float %float
}
