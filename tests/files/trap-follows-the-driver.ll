; wavec -mcpu=gfx803
; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
; wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdpal
; Before gfx9, HSA's handler wants the queue in s[0:1]. PAL has no handler, so `s_trap` would do nothing. gfx1100 may ignore it.
define amdgpu_kernel void @checked(ptr addrspace(1) %out, i32 %n) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %is.bad = icmp ugt i32 %item, %n
  br i1 %is.bad, label %bad, label %good
bad:
  call void @llvm.trap()
  unreachable
good:
  store i32 %item, ptr addrspace(1) %out
  ret void
}
