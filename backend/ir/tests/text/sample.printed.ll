target triple = "amdgcn-amd-amdhsa"
%t0 = type { i8, [2 x <{ i16, float }>], ptr }
%t1 = type { i8, { float, i1 } }
@table = internal addrspace(4) constant [3 x i16] [i16 1, i16 -2, i16 3], align 4
@text = private addrspace(4) constant [4 x i8] [i8 97, i8 125, i8 34, i8 0], align 1
@tile = internal addrspace(3) global [8 x float] undef, align 16
@"odd name" = protected addrspace(1) externally_initialized global %t0 { i8 1, [2 x <{ i16, float }>] zeroinitializer, ptr addrspacecast (ptr addrspace(1) @later to ptr) }, section ".data.x", align 8
@later = weak_odr addrspace(1) global <4 x half> <half 0xH3E00, half 0xH3E00, half 0xH3E00, half 0xH3E00>, align 8
@wide = addrspace(1) global { i128, <8 x i1>, i64 } { i128 u0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFB, <8 x i1> <i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true>, i64 ptrtoint (ptr @helper to i64) }, align 8
@elsewhere = external addrspace(1) global i32, align 4

define internal fastcc zeroext i16 @helper(i8 signext %0, ptr addrspace(5) byval(<{ i16, float }>) align 4 %1) noinline "key"="value" {
2:
  %3 = load volatile i16, ptr addrspace(5) %1, align 4, !nontemporal !{i32 1}
  ret i16 %3
}

define amdgpu_kernel void @main(ptr addrspace(1) noalias writeonly %out, i32 %n, <2 x float> %v, ptr %callee) convergent nounwind "amdgpu-flat-work-group-size"="1,64" "flag" !reqd_work_group_size !{i32 64, i32 1, i32 1} !kernel_arg_type !{!"float*", !"int", !"float2", !"void*"} {
0:
  %1 = getelementptr i8, ptr addrspace(4) @table, i64 2
  %2 = alloca <{ i16, float }>, i32 1, align 4, addrspace(5)
  %3 = tail call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %n, label %4 [
    i32 1, label %29
    i32 -7, label %29
  ]
4:
  %5 = phi i32 [ 0, %0 ], [ %7, %4 ]
  %6 = phi nsz float [ -0.0, %0 ], [ %12, %4 ]
  %7 = add nuw nsw i32 %5, 1
  %8 = shl nsw i32 %5, 2
  %9 = getelementptr inbounds i8, ptr addrspace(3) @tile, i32 %8
  %10 = load atomic float, ptr addrspace(3) %9 syncscope("workgroup-one-as") acquire, align 4
  %11 = call contract float @llvm.fmuladd.f32(float %10, float 0x3FB99999A0000000, float %6)
  %12 = fdiv arcp float %11, 3.0, !fpmath !{float 2.5}
  %13 = icmp ult i32 %7, %n
  br i1 %13, label %4, label %14
14:
  %15 = trunc nuw i32 %7 to i8
  %16 = call fastcc zeroext i16 @helper(i8 signext %15, ptr addrspace(5) byval(<{ i16, float }>) align 4 %2)
  %17 = call i128 (i32, ...) %callee(i32 %3, i128 u0x00000000000000010000000000000000)
  %18 = call i16 @llvm.ctlz.i16(i16 %16, i1 true)
  %19 = shufflevector <2 x float> %v, <2 x float> undef, <3 x i32> <i32 1, i32 undef, i32 0>
  %20 = fcmp fast ole <3 x float> %19, <float 1.0, float 0x7FF4000000000000, float undef>
  %21 = select <3 x i1> %20, <3 x float> %19, <3 x float> zeroinitializer
  %22 = extractelement <3 x float> %21, i16 %18
  %23 = extractvalue %t1 { i8 1, { float, i1 } undef }, 1
  %24 = insertvalue { float, i1 } %23, float %22, 0
  %25 = insertvalue %t1 { i8 1, { float, i1 } undef }, { float, i1 } %24, 1
  %26 = extractvalue %t1 %25, 1
  %27 = extractvalue { float, i1 } %26, 0
  %28 = atomicrmw volatile fadd ptr addrspace(1) %out, float %27 syncscope("agent") monotonic, align 4, !amdgpu.no.remote.memory !{}
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @llvm.memmove.p1.p4.i32(ptr addrspace(1) align 8 %out, ptr addrspace(4) align 1 %1, i32 4, i1 false)
  call void @llvm.memset.p5.i64(ptr addrspace(5) align 1 %2, i8 0, i64 6, i1 true)
  br label %29
29:
  %30 = phi double [ 1.0, %0 ], [ 1.0, %0 ], [ 0x7FF0000000000000, %14 ]
  store double %30, ptr addrspace(1) %out, align 8
  ret void
31:
  unreachable
}

declare i32 @llvm.amdgcn.workitem.id.x() nounwind memory(none)

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}

!opencl.ocl.version = !{!1}
!1 = !{i32 2, i32 0}
