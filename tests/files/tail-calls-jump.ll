; wavec -mcpu=gfx900
declare hidden signext i16 @narrow(i32)
declare hidden i1 @flag(i32)
define signext i16 @after_an_alloca(i32 %x) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %r = tail call signext i16 @narrow(i32 %x)
  ret i16 %r
}
define i1 @must(i32 %x) {
  %r = musttail call i1 @flag(i32 %x)
  ret i1 %r
}
