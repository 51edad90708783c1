; wavec -mcpu=gfx1100
define <4 x i16> @f(ptr addrspace(1) %p) {
  %p1 = getelementptr i16, ptr addrspace(1) %p, i64 1
  %p2 = getelementptr i16, ptr addrspace(1) %p, i64 2
  %p3 = getelementptr i16, ptr addrspace(1) %p, i64 3
  %a = load i16, ptr addrspace(1) %p, align 8
  %b = load i16, ptr addrspace(1) %p1
  %c = load i16, ptr addrspace(1) %p2
  %d = load i16, ptr addrspace(1) %p3
  %v0 = insertelement <4 x i16> poison, i16 %a, i32 0
  %v1 = insertelement <4 x i16> %v0, i16 %b, i32 1
  %v2 = insertelement <4 x i16> %v1, i16 %d, i32 2
  %r = insertelement <4 x i16> %v2, i16 %c, i32 3
  ret <4 x i16> %r
}
