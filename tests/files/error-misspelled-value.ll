; wavec -mcpu=gfx900
define i32 @f(i32 %count) {
  ret i32 %cuont
}
