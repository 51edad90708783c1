//! What a kernel is given at its start: arguments, ids and LDS.

use wavec_tests::{Arg, Launch, Program};

#[test]
fn arguments_of_every_size_are_found_at_their_alignment() {
    let source = "
        %record = type { i8, i64 }
        %all = type <{ i8, i16, i8, double, <3 x i8>, half, <4 x i32>, i64, i64 }>
        define amdgpu_kernel void @test(i8 %a, i16 %b, i8 %c, ptr addrspace(1) %out, double %d, <3 x i8> %e, half %f,
                                        <4 x i32> %g, %record %h, ptr addrspace(4) byref(%record) %i) {
          %h.long = extractvalue %record %h, 1
          %i.at = getelementptr %record, ptr addrspace(4) %i, i32 0, i32 1
          %i.long = load i64, ptr addrspace(4) %i.at
          %1 = insertvalue %all poison, i8 %a, 0
          %2 = insertvalue %all %1, i16 %b, 1
          %3 = insertvalue %all %2, i8 %c, 2
          %4 = insertvalue %all %3, double %d, 3
          %5 = insertvalue %all %4, <3 x i8> %e, 4
          %6 = insertvalue %all %5, half %f, 5
          %7 = insertvalue %all %6, <4 x i32> %g, 6
          %8 = insertvalue %all %7, i64 %h.long, 7
          %9 = insertvalue %all %8, i64 %i.long, 8
          store %all %9, ptr addrspace(1) %out
          %padding = getelementptr i8, ptr addrspace(1) %out, i32 15
          store i8 16, ptr addrspace(1) %padding
          ret void
        }";
    let bytes: Vec<u8> = (1..=50).collect();
    let record = |long: &[u8]| Arg::value(&[&[0; 8], long].concat());
    let args = [
        Arg::value(&bytes[..1]),
        Arg::value(&bytes[1..3]),
        Arg::value(&bytes[3..4]),
        Arg::output(&bytes),
        Arg::value(&bytes[4..12]),
        Arg::value(&bytes[12..16]),
        Arg::value(&bytes[16..18]),
        Arg::value(&bytes[18..34]),
        record(&bytes[34..42]),
        record(&bytes[42..]),
    ];
    Program::new(source).launch(Launch::new("test", 1, args)).check();
}

#[test]
fn ids_count_along_three_axes_in_a_kernel_and_in_its_callee() {
    let axis = |axis: &str, size: u32| {
        format!(
            "%item.{axis} = call i32 @llvm.amdgcn.workitem.id.{axis}()
             %group.{axis} = call i32 @llvm.amdgcn.workgroup.id.{axis}()
             %start.{axis} = mul i32 %group.{axis}, {size}
             %{axis} = add i32 %start.{axis}, %item.{axis}\n"
        )
    };
    for inlining in ["alwaysinline", "noinline"] {
        let source = format!(
            "define internal void @mark(ptr addrspace(1) %out) {inlining} {{
               {}{}{}
               %at = getelementptr [6 x [10 x [3 x i32]]], ptr addrspace(1) %out, i32 %z, i32 %y, i32 %x
               %1 = insertvalue [3 x i32] poison, i32 %x, 0
               %2 = insertvalue [3 x i32] %1, i32 %y, 1
               %3 = insertvalue [3 x i32] %2, i32 %z, 2
               store [3 x i32] %3, ptr addrspace(1) %at
               ret void
             }}
             define amdgpu_kernel void @test(ptr addrspace(1) %out) {{
               call void @mark(ptr addrspace(1) %out)
               ret void
             }}",
            axis("x", 5),
            axis("y", 3),
            axis("z", 7)
        );
        let ids: Vec<u32> =
            (0..10 * 6 * 14).flat_map(|id| [id % 10, id / 10 % 6, id / 60]).collect();
        let launch = Launch::new("test", 1, [Arg::output(&ids)]);
        Program::new(&source)
            .launch(Launch { grid: [10, 6, 14], group: [5, 3, 7], ..launch })
            .check();
    }
}

#[test]
fn lds_from_an_argument_does_not_overlap_the_kernels_own() {
    let source = "
        @own = internal addrspace(3) global [3 x i8] poison
        define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(3) align 8 %given) {
          store volatile i24 66051, ptr addrspace(3) @own, align 1
          store volatile i64 -1, ptr addrspace(3) %given
          %kept = load volatile i24, ptr addrspace(3) @own, align 1
          store i24 %kept, ptr addrspace(1) %out
          ret void
        }";
    Program::new(source)
        .launch(Launch::new("test", 1, [Arg::output(&[3u8, 2, 1]), Arg::local(8)]))
        .check();
}

#[test]
fn two_kernels_share_a_function_that_uses_lds() {
    let kernel = |name: &str, value: u32| {
        format!(
            "@{name}.own = internal addrspace(3) global [{value} x i32] poison
             define amdgpu_kernel void @{name}(ptr addrspace(1) %out) {{
               store volatile i32 {value}, ptr addrspace(3) @{name}.own
               call void @set()
               %own = load volatile i32, ptr addrspace(3) @{name}.own
               %shared = load volatile i32, ptr addrspace(3) @shared
               %sum = add i32 %own, %shared
               store i32 %sum, ptr addrspace(1) %out
               ret void
             }}\n"
        )
    };
    let shared = "@shared = internal addrspace(3) global i32 poison
                  define internal void @set() noinline {
                    store volatile i32 100, ptr addrspace(3) @shared
                    ret void
                  }\n";
    Program::new(&[shared, &kernel("one", 1), &kernel("nine", 9)].concat())
        .launch(Launch::new("one", 1, [Arg::output(&[101u32])]))
        .launch(Launch::new("nine", 1, [Arg::output(&[109u32])]))
        .check();
}

#[test]
fn a_byref_argument_is_reached_by_a_global_pointer() {
    let source = "
        define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) byref(i32) %in) {
          %x = load i32, ptr addrspace(1) %in
          store i32 %x, ptr addrspace(1) %out
          ret void
        }";
    let args = [Arg::output(&[77u32]), Arg::value(&[77u32])];
    Program::new(source).launch(Launch::new("test", 1, args)).check();
}
