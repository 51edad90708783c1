; x[i] = (x[i] * factor) * (x[i] * 8 + 5) + i
define amdgpu_kernel void @hash(ptr addrspace(1) %x, i32 %factor) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %x, i32 %i
  %old = load i32, ptr addrspace(1) %at
  %product = mul i32 %old, %factor
  %shifted = shl i32 %old, 3
  %sum = add i32 %shifted, 5
  %new = call i32 @llvm.wren.mad(i32 %product, i32 %sum, i32 %i)
  store i32 %new, ptr addrspace(1) %at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.wren.mad(i32, i32, i32)
