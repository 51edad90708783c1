; wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdpal
define amdgpu_cs void @compute(i32 %index, ptr addrspace(3) %out) {
  %is_bad = icmp ugt i32 %index, 63
  br i1 %is_bad, label %bad, label %good
bad:
  call void @llvm.trap()
  unreachable
good:
  store i32 %index, ptr addrspace(3) %out
  ret void
}
declare void @llvm.trap()
