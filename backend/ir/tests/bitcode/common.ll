; What every LLVM from 14 on can spell. `common.14.bc` and `common.22.bc` are what `llvm-as` of those versions makes of it.
target datalayout = "A5"
target triple = "amdgcn-amd-amdpal"

%pair = type { i8, <2 x half> }

@table = internal addrspace(4) constant [2 x %pair] [%pair { i8 1, <2 x half> <half 1.5, half 0.0> }, %pair zeroinitializer]
@text = private addrspace(4) constant [4 x i8] c"abc\00"
@tile = internal addrspace(3) global [8 x float] undef, align 16

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.read_register.i32(metadata)
declare i1 @llvm.experimental.constrained.fcmp.f32(float, float, metadata, metadata)
declare void @llvm.memcpy.p1i8.p4i8.i32(i8 addrspace(1)*, i8 addrspace(4)*, i32, i1)

define internal zeroext i16 @helper(i8 signext %a, i128 %b) noinline "key"="value" {
  %shifted = lshr exact i128 %b, 70
  %low = trunc i128 %shifted to i8
  %sum = add nsw i8 %a, %low
  %wide = sext i8 %sum to i16
  ret i16 %wide
}

define amdgpu_kernel void @main(i8 addrspace(1)* noalias %out, i32 %n, <2 x float> %v) strictfp !reqd_work_group_size !0 {
entry:
  %slot = alloca i32, align 4, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store volatile i32 %id, i32 addrspace(5)* %slot
  switch i32 %n, label %loop [ i32 1, label %end i32 -7, label %end ]

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi nsz float [ -0.0, %entry ], [ %quotient, %loop ]
  %next = add nuw i32 %i, 1
  %at = getelementptr inbounds [8 x float], [8 x float] addrspace(3)* @tile, i32 0, i32 %i
  %old = atomicrmw fadd float addrspace(3)* %at, float %sum syncscope("workgroup") acquire
  %turned = shufflevector <2 x float> %v, <2 x float> undef, <2 x i32> <i32 1, i32 0>
  %first = extractelement <2 x float> %turned, i32 %id
  %quotient = fdiv arcp float %old, %first, !fpmath !1
  %more = call i1 @llvm.experimental.constrained.fcmp.f32(float %quotient, float 3.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  br i1 %more, label %loop, label %end

end:
  %row = phi i32 [ 1, %entry ], [ 1, %entry ], [ %i, %loop ]
  %field = getelementptr [2 x %pair], [2 x %pair] addrspace(4)* @table, i32 0, i32 %row, i32 0
  %byte = load i8, i8 addrspace(4)* %field, !invariant.load !{}
  %called = call zeroext i16 @helper(i8 signext %byte, i128 u0x40000000000000000000)
  %lanes = call i32 @llvm.read_register.i32(metadata !2)
  %length = call i32 asm sideeffect "v_and_b32 $0, $1, $2", "=v,s,v"(i32 %lanes, i16 %called)
  fence syncscope("agent") release
  call void @llvm.memcpy.p1i8.p4i8.i32(i8 addrspace(1)* align 2 %out, i8 addrspace(4)* getelementptr inbounds ([4 x i8], [4 x i8] addrspace(4)* @text, i32 0, i32 1), i32 %length, i1 false)
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
!1 = !{float 2.5}
!2 = !{!"exec_lo"}
