; -mcpu=gfx1201 -mattr=+wavefrontsize64,+cumode -O0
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
  %v3 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 4
  %v4 = load i16, ptr addrspace(1) %v3, align 4
  %v5 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 8
  %v6 = load <2 x i32>, ptr addrspace(1) %v5, align 4
  %v7 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v8 = load <2 x i32>, ptr addrspace(1) %v7, align 4
  %v9 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 16
  %v10 = load <2 x i32>, ptr addrspace(1) %v9, align 4
  %v11 = bitcast <2 x i32> %v6 to i64
  %v12 = trunc i64 %v11 to i32
  %v13 = extractelement <2 x i32> %v10, i32 0
  %v14 = zext i16 %v4 to i32
  %v15 = add i32 %v13, %v14
  %v16 = xor <2 x i32> %v8, splat (i32 64)
  %v17 = call i32 @f1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 %v12, i16 %v2, i32 %v15, <2 x i32> %v16)
  %v18 = trunc i32 %v17 to i16
  ret void
}
define internal i32 @f1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 %p0, i16 %p1, i32 %p2, <2 x i32> %p3) noinline {
b0:
  %v1 = trunc i32 %p0 to i16
  %v2 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v3 = load <2 x i32>, ptr addrspace(4) %v2, align 4
  %v4 = sext i32 %p2 to i64
  %v5 = bitcast i64 %v4 to <2 x i32>
  %v6 = bitcast <2 x i32> %v3 to i64
  %v7 = trunc i64 %v6 to i32
  %v8 = call i16 @llvm.umax.i16(i16 65535, i16 %v1)
  %v9 = zext i16 %v1 to i32
  %v10 = call i32 @f3(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 %v7, i16 %v8, i32 %v9, <2 x i32> %v3)
  %v11 = insertelement <2 x i32> splat (i32 46), i32 %v10, i32 0
  %v12 = xor i16 31, 8191
  %v13 = icmp ult i16 %v12, 11624
  br i1 %v13, label %b8, label %b1
b1:
  br label %b2
b2:
  br label %b4
b4:
  br label %b6
b6:
  %v14 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v15 = load <2 x i32>, ptr addrspace(4) %v14, align 2
  br label %b8
b8:
  %b8.0 = phi i16 [ %v1, %b0 ], [ %v1, %b6 ]
  %b8.1 = phi <2 x i32> [ %v3, %b0 ], [ %v3, %b6 ]
  %b8.2 = phi <2 x i32> [ %v11, %b0 ], [ %v15, %b6 ]
  %b8.3 = phi i32 [ 2, %b0 ], [ 2, %b6 ]
  %v16 = extractelement <2 x i32> %b8.2, i32 1
  %v17 = trunc i32 %v16 to i16
  %v18 = extractelement <2 x i32> %b8.2, i32 1
  %v19 = add <2 x i32> %b8.2, %b8.1
  %v20 = call <2 x i32> @llvm.fshr.v2i32(<2 x i32> %v19, <2 x i32> splat (i32 4294967280), <2 x i32> %b8.2)
  %v21 = bitcast <2 x i32> %b8.1 to i64
  %v22 = trunc i64 %v21 to i32
  %v23 = bitcast <2 x i32> %b8.1 to i64
  %v24 = trunc i64 %v23 to i32
  %v25 = icmp ugt i32 %v24, 13
  %v26 = select i1 %v25, i32 %v22, i32 1048576
  %v27 = icmp uge i32 4294967264, %v26
  %v28 = select i1 %v27, ptr @f2, ptr @f3
  %v29 = call i32 %v28(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 4294967040, i16 %v17, i32 %v18, <2 x i32> %v20)
  %v30 = urem i32 1336, 2
  %v31 = insertelement <2 x i32> splat (i32 4294967295), i32 %v29, i32 %v30
  %v32 = extractelement <2 x i32> %b8.1, i32 0
  ret i32 %v32
}
define internal i32 @f2(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 %p0, i16 %p1, i32 %p2, <2 x i32> %p3) alwaysinline {
b0:
  %v1 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v2 = load i32, ptr addrspace(4) %v1, align 4
  %v3 = trunc i32 %p2 to i16
  ret i32 %p0
}
define internal i32 @f3(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i32 %p0, i16 %p1, i32 %p2, <2 x i32> %p3) alwaysinline {
b0:
  %v1 = sext i32 %p0 to i64
  %v2 = bitcast i64 %v1 to <2 x i32>
  %v3 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v4 = load i32, ptr addrspace(4) %v3, align 4
  %v5 = trunc i32 %p2 to i16
  br label %b1
b1:
  br label %b2
b2:
  br label %b3
b3:
  br label %b4
b4:
  ret i32 587701
}
