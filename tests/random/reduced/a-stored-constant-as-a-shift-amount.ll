; -mcpu=gfx1010
@lds = internal addrspace(3) global [4480 x i8] poison, align 16
define amdgpu_kernel void @f0(ptr addrspace(1) %out, ptr addrspace(4) %in) "amdgpu-flat-work-group-size"="1,128"  {
b0:
  %private = alloca [64 x i8], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = mul i32 %id, 1600
  %global = getelementptr inbounds i8, ptr addrspace(1) %out, i32 %row
  %slice = mul i32 %id, 64
  %local = getelementptr inbounds i8, ptr addrspace(3) @lds, i32 %slice
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %private, ptr addrspace(1) align 16 %global, i32 64, i1 false)
  call void @llvm.memcpy.p3.p4.i32(ptr addrspace(3) align 16 %local, ptr addrspace(4) align 16 %in, i32 64, i1 false)
  %v1 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 0
  %v2 = load i32, ptr addrspace(1) %v1, align 4
  %v3 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 4
  %v4 = load i32, ptr addrspace(1) %v3, align 4
  %v5 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 8
  %v6 = load i32, ptr addrspace(4) %v5, align 4
  %v7 = or i32 4294967295, 4294967295
  br label %b2
b2:
  %b2.0 = phi i32 [ %v2, %b0 ], [ %b4.0, %b4 ]
  %b2.1 = phi i32 [ %v4, %b0 ], [ %b4.1, %b4 ]
  %b2.2 = phi i32 [ %v7, %b0 ], [ %b4.2, %b4 ]
  %b2.3 = phi i32 [ 6, %b0 ], [ %v18, %b4 ]
  %v8 = addrspacecast ptr addrspace(5) %private to ptr addrspace(0)
  %v9 = addrspacecast ptr addrspace(3) %local to ptr addrspace(0)
  %v10 = and i32 %b2.2, 31
  %v11 = lshr i32 1, %v10
  %v12 = icmp ugt i32 %v11, %b2.2
  %v13 = select i1 %v12, ptr addrspace(0) %v8, ptr addrspace(0) %v9
  %v14 = and i32 2385179580, 28
  %v15 = getelementptr inbounds i8, ptr addrspace(0) %v13, i32 %v14
  store i32 %b2.2, ptr addrspace(0) %v15, align 4
  br label %b4
b4:
  %b4.0 = phi i32 [ %b2.0, %b2 ], [ %b5.0, %b5 ]
  %b4.1 = phi i32 [ %b2.1, %b2 ], [ %b5.1, %b5 ]
  %b4.2 = phi i32 [ %b2.2, %b2 ], [ %b5.2, %b5 ]
  %b4.3 = phi i32 [ %b2.3, %b2 ], [ %v22, %b5 ]
  %v16 = icmp ugt i32 %b4.2, %b4.2
  %v17 = icmp sgt i32 %b4.3, 0
  %v18 = sub i32 %b4.3, 1
  %v19 = and i1 %v16, %v17
  br i1 %v19, label %b2, label %b6
b5:
  %b5.0 = phi i32 [ %b4.0, %b6 ], [ %b5.0, %b5 ]
  %b5.1 = phi i32 [ %b4.1, %b6 ], [ %b5.1, %b5 ]
  %b5.2 = phi i32 [ %v26, %b6 ], [ %b5.2, %b5 ]
  %b5.3 = phi i32 [ %v29, %b6 ], [ %v22, %b5 ]
  %v20 = call i32 @llvm.fshl.i32(i32 %b5.2, i32 512, i32 %b5.2)
  %v21 = icmp sgt i32 %b5.3, 0
  %v22 = sub i32 %b5.3, 1
  %v23 = and i1 true, %v21
  %v24 = and i32 %v20, 3
  %v25 = select i1 %v23, i32 %v24, i32 9
  switch i32 %v25, label %b7 [ i32 0, label %b8 i32 1, label %b5 i32 2, label %b4 ]
b6:
  %v26 = mul i32 131071, %b4.2
  %v27 = icmp sle i32 4294967295, %b4.0
  %v28 = icmp sgt i32 %v18, 0
  %v29 = sub i32 %v18, 1
  %v30 = and i1 %v27, %v28
  br i1 %v30, label %b5, label %b8
b7:
  ret void
b8:
  %b8.0 = phi i32 [ %b4.0, %b6 ], [ %b5.0, %b5 ]
  %b8.1 = phi i32 [ %b4.1, %b6 ], [ %b5.1, %b5 ]
  %b8.2 = phi i32 [ %v26, %b6 ], [ %b5.2, %b5 ]
  %b8.3 = phi i32 [ %v29, %b6 ], [ %v22, %b5 ]
  ret void
}
