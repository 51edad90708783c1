; wavec -mcpu=gfx908
; wavec -mcpu=gfx90a
; wavec -mcpu=gfx942
; gfx908's addition gives no result. Only gfx942's keeps denormals and reaches fine-grained memory.
define float @coarse(ptr addrspace(1) %at, float %x) {
  %r = atomicrmw fadd ptr addrspace(1) %at, float %x syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret float %r
}
define float @any(ptr addrspace(1) %at, float %x) {
  %r = atomicrmw fadd ptr addrspace(1) %at, float %x syncscope("agent") monotonic
  ret float %r
}
!0 = !{}
