; wavec -mcpu=gfx803 -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx90a -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx1100 -mtriple=amdgcn-amd-amdpal
; wavec -mcpu=gfx1201 -mtriple=amdgcn-amd-amdpal
; A wave with no lane in the block skips it, and a resource that differs by lane is the first lane's.
define amdgpu_cs void @sync(i32 %resource, i32 %count) {
  %joins = icmp ne i32 %count, 0
  br i1 %joins, label %join, label %end
join:
  call void @llvm.amdgcn.ds.gws.barrier(i32 %count, i32 %resource)
  br label %end
end:
  call void @llvm.amdgcn.ds.gws.sema.v(i32 3)
  ret void
}
