; wavec -mcpu=gfx900
@table = internal addrspace(7) constant i32 1

define i32 @read() {
  %value = load i32, ptr addrspace(7) @table
  ret i32 %value
}
