; wavec -mcpu=gfx600
; wavec -mcpu=gfx803
; wavec -mcpu=gfx900
; wavec -mcpu=gfx1030
; wavec -mcpu=gfx1100
; The emulator has no caches, so only this text shows the waits and invalidations.
define i32 @hand_over(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") release, align 4
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %value = load i32, ptr addrspace(1) %data
  %r = add i32 %seen, %value
  ret i32 %r
}
