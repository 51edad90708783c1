; wavec -mcpu=gfx1100 -mattr=+wavefrontsize64
declare hidden void @g(i32)
define void @f(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, 9
  %x = select i1 %less, i32 %a, i32 %b
  tail call void @g(i32 %x)
  ret void
}
