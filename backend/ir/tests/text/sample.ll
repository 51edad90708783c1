; One of each thing that the reader knows, but `cmpxchg`, which grows each time it is reread.
source_filename = "sample"
target datalayout = "e-p5:32:32-A5"
target triple = "amdgcn-amd-amdhsa"

%outer = type { i8, [2 x %inner], ptr }
%inner = type <{ i16, float }>
$group = comdat any

@table = internal addrspace(4) constant [3 x i16] [i16 1, i16 -2, i16 3], align 4
@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a}\22\00"
@tile = internal addrspace(3) global [8 x float] poison, align 16
@"odd name" = protected addrspace(1) externally_initialized global %outer { i8 1, [2 x %inner] zeroinitializer, ptr addrspacecast (ptr addrspace(1) @later to ptr) }, section ".data.x"
@later = weak_odr addrspace(1) global <4 x half> splat (half 1.5), comdat($group)
@wide = addrspace(1) global { i128, <8 x i1>, i64 } { i128 -5, <8 x i1> splat (i1 true), i64 ptrtoint (ptr @helper to i64) }
@elsewhere = external addrspace(1) global i32
@other_name = internal alias i32 (i8, ptr addrspace(5)), ptr @helper

define internal fastcc zeroext i16 @helper(i8 signext %a, ptr addrspace(5) byval(%inner) align 4 %p) noinline "key"="value" {
  %1 = load volatile i16, ptr addrspace(5) %p, align 4, !nontemporal !2
  ret i16 %1
}

define amdgpu_kernel void @main(ptr addrspace(1) noalias writeonly %out, i32 %n, <2 x float> %v, ptr %callee) #0 !reqd_work_group_size !1 !kernel_arg_type !5 {
entry:
  %slot = alloca %inner, align 4, addrspace(5)
  call void @llvm.lifetime.start.p0(ptr addrspace(5) %slot)
  %id = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %n, label %loop [
    i32 1, label %"the end"
    i32 -7, label %"the end"
  ]

loop:                                             ; preds = %entry, %loop }
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi nsz float [ -0.0, %entry ], [ %quotient, %loop ]
  %next = add nuw nsw i32 %i, 1
  %at = getelementptr inbounds [8 x float], ptr addrspace(3) @tile, i32 0, i32 %i
  %x = load atomic float, ptr addrspace(3) %at syncscope("workgroup-one-as") acquire, align 4
  %fused = call contract float @llvm.fmuladd.f32(float %x, float 0x3FB99999A0000000, float %sum)
  %quotient = fdiv arcp float %fused, 3.000000e+00, !fpmath !3
  %more = icmp samesign ult i32 %next, %n
  br i1 %more, label %loop, label %after, !llvm.loop !6

after:
  %narrow = trunc nuw i32 %next to i8
  %called = call fastcc zeroext i16 @other_name(i8 signext %narrow, ptr addrspace(5) byval(%inner) align 4 %slot)
  %again = call i128 (i32, ...) %callee(i32 %id, i128 u0x10000000000000000)
  %zeros = call i16 @llvm.ctlz.i16(i16 %called, i1 true)
  %spread = shufflevector <2 x float> %v, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %less = fcmp fast ole <3 x float> %spread, <float 1.0, float 0x7FF4000000000000, float undef>
  %chosen = select <3 x i1> %less, <3 x float> %spread, <3 x float> zeroinitializer
  %one = extractelement <3 x float> %chosen, i16 %zeros
  %pair = insertvalue { i8, { float, i1 } } { i8 1, { float, i1 } undef }, float %one, 1, 0
  %back = extractvalue { i8, { float, i1 } } %pair, 1, 0
  %old = atomicrmw volatile fadd ptr addrspace(1) %out, float %back syncscope("agent") monotonic, align 4, !amdgpu.no.remote.memory !{}
  fence syncscope("workgroup") release, !mmra !4
  call void @llvm.memmove.p1.p4.i32(ptr addrspace(1) align 8 %out, ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @table, i32 1), i32 4, i1 false)
  call void @llvm.memset.p5.i64(ptr addrspace(5) %slot, i8 0, i64 6, i1 true)
  br label %"the end"

"the end":
  %result = phi double [ 1.0, %entry ], [ 1.0, %entry ], [ 0x7FF0000000000000, %after ]
  store double %result, ptr addrspace(1) %out, align 8, !tbaa !{!{!"x"}, !{!"x"}, i64 0}
  ret void

dead:
  unreachable
}

declare i32 @llvm.amdgcn.workitem.id.x() #1

attributes #0 = { convergent nounwind "amdgpu-flat-work-group-size"="1,64" "flag" }
attributes #1 = { nounwind memory(none) }

!llvm.module.flags = !{!0}
!opencl.ocl.version = !{!7}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{i32 1}
!3 = !{float 2.500000e+00}
!4 = !{!"amdgpu-synchronize-as", !"local"}
!5 = !{!"float*", !"int", !"float2", !"void*"}
!6 = distinct !{!6}
!7 = !{i32 2, i32 0}
