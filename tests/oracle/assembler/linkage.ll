; Every kind of symbol and reference that llc prints.
$shared = comdat any

@lds = addrspace(3) global [16 x i32] poison
@numbers = addrspace(1) global [3 x i32] [i32 1, i32 2, i32 3]
@zeros = internal addrspace(1) global [3 x i32] zeroinitializer
@common = common addrspace(1) global i32 0
@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\0A;\00"
@"odd name" = addrspace(1) global ptr addrspace(4) @text
@alias = alias i32 (i32), ptr @inner

declare i32 @outside(i32)

define linkonce_odr hidden void @shared() comdat {
  ret void
}

define internal i32 @inner(i32 %x) noinline {
  %y = call i32 @outside(i32 %x)
  ret i32 %y
}

define amdgpu_kernel void @kernel(ptr addrspace(1) inreg %out, i32 %y, i32 %"12") {
  %a = load i32, ptr addrspace(1) @numbers
  store volatile i32 %y, ptr addrspace(1) @zeros
  store volatile i32 %"12", ptr addrspace(3) @lds
  %b = call i32 @inner(i32 %a)
  store i32 %b, ptr addrspace(1) %out
  ret void
}
