; -mcpu=gfx906 -mattr=+enable-flat-scratch -O0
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
  %v2 = load i16, ptr addrspace(1) %v1, align 4
  %v3 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v4 = load <3 x i32>, ptr addrspace(4) %v3, align 4
  %v5 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 8
  %v6 = load <3 x i32>, ptr addrspace(4) %v5, align 4
  %v7 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v8 = load <3 x i32>, ptr addrspace(1) %v7, align 4
  %v9 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 16
  %v10 = load i64, ptr addrspace(1) %v9, align 4
  %v11 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 20
  %v12 = load i16, ptr addrspace(1) %v11, align 4
  %v13 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 24
  %v14 = load half, ptr addrspace(4) %v13, align 4
  %v15 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 28
  %v16 = load <3 x i32>, ptr addrspace(1) %v15, align 4
  %v17 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 0
  %v18 = load <3 x i32>, ptr addrspace(1) %v17, align 4
  %v19 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 4
  %v20 = load <3 x i32>, ptr addrspace(1) %v19, align 4
  br label %b2
b1:
  %b1.0 = phi i16 [ %v2, %b3 ]
  %b1.1 = phi <3 x i32> [ %v4, %b3 ]
  %b1.2 = phi <3 x i32> [ %v6, %b3 ]
  %b1.3 = phi <3 x i32> [ %v8, %b3 ]
  %b1.4 = phi i64 [ %v10, %b3 ]
  %b1.5 = phi i16 [ %v12, %b3 ]
  %b1.6 = phi half [ %v14, %b3 ]
  %b1.7 = phi <3 x i32> [ %v16, %b3 ]
  %b1.8 = phi <3 x i32> [ %v18, %b3 ]
  %b1.9 = phi <3 x i32> [ %v20, %b3 ]
  %b1.10 = phi i32 [ %v31, %b3 ]
  %v21 = bitcast <3 x i32> %b1.3 to i96
  %v22 = trunc i96 %v21 to i16
  %v23 = trunc i64 %b1.4 to i16
  %v24 = and i16 %v22, %v23
  %v25 = extractelement <3 x i32> %b1.1, i32 1
  %v26 = trunc i32 %v25 to i16
  %v27 = bitcast i16 %v26 to half
  %v28 = call i16 @f1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i16 %v24, half %v27, half %b1.6)
  %v29 = sext i16 %v28 to i64
  ret void
b2:
  br label %b3
b3:
  %v30 = icmp sgt i32 6, 0
  %v31 = sub i32 6, 1
  %v32 = and i1 true, %v30
  %v33 = and i32 1, 3
  %v34 = select i1 %v32, i32 %v33, i32 9
  switch i32 %v34, label %b4 [ i32 0, label %b4 i32 1, label %b1 ]
