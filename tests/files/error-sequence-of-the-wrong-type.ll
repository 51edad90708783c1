; wavec -mcpu=gfx900
declare i32 @llvm.amdgcn.ds.gws.init(i32)
define i32 @f() {
  %r = call i32 @llvm.amdgcn.ds.gws.init(i32 1)
  ret i32 %r
}
