; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
define amdgpu_kernel void @sum(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %added, %loop ]
  %at = getelementptr i32, ptr addrspace(4) %in, i32 %i
  %value = load i32, ptr addrspace(4) %at
  %added = add i32 %sum, %value
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %added, ptr addrspace(1) %out
  ret void
}
