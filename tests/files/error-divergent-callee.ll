; wavec -mcpu=gfx900
define void @f(ptr %callee) {
  call void %callee()
  ret void
}
