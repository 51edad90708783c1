; wavec -mcpu=gfx90a
; wavec -mcpu=gfx942
; wavec -mcpu=gfx1201
; At system scope a release writes the second cache back, and waits for that. LDS reaches only its work-group.
define i32 @hand_over(ptr addrspace(1) %data, ptr addrspace(1) %flag, ptr addrspace(3) %count) {
  store i32 1, ptr addrspace(1) %data, !nontemporal !0
  store atomic i32 1, ptr addrspace(1) %flag release, align 4
  %seen = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %r = atomicrmw add ptr addrspace(3) %count, i32 %seen acq_rel
  ret i32 %r
}
!0 = !{i32 1}
