//! The compiler's output through the assembler, and objects through the dump.

use super::*;
use expect_test::expect;

const SAXPY: &str = include_str!("../../examples/saxpy.ll");

fn compiled(source: &str, processor: &str, triple: &str, file_type: FileType) -> Vec<u8> {
    let mut options = wavec::Options::for_processor(processor);
    (options.triple, options.file_type) = (Some(triple.into()), file_type);
    wavec::compile(source, &options).unwrap_or_else(|error| panic!("{processor}: {error}"))
}

#[test]
fn the_compiler_s_assembly_gives_the_compiler_s_object() {
    let calls = "
        @table = addrspace(1) global [2 x ptr] [ptr @twice, ptr null]
        define internal i32 @twice(i32 %x) noinline { %y = shl i32 %x, 1  ret i32 %y }
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %x = load i32, ptr addrspace(1) @table
          %y = call i32 @twice(i32 %x)
          store i32 %y, ptr addrspace(1) %out
          ret void
        }";
    let cases = [
        (calls, "amdgcn-amd-amdhsa"),
        (SAXPY, "amdgcn-mesa-mesa3d"),
        (SAXPY, "amdgcn-amd-amdpal"),
        (SAXPY, "amdgcn--"),
    ];
    for processor in wavec::processors() {
        for (source, triple) in cases {
            let mut options = options(processor, FileType::Object);
            options.triple = Some(triple.into());
            let text =
                String::from_utf8(compiled(source, processor, triple, FileType::Assembly)).unwrap();
            let (ours, theirs) =
                (made(&text, &options), compiled(source, processor, triple, FileType::Object));
            assert_eq!((&ours[..16], &ours[48..52]), (&theirs[..16], &theirs[48..52]));
            for name in [".text", ".rodata", ".data", ".note", ".AMDGPU.config"] {
                assert_eq!(
                    section(&ours, name),
                    section(&theirs, name),
                    "{name} for {processor}, {triple}"
                );
            }
        }
    }
}

#[test]
fn a_dumped_descriptor_assembles_to_the_same_bytes() {
    for processor in wavec::processors() {
        let object = compiled(SAXPY, processor, "amdgcn-amd-amdhsa", FileType::Object);
        let dump = wavec::objdump(&object, &Default::default()).unwrap();
        let again = made(
            &format!(".rodata\n{}", dump.split_once(".kd>:").unwrap().1),
            &options(processor, FileType::Object),
        );
        for name in [".rodata", ".note"] {
            assert_eq!(section(&again, name), section(&object, name), "{name} for {processor}");
        }
    }
}

#[test]
fn the_dump_has_symbols_labels_relocations_and_data() {
    let source = "
        f: s_add_u32 s0, s0, table@rel32@lo+4
        s_cbranch_scc0 1f
        s_branch 100
        .long -1
        1: s_endpgm
        .byte 1
        .data
        .type table,@object
        table: .quad 0
        .size table, 8";
    expect![[r#"
        relocatable object for amdgcn-amd-amdhsa--gfx900

        Disassembly of section .text:

        0000000000000000 <f>:
        	s_add_u32 s0, s0, lit(0x0)                                 // 000000000000: 8000FF00 00000000
        		0000000000000004:  R_AMDGPU_REL32_LO	.data+0x4
        	s_cbranch_scc0 L0                                          // 000000000008: BF840002
        	s_branch 100                                               // 00000000000C: BF820064
        	.long 0xffffffff                                           // 000000000010: FFFFFFFF
        <L0>:
        	s_endpgm                                                   // 000000000014: BF810000
        	.byte 0x01                                                 // 000000000018: 01

        Variables:
        0000000000000000 <table>: 8 bytes in .data
    "#]].assert_eq(&wavec::objdump(&object(source), &Default::default()).unwrap());
}

#[test]
fn a_kernel_is_decoded_with_the_wave_size_of_its_descriptor() {
    let source = "k: v_cmp_eq_u32 vcc, 0, v0\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel";
    let mut options = options("gfx1030", FileType::CodeObject);
    options.features = "+wavefrontsize64".into();
    assert!(
        wavec::objdump(&made(source, &options), &Default::default())
            .unwrap()
            .contains("v_cmp_eq_u32_e32 vcc, 0, v0")
    );
}

#[test]
fn a_damaged_object_is_shown_or_refused() {
    assert_eq!(
        wavec::objdump(b"text", &Default::default()).unwrap_err().cause(),
        "this is not an AMD GPU code object"
    );
    let mut random = fastrand::Rng::with_seed(2);
    for triple in ["amdgcn-amd-amdhsa", "amdgcn-mesa-mesa3d"] {
        let whole = compiled(SAXPY, "gfx900", triple, FileType::CodeObject);
        assert!(wavec::objdump(&whole[..whole.len() / 2], &Default::default()).is_err());
        for _ in 0..300 {
            let mut file = whole.clone();
            (0..8).for_each(|_| file[random.usize(..whole.len())] = random.u8(..));
            assert!(
                wavec::objdump(&file, &Default::default())
                    .map_or(true, |text| text.contains(" for amdgcn-"))
            );
        }
    }
}

#[test]
fn odd_names_survive_assembly_and_metadata() {
    let source = r#"
        @"v a\22\5C;#" = addrspace(1) global i32 1, section "s \22;"
        define internal void @s_endpgm() noinline { store i32 1, ptr addrspace(1) @"v a\22\5C;#" ret void }
        define amdgpu_kernel void @"a: b\22 #é\0A.end_amdgpu_metadata"(i32 %"true", i32 %"x\0A- y: [") {
          call void @s_endpgm()
          ret void
        }
        define amdgpu_kernel void @"0x10"() { ret void }"#;
    let [text, direct] = [FileType::Assembly, FileType::Object]
        .map(|file_type| compiled(source, "gfx900", "amdgcn-amd-amdhsa", file_type));
    let assembled = object(&String::from_utf8(text).unwrap());
    assert_eq!(section(&assembled, ".note"), section(&direct, ".note"));
    for object in [assembled, direct] {
        let file = ElfFile64::<LittleEndian>::parse(&*object).unwrap();
        for name in ["v a\"\\;#", "s_endpgm", "a: b\" #é\n.end_amdgpu_metadata.kd", "0x10"] {
            assert!(file.symbol_by_name(name).is_some(), "{name}");
        }
        assert_eq!(section(&object, "s \";"), [1, 0, 0, 0]);
    }
}

#[test]
fn a_small_file_cannot_ask_the_loader_for_much_memory() {
    let source = format!("{SAXPY}\n@large = addrspace(1) global [300000000 x i8] zeroinitializer");
    let code = compiled(&source, "gfx900", "amdgcn-amd-amdhsa", FileType::CodeObject);
    let error = wavec::run(&code, include_str!("../../examples/saxpy.json"), &Default::default());
    assert!(error.unwrap_err().to_string().contains("takes over 256 MiB of memory"));
}
