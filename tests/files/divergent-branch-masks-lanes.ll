; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
; wavec -mcpu=gfx1100 -mattr=+wavefrontsize64
define void @store_if_positive(ptr addrspace(1) %out, i32 %x) {
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %store, label %done
store:
  store i32 %x, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
