; wavec -mcpu=gfx900 -whole
define amdgpu_kernel void @f(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  store ptr addrspace(4) %hidden, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!llvm.printf.fmts = !{!1}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 400}
!1 = !{!"1:1:4:it's #%d\\n"}
