; wavec -mcpu=gfx700
; wavec -mcpu=gfx1010
; A work-group shares one vector cache, unless it spans the two compute units of a work-group processor.
define i32 @hand_over(ptr addrspace(1) %data, ptr addrspace(3) %flag) {
  store i32 1, ptr addrspace(1) %data
  %seen = atomicrmw add ptr addrspace(3) %flag, i32 1 syncscope("workgroup") acq_rel
  %value = load atomic i32, ptr addrspace(1) %data syncscope("workgroup") monotonic, align 4
  %r = add i32 %seen, %value
  ret i32 %r
}
