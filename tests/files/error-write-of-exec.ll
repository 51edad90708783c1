; wavec -mcpu=gfx1100
define void @f() {
  call void @llvm.write_register.i32(metadata !0, i32 1)
  ret void
}
!0 = !{!"exec_lo"}
