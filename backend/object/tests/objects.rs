//! Objects are written and then loaded as a driver would load them.

use object::{Object as _, ObjectSection as _, ObjectSymbol as _, RelocationFlags};
use wavec_object::*;
use wavec_target::Target;
use wavec_target::abi::{Abi, DescriptorField, Hidden, Input, RelocationKind};

const BASE: u64 = 0x7f00_0000_0000;
const TEXT: usize = 0;
const DATA: usize = 1;
const ZERO: usize = 2;

fn abi(processor: &str) -> Abi {
    Abi::default_for(Target::new(processor).unwrap())
}

fn variable(name: &str, section: Option<usize>, offset: u64, visibility: Visibility) -> Symbol {
    let (kind, binding) = (SymbolKind::Variable, Binding::Global);
    Symbol { name: name.into(), section, offset, size: 8, kind, binding, visibility }
}

/// Code that refers to `near` directly and to `far` through the table, and `near` points past `far`.
fn object_with_references() -> Object {
    let kinds = [SectionKind::Code, SectionKind::Data, SectionKind::Zero];
    let mut sections = kinds.map(|kind| Section::new(kind.usual_name(), kind)).to_vec();
    sections[TEXT].append(&[], 16, 256);
    sections[DATA].append(&[], 8, 8);
    sections[ZERO].append(&[], 1 << 20, 1 << 14);
    use RelocationKind::*;
    // Each high half stands four bytes after its low half, so it adds four.
    let code = [(Rel32Lo, 0, 0), (Rel32Hi, 0, 4), (Gotpcrel32Lo, 1, 0), (Gotpcrel32Hi, 1, 4)];
    for (offset, (kind, symbol, addend)) in (0..).step_by(4).zip(code) {
        sections[TEXT].relocations.push(Relocation { offset, kind, symbol, addend });
    }
    sections[DATA].relocations.push(Relocation { offset: 0, kind: Abs64, symbol: 1, addend: 3 });
    let symbols = vec![
        variable("near", Some(DATA), 0, Visibility::Hidden),
        variable("far", Some(ZERO), 64, Visibility::Default),
        variable("code", Some(TEXT), 0, Visibility::Protected),
    ];
    let abi = abi("gfx900");
    Object { abi, sections, symbols, metadata: Metadata::default().to_message_pack(&abi) }
}

fn address_of(code: &CodeObject, name: &str) -> u64 {
    code.symbols.iter().find(|symbol| symbol.name == name).unwrap().address
}

fn read(code: &CodeObject, address: u64) -> u64 {
    let segment = code.segments.iter().rfind(|segment| segment.address <= address).unwrap();
    u64::from_le_bytes(
        *segment.bytes[(address - segment.address) as usize..].first_chunk().unwrap(),
    )
}

#[test]
fn every_kind_of_reference_reaches_its_symbol_once_loaded() {
    for visibility in [Visibility::Default, Visibility::Protected] {
        let mut object = object_with_references();
        object.symbols[1].visibility = visibility;
        let file = object.to_loadable().unwrap();
        let code = CodeObject::load(&file, BASE).unwrap();
        let [text, near, far] = ["code", "near", "far"].map(|name| address_of(&code, name));

        assert_eq!(text.wrapping_add(read(&code, text)), near);
        let entry = (text + 8).wrapping_add(read(&code, text + 8));
        assert_eq!(read(&code, entry), far);
        assert_eq!(read(&code, near), far + 3);
        assert_eq!((text % 256, far % (1 << 14), read(&code, far)), (0, 64, 0));
        assert!(file.len() < 1 << 16, "zeros take no room in the file");
    }
}

#[test]
fn segments_have_their_own_pages_and_rights() {
    let code = CodeObject::load(&object_with_references().to_loadable().unwrap(), BASE).unwrap();
    let rights: Vec<_> = code.segments.iter().map(|it| (it.writable, it.executable)).collect();
    assert_eq!(rights, [(false, false), (false, true), (true, false)]);
    for pair in code.segments.windows(2) {
        assert!((pair[0].address + pair[0].bytes.len() as u64 - 1) / 4096 < pair[1].address / 4096);
    }
}

#[test]
fn only_visible_symbols_are_exported() {
    let file = object_with_references().to_loadable().unwrap();
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*file).unwrap();
    let mut names: Vec<_> = file.dynamic_symbols().map(|symbol| symbol.name().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["code", "far"]);
}

#[test]
fn an_undefined_symbol_is_left_to_the_loader_unless_it_is_hidden() {
    let mut object = object_with_references();
    object.symbols[1].section = None;
    let error = CodeObject::load(&object.to_loadable().unwrap(), BASE).unwrap_err();
    assert_eq!(error.0, "the code object does not define `far`");

    object.symbols[1].binding = Binding::Weak;
    let code = CodeObject::load(&object.to_loadable().unwrap(), BASE).unwrap();
    assert_eq!(read(&code, address_of(&code, "near")), 3);

    object.symbols[0].section = None;
    assert!(object.to_loadable().unwrap_err().0.starts_with("`near` is not defined"));
}

