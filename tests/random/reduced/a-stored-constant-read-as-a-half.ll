; -mcpu=gfx1100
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
  %v1 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 0
  %v2 = load i64, ptr addrspace(4) %v1, align 4
  %v3 = trunc i64 %v2 to i33
  %v4 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 4
  %v5 = load <3 x half>, ptr addrspace(1) %v4, align 4
  %v6 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 8
  %v7 = load <3 x half>, ptr addrspace(1) %v6, align 4
  %v8 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 12
  %v9 = load <3 x half>, ptr addrspace(4) %v8, align 4
  %v10 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 16
  %v11 = load <4 x i8>, ptr addrspace(1) %v10, align 4
  %v12 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 20
  %v13 = load <4 x i8>, ptr addrspace(4) %v12, align 4
  %v14 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 24
  %v15 = load i64, ptr addrspace(4) %v14, align 4
  %v16 = trunc i64 %v15 to i33
  %v17 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 28
  %v18 = load <4 x i8>, ptr addrspace(1) %v17, align 4
  %v19 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 0
  %v20 = load i64, ptr addrspace(1) %v19, align 4
  %v21 = trunc i64 %v20 to i33
  %v22 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 36
  %v23 = load <3 x half>, ptr addrspace(4) %v22, align 4
  br label %b2
b2:
  %b2.0 = phi i33 [ %v3, %b0 ], [ %b5.0, %b5 ]
  %b2.1 = phi <3 x half> [ %v5, %b0 ], [ %b5.1, %b5 ]
  %b2.2 = phi <3 x half> [ %v7, %b0 ], [ %b5.2, %b5 ]
  %b2.3 = phi <3 x half> [ %v9, %b0 ], [ %b5.3, %b5 ]
  %b2.4 = phi <4 x i8> [ %v11, %b0 ], [ %b5.4, %b5 ]
  %b2.5 = phi <4 x i8> [ %v13, %b0 ], [ %v39, %b5 ]
  %b2.6 = phi i33 [ %v16, %b0 ], [ %b5.6, %b5 ]
  %b2.7 = phi <4 x i8> [ %v18, %b0 ], [ %b5.7, %b5 ]
  %b2.8 = phi i33 [ %v21, %b0 ], [ %b5.8, %b5 ]
  %b2.9 = phi <3 x half> [ %v23, %b0 ], [ %b5.9, %b5 ]
  %b2.10 = phi i32 [ 6, %b0 ], [ %v41, %b5 ]
  %v24 = fcmp uno <3 x half> %b2.3, %b2.3
  %v25 = bitcast <3 x half> %b2.3 to <3 x i16>
  %v26 = select <3 x i1> %v24, <3 x i16> splat (i16 0), <3 x i16> %v25
  %v27 = bitcast <3 x i16> %v26 to i48
  %v28 = trunc i48 %v27 to i32
  %v29 = bitcast i32 %v28 to <4 x i8>
  %v30 = lshr <4 x i8> splat (i8 64), splat (i8 4)
  br label %b4
b4:
  br label %b5
b5:
  %b5.0 = phi i33 [ %b2.0, %b4 ], [ %b5.0, %b5 ]
  %b5.1 = phi <3 x half> [ %b2.1, %b4 ], [ %b5.1, %b5 ]
  %b5.2 = phi <3 x half> [ %b2.2, %b4 ], [ %b5.2, %b5 ]
  %b5.3 = phi <3 x half> [ %b2.3, %b4 ], [ %b5.3, %b5 ]
  %b5.4 = phi <4 x i8> [ %b2.4, %b4 ], [ %b5.4, %b5 ]
  %b5.5 = phi <4 x i8> [ %v30, %b4 ], [ %v39, %b5 ]
  %b5.6 = phi i33 [ %b2.6, %b4 ], [ %b5.6, %b5 ]
  %b5.7 = phi <4 x i8> [ %b2.7, %b4 ], [ %b5.7, %b5 ]
  %b5.8 = phi i33 [ %b2.8, %b4 ], [ %b5.8, %b5 ]
  %b5.9 = phi <3 x half> [ %b2.9, %b4 ], [ %b5.9, %b5 ]
  %b5.10 = phi i32 [ %b2.10, %b4 ], [ %v41, %b5 ]
  %v31 = trunc i33 %b5.6 to i8
  %v32 = insertelement <4 x i8> splat (i8 49), i8 %v31, i32 3
  %v33 = bitcast <4 x i8> %b5.5 to i32
  %v34 = trunc i32 %v33 to i16
  %v35 = bitcast i16 %v34 to half
  %v36 = extractelement <3 x half> %b5.3, i32 0
  %v37 = call half @llvm.round.f16(half %v35)
  %v38 = fcmp ule half %v37, 3.0000
  %v39 = select i1 %v38, <4 x i8> %v32, <4 x i8> splat (i8 192)
  %v40 = icmp sgt i32 %b5.10, 0
  %v41 = sub i32 %b5.10, 1
  %v42 = and i1 true, %v40
  %v43 = and i32 24988826, 3
  %v44 = select i1 %v42, i32 %v43, i32 9
  switch i32 %v44, label %b7 [ i32 0, label %b2 i32 1, label %b5 ]
b7:
  %v45 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 224
  store <4 x i8> %v39, ptr addrspace(1) %v45, align 16
  ret void
}
define internal i33 @f1(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i33 %p0, <4 x i8> %p1) alwaysinline {
b0:
  %v1 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 0
  %v2 = load <3 x half>, ptr addrspace(4) %v1, align 4
  %v3 = bitcast <4 x i8> %p1 to i32
  %v4 = sext i32 %v3 to i33
  %v5 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 8
  %v6 = load <3 x half>, ptr addrspace(1) %v5, align 4
  %v7 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v8 = load <4 x i8>, ptr addrspace(1) %v7, align 4
  ret i33 67108863
}
define internal i33 @f2(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i33 %p0, <4 x i8> %p1) noinline {
b0:
  %v1 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 0
  %v2 = load <4 x i8>, ptr addrspace(4) %v1, align 4
  %v3 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v4 = load i64, ptr addrspace(4) %v3, align 4
  %v5 = trunc i64 %v4 to i33
  %v6 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 8
  %v7 = load <4 x i8>, ptr addrspace(1) %v6, align 4
  %v8 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v9 = load <3 x half>, ptr addrspace(1) %v8, align 4
  ret i33 %v5
}
define internal i33 @f3(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr addrspace(4) %in, i33 %p0, <4 x i8> %p1) alwaysinline {
b0:
  %v1 = sext i33 %p0 to i48
  %v2 = bitcast i48 %v1 to <3 x half>
  %v3 = getelementptr inbounds i8, ptr addrspace(4) %in, i32 4
  %v4 = load i64, ptr addrspace(4) %v3, align 4
  %v5 = trunc i64 %v4 to i33
  %v6 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 8
  %v7 = load <4 x i8>, ptr addrspace(1) %v6, align 4
  %v8 = getelementptr inbounds i8, ptr addrspace(1) %global, i32 12
  %v9 = load <3 x half>, ptr addrspace(1) %v8, align 4
  ret i33 %v5
}
