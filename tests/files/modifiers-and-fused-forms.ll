; wavec -mcpu=gfx900
; wavec -mcpu=gfx1100
define float @negated_product(float %a, float %b, float %c) {
  %magnitude = call float @llvm.fabs.f32(float %a)
  %product = fmul contract float %magnitude, %b
  %r = fsub contract float %c, %product
  ret float %r
}

define i32 @field_plus(i32 %a, i32 %b, i32 %c) {
  %shifted = lshr i32 %a, 5
  %field = and i32 %shifted, 127
  %sum = add i32 %field, %b
  %r = add i32 %sum, %c
  ret i32 %r
}
