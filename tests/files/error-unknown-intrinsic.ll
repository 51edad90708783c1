; wavec -mcpu=gfx900
define float @f(float %x) {
  %r = call float @llvm.amdgcn.no.such.thing(float %x)
  ret float %r
}
