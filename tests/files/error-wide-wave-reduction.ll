; wavec -mcpu=gfx1100
define i64 @f(i64 %x) {
  %least = call i64 @llvm.amdgcn.wave.reduce.umin.i64(i64 %x, i32 0)
  ret i64 %least
}