#[test]
fn a_relocatable_object_keeps_its_relocations_and_is_not_loaded() {
    let bytes = object_with_references().to_relocatable();
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let relocations: Vec<_> = text.relocations().map(|it| (it.0, it.1.flags())).collect();
    let expected = [(0, 10), (4, 11), (8, 8), (12, 9)];
    assert_eq!(relocations, expected.map(|(at, r_type)| (at, RelocationFlags::Elf { r_type })));
    assert!(CodeObject::load(&bytes, BASE).unwrap_err().0.contains("not loadable"));
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let file = object_with_references().to_loadable().unwrap();
    for length in (0..file.len()).step_by(7) {
        assert!(CodeObject::load(&file[..length], BASE).is_err(), "{length} bytes");
    }
}

fn metadata(name: &str) -> Metadata {
    let buffer = Argument {
        size: 8,
        kind: ValueKind::GlobalBuffer,
        type_name: Some("int*".into()),
        address_space: Some("global"),
        is_const: true,
        ..Argument::default()
    };
    let kind = ValueKind::Hidden(Hidden::GridDims);
    let kernel = KernelMetadata {
        name: name.into(),
        symbol: "k.kd".into(),
        args: vec![buffer, Argument { offset: 72, size: 2, kind, ..Argument::default() }],
        kernarg_segment_size: 264,
        uses_dynamic_stack: true,
        reqd_workgroup_size: Some([8, 4, 1]),
        workgroup_processor_mode: Some(true),
        opencl_version: Some([2, 0]),
        ..KernelMetadata::default()
    };
    Metadata { kernels: vec![kernel], printf: vec!["1:1:4:%d\\n".into()] }
}

#[test]
fn metadata_is_read_back_as_it_was_written() {
    let written = metadata("k");
    assert_eq!(Metadata::from_message_pack(&written.to_message_pack(&abi("gfx1100"))), Ok(written));
}

#[test]
fn a_name_that_yaml_would_misread_is_quoted() {
    let cases =
        [("k", "k"), ("12", r#"!str "12""#), ("No", r#"!str "No""#), ("a;b", r#""a\U0000003bb""#)];
    for (name, printed) in cases {
        let mut text = String::new();
        wavec_object::print_metadata(&metadata(name).to_message_pack(&abi("gfx900")), &mut text);
        assert!(text.contains(&format!("\n    .name:           {printed}\n")), "{text}");
    }
}

#[test]
fn a_descriptor_puts_each_field_where_the_hardware_reads_it() {
    use DescriptorField::*;
    let mut descriptor = KernelDescriptor::new(abi("gfx900"));
    descriptor.set_registers(RegisterCounts {
        agprs: 0,
        sgprs: 33,
        vgprs: 8,
        vcc: true,
        flat_scratch: false,
    });
    let fields = [
        (KernargSize, 280u32),
        (UserSgprCount, 6),
        (FloatDenormMode32, 3),
        (SystemVgprWorkitemId, 1),
    ];
    fields.into_iter().for_each(|(field, value)| descriptor.set(field, value));
    for field in
        [UserSgprPrivateSegmentBuffer, UserSgprKernargSegmentPtr, SystemSgprWorkgroupIdY, IeeeMode]
    {
        descriptor.set(field, true);
    }
    let bytes = descriptor.to_bytes().unwrap();
    let word = |at: usize| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap());
    assert_eq!([8, 48, 52, 56].map(word), [280, 0x0083_0101, 0x090c, 0x9]);

    let loaded = KernelDescriptor::from_bytes(abi("gfx900"), &bytes).unwrap();
    assert_eq!((loaded.vgprs(), loaded.sgprs()), (8, 40));
    let inputs: Vec<_> =
        loaded.inputs().iter().map(|(input, place)| (*input, format!("{:?}", place.reg))).collect();
    let expected = [
        (Input::PrivateSegmentBuffer, "s0"),
        (Input::KernargSegmentPtr, "s4"),
        (Input::WorkgroupIdY, "s6"),
        (Input::WorkitemIdX, "v0"),
        (Input::WorkitemIdY, "v1"),
    ];
    assert_eq!(inputs, expected.map(|(input, reg)| (input, reg.to_owned())));

    descriptor.set(UserSgprCount, 32u32);
    assert!(descriptor.to_bytes().unwrap_err().0.contains("user_sgpr_count"));
}

#[test]
fn the_header_and_the_target_id_say_how_xnack_must_be() {
    let (any, mut on, mut off) = (abi("gfx900"), abi("gfx900"), abi("gfx900"));
    on.require("xnack");
    off.target.set_feature("xnack", false).unwrap();
    let cases = [
        (any, 0x12c, "gfx900"),
        (off, 0x22c, "gfx900:xnack-"),
        (on, 0x32c, "gfx900:xnack+"),
        (abi("gfx1100"), 0x41, "gfx1100"),
    ];
    for (abi, flags, id) in cases {
        assert_eq!((abi.elf_flags(), abi.target_id()), (flags, format!("amdgcn-amd-amdhsa--{id}")));
        assert_eq!(Abi::from_elf(64, 4, flags).unwrap().target_id(), abi.target_id());
    }
}
