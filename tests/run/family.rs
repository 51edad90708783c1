//! What differs over the family of processors: each runs a kernel, and some preload its arguments.

use wavec_tests::{Arg, Items, Launch, Processor, Program};

#[test]
fn every_processor_runs_a_kernel_with_a_call_lds_and_private_memory() {
    let definitions = "
        @shared = internal addrspace(3) global [96 x i32] poison
        define internal i32 @pick(i32 %x, i32 %index) noinline {
          %array = alloca [4 x i32], addrspace(5)
          %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
          store volatile i32 %x, ptr addrspace(5) %at
          %y = load volatile i32, ptr addrspace(5) %at
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %sum = add i32 %y, %group
          ret i32 %sum
        }";
    let instructions = "
        %own = getelementptr i32, ptr addrspace(3) @shared, i32 %local
        store i32 %x, ptr addrspace(3) %own
        call void @barrier()
        %mirror = sub i32 95, %local
        %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
        %y = load i32, ptr addrspace(3) %other
        %index = and i32 %x, 3
        %r = call i32 @pick(i32 %y, i32 %index)";
    let wanted = |id: u32, _| {
        let (group, local) = (id / Items::GROUP, id % Items::GROUP);
        Items::input(group * Items::GROUP + 95 - local).wrapping_add(group)
    };
    let all = wavec::processors().map(Processor::from).collect();
    Items::with(definitions, instructions).program(wanted).on(all).check();
}

#[test]
fn preloaded_arguments_are_those_in_memory() {
    let source = "
        define amdgpu_kernel void @test(i8 inreg %a, i16 inreg %b, ptr addrspace(1) inreg %out, <3 x i32> inreg %c,
                                        <8 x i32> inreg %too_many, i32 inreg %late) {
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %1 = zext i8 %a to i32
          %2 = zext i16 %b to i32
          %3 = extractelement <3 x i32> %c, i32 2
          %4 = extractelement <8 x i32> %too_many, i32 7
          %5 = insertelement <4 x i32> poison, i32 %1, i32 0
          %6 = insertelement <4 x i32> %5, i32 %2, i32 1
          %7 = insertelement <4 x i32> %6, i32 %3, i32 2
          %sum = add i32 %4, %late
          %all = add i32 %sum, %group
          %8 = insertelement <4 x i32> %7, i32 %all, i32 3
          store <4 x i32> %8, ptr addrspace(1) %out
          ret void
        }";
    let args = [
        Arg::value(&[0x81u8]),
        Arg::value(&[0x8002u16]),
        Arg::output(&[0x81u32, 0x8002, 5, 1008]),
        Arg::value(&[3u32, 4, 5, 0]),
        Arg::value(&[1u32, 2, 3, 4, 5, 6, 7, 8]),
        Arg::value(&[1000u32]),
    ];
    let processors = ["gfx90a", "gfx942", "gfx950", "gfx908", "gfx1201"].map(Processor::from);
    let program = Program::new(source).launch(Launch::new("test", 1, args)).on(processors.into());
    program.check();
    let preloads = program.assemblies().map(|text| text.contains("kernarg_preload_length 8"));
    assert_eq!(preloads.collect::<Vec<_>>(), [true, true, true, false, false]);
}

#[test]
fn a_barrier_can_be_signalled_and_awaited_apart() {
    let instructions = "
        %own = getelementptr i32, ptr addrspace(3) @shared, i32 %local
        %wave = call i32 @llvm.amdgcn.wave.id()
        store i32 %wave, ptr addrspace(3) %own
        call void @llvm.amdgcn.s.wait.dscnt(i16 0)
        call void @llvm.amdgcn.s.barrier.signal(i32 -1)
        %mirror = sub i32 95, %local
        call void @llvm.amdgcn.s.barrier.wait(i16 -1)
        %other = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
        %r = load i32, ptr addrspace(3) %other";
    Items::with("@shared = internal addrspace(3) global [96 x i32] poison", instructions)
        .program(|id, _| (95 - id % Items::GROUP) / 32)
        .on(vec!["gfx1201".into()])
        .check();
}

#[test]
fn a_target_id_gives_its_settings() {
    let compile = |id: &str| {
        let mut options = wavec::Options::for_processor(id);
        options.file_type = wavec::FileType::Assembly;
        let text = wavec::compile("define amdgpu_kernel void @test() { ret void }", &options);
        text.map(|text| String::from_utf8(text).unwrap()).map_err(|error| error.to_string())
    };
    let text = compile("gfx90a:xnack+:sramecc-").unwrap();
    assert!(text.contains("amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+"), "{text}");
    assert!(compile("gfx90a:xnack").unwrap_err().contains("add `+` or `-`"));
    assert!(compile("gfx1100:xnack+").unwrap_err().contains("gfx1100 has no `xnack+`"));
}
