; wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdpal -whole
@own = internal addrspace(1) global i32 7
@counter = protected alias i32, ptr addrspace(1) @own
@exported = hidden alias ptr addrspace(1) (), ptr @hidden
define internal ptr addrspace(1) @hidden() {
  ret ptr addrspace(1) @own
}
