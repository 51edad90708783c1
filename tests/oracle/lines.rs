//! LLVM's tools find each instruction's source in wavec's line tables, which change no code.

use object::{Object, ObjectSection};
use std::process::Command;
use wavec::FileType;

const SOURCE: &str = include_str!("../files/debug-locations.ll");

#[test]
#[ignore = "needs LLVM 22"]
fn a_disassembler_finds_the_source_of_each_instruction() {
    let folder = tempfile::tempdir().unwrap();
    let run = |tool: &str, flags: &[&str], input: &[u8]| {
        std::fs::write(folder.path().join("input"), input).unwrap();
        let output = Command::new(tool)
            .current_dir(&folder)
            .args(flags)
            .arg("input")
            .output()
            .expect("LLVM 22 is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    let bitcode = run("llvm-as-22", &["-o", "-"], SOURCE.as_bytes());
    for file_type in [FileType::Object, FileType::CodeObject] {
        let mut options = wavec::Options::for_processor("gfx900");
        options.file_type = file_type;
        let plain = SOURCE.replace(", !dbg !5", "").replace(", !dbg !6", "");
        let [located, from_bitcode, plain] = [SOURCE.as_bytes(), &bitcode, plain.as_bytes()]
            .map(|it| wavec::compile(it, &options).unwrap());
        assert_eq!(located, from_bitcode);
        let code = |bytes| {
            object::File::parse(bytes).unwrap().section_by_name(".text").unwrap().data().unwrap()
        };
        assert_eq!(code(&*located), code(&*plain));

        run("llvm-dwarfdump-22", &["--verify"], &located);
        let listing = String::from_utf8(run("llvm-objdump-22", &["-dl"], &located)).unwrap();
        let places = ["; /src/a.c:2", "v_mul_lo_u32", "; b\".h:300", "v_xor_b32"]
            .map(|it| listing.find(it).expect(&listing));
        assert!(places.is_sorted(), "{listing}");
    }
}
