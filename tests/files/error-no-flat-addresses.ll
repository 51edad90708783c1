; wavec -mcpu=gfx600
define i32 @peek(ptr %anywhere) {
  %value = load i32, ptr %anywhere
  ret i32 %value
}
