; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
declare hidden i32 @callee(i32)

define i32 @caller(i32 %x) {
  %y = call i32 @callee(i32 %x)
  %r = add i32 %x, %y
  ret i32 %r
}