b4:
  %b4.0 = phi i16 [ %v2, %b3 ], [ %v2, %b3 ]
  %b4.1 = phi <3 x i32> [ %v4, %b3 ], [ %v4, %b3 ]
  %b4.2 = phi <3 x i32> [ %v6, %b3 ], [ %v6, %b3 ]
  %b4.3 = phi <3 x i32> [ %v8, %b3 ], [ %v8, %b3 ]
  %b4.4 = phi i64 [ %v10, %b3 ], [ %v10, %b3 ]
  %b4.5 = phi i16 [ %v12, %b3 ], [ %v12, %b3 ]
  %b4.6 = phi half [ %v14, %b3 ], [ %v14, %b3 ]
  %b4.7 = phi <3 x i32> [ %v16, %b3 ], [ %v16, %b3 ]
  %b4.8 = phi <3 x i32> [ %v18, %b3 ], [ %v18, %b3 ]
  %b4.9 = phi <3 x i32> [ %v20, %b3 ], [ %v20, %b3 ]
  %b4.10 = phi i32 [ %v31, %b3 ], [ %v31, %b3 ]
  ret void
}
define internal i16 @f1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i16 %p0, half %p1, half %p2) noinline {
b0:
  %v1 = sext i16 %p0 to i64
  %v2 = call i16 @llvm.fptosi.sat.i16.f16(half %p1)
  %v3 = call i16 @llvm.fptosi.sat.i16.f16(half %p2)
  %v4 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v5 = load half, ptr addrspace(1) %v4, align 4
  br label %b1
b1:
  %v6 = shl i16 1, 8
  %v7 = call i16 @llvm.uadd.sat.i16(i16 1, i16 %v6)
  %v8 = xor i16 %v7, 65535
  br label %b2
b2:
  %b2.0 = phi i64 [ %v1, %b1 ], [ %b4.0, %b4 ]
  %b2.1 = phi i16 [ %v8, %b1 ], [ %b4.1, %b4 ]
  %b2.2 = phi i16 [ %v7, %b1 ], [ %b4.2, %b4 ]
  %b2.3 = phi half [ %v5, %b1 ], [ %b4.3, %b4 ]
  %b2.4 = phi i32 [ 2, %b1 ], [ %v30, %b4 ]
  %v9 = sext i16 %b2.1 to i64
  %v10 = zext i16 %b2.1 to i64
  %v11 = and i64 %v10, 63
  %v12 = lshr i64 %v9, %v11
  br label %b4
b3:
  %b3.0 = phi i64 [ %b4.0, %b7 ]
  %b3.1 = phi i16 [ %v37, %b7 ]
  %b3.2 = phi i16 [ %b4.2, %b7 ]
  %b3.3 = phi half [ %b4.3, %b7 ]
  %b3.4 = phi i32 [ %v39, %b7 ]
  br label %b4
b4:
  %b4.0 = phi i64 [ %v12, %b2 ], [ %b3.0, %b3 ]
  %b4.1 = phi i16 [ %b2.1, %b2 ], [ %b3.1, %b3 ]
  %b4.2 = phi i16 [ %b2.2, %b2 ], [ %b3.2, %b3 ]
  %b4.3 = phi half [ %b2.3, %b2 ], [ %b3.3, %b3 ]
  %b4.4 = phi i32 [ %b2.4, %b2 ], [ %b3.4, %b3 ]
  %v13 = trunc i64 %b4.0 to i16
  %v14 = call i16 @llvm.fptoui.sat.i16.f16(half %b4.3)
  %v15 = add i16 %b4.1, %v14
  %v16 = mul i16 %v13, %v15
  %v17 = trunc i64 %b4.0 to i16
  %v18 = icmp slt i16 %v17, %b4.1
  %v19 = select i1 %v18, i16 %b4.2, i16 %v16
  %v20 = addrspacecast ptr addrspace(1) %global to ptr addrspace(0)
  %v21 = addrspacecast ptr addrspace(5) %private to ptr addrspace(0)
  %v22 = call i16 @llvm.umin.i16(i16 65280, i16 %b4.1)
  %v23 = icmp sle i16 %v22, %b4.1
  %v24 = select i1 %v23, ptr addrspace(0) %v20, ptr addrspace(0) %v21
  %v25 = zext i16 %b4.2 to i32
  %v26 = and i32 %v25, 28
  %v27 = getelementptr inbounds i8, ptr addrspace(0) %v24, i32 %v26
  store i16 %v19, ptr addrspace(0) %v27, align 4
  %v28 = icmp sgt i16 0, 17809
  %v29 = icmp sgt i32 %b4.4, 0
  %v30 = sub i32 %b4.4, 1
  %v31 = and i1 %v28, %v29
  br i1 %v31, label %b2, label %b5
b5:
  %v32 = call i16 @llvm.fptoui.sat.i16.f16(half %b4.3)
  %v33 = lshr i16 48, 1
  %v34 = or i16 %v33, 1
  %v35 = udiv i16 %b4.2, %v34
  %v36 = call i16 @llvm.usub.sat.i16(i16 %v32, i16 %v35)
  %v37 = add i16 %b4.2, %v36
  br label %b7
b6:
  %b6.0 = phi i64 [ %b4.0, %b7 ]
  %b6.1 = phi i16 [ %v37, %b7 ]
  %b6.2 = phi i16 [ %b4.2, %b7 ]
  %b6.3 = phi half [ %b4.3, %b7 ]
  %b6.4 = phi i32 [ %v39, %b7 ]
  ret i16 0
b7:
  %v38 = icmp sgt i32 %v30, 0
  %v39 = sub i32 %v30, 1
  %v40 = and i1 true, %v38
  %v41 = and i32 4294967295, 3
  %v42 = select i1 %v40, i32 %v41, i32 9
  switch i32 %v42, label %b9 [ i32 0, label %b9 i32 1, label %b6 i32 2, label %b3 ]
b9:
  %b9.0 = phi i64 [ %b4.0, %b7 ], [ %b4.0, %b7 ]
  %b9.1 = phi i16 [ %v37, %b7 ], [ %v37, %b7 ]
  %b9.2 = phi i16 [ %b4.2, %b7 ], [ %b4.2, %b7 ]
  %b9.3 = phi half [ %b4.3, %b7 ], [ %b4.3, %b7 ]
  %b9.4 = phi i32 [ %v39, %b7 ], [ %v39, %b7 ]
  ret i16 0
}
