; Shaders with scratch, and with LDS that the driver places.
@own = addrspace(3) global [1024 x i32] poison
@other = external addrspace(3) global [4 x i32]

define amdgpu_ps float @pixel(float %x, i32 inreg %i) {
  %array = alloca [100 x float], addrspace(5)
  %item = getelementptr float, ptr addrspace(5) %array, i32 %i
  store volatile float %x, ptr addrspace(5) %item
  ret float %x
}

define amdgpu_cs void @compute(float %x) {
  store volatile float %x, ptr addrspace(3) @own
  store volatile float %x, ptr addrspace(3) @other
  ret void
}
