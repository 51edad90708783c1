; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
define float @difference(ptr addrspace(1) %p) {
  %first.at = getelementptr inbounds float, ptr addrspace(1) %p, i64 4
  %second.at = getelementptr inbounds float, ptr addrspace(1) %p, i64 5
  %first = load float, ptr addrspace(1) %first.at
  %second = load float, ptr addrspace(1) %second.at
  %r = fsub float %first, %second
  ret float %r
}
