//! The command as a user meets it: flags, files, messages and exit codes.

use std::fs;
use std::io::{Seek, Write};
use std::process::Command;
use tempfile::TempDir;

const KERNEL: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i32 42, ptr addrspace(1) %out
  ret void
}
";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.0.path().join(name), text).unwrap());
        folder
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Standard output and error if it succeeds, and else standard error. `KERNEL` is its input.
    fn wavec(&self, arguments: &str) -> Result<(String, String), String> {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(KERNEL.as_bytes()).and_then(|()| input.rewind()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavec"));
        let output =
            command.args(arguments.split(' ')).current_dir(&self.0).stdin(input).output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        match output.status.code() {
            Some(0) => Ok((out, error)),
            Some(1) => Err(error),
            other => panic!("exit {other:?}: {error}"),
        }
    }
}

#[test]
fn standard_input_gives_assembly_in_any_of_llc_s_spellings() {
    let folder = Folder::with(&[]);
    let plain = folder.wavec("-mcpu=gfx900").unwrap();
    assert!(plain.0.contains("\ts_endpgm\n"));
    let spelled = "- --mcpu gfx900 -march=amdgcn --mtriple=amdgcn-amd-amdhsa -O=2 -global-isel=0 -o - -filetype asm";
    assert_eq!(folder.wavec(spelled).unwrap(), plain);
}

#[test]
fn the_extension_chooses_the_file_type_unless_the_flag_does() {
    let folder = Folder::with(&[]);
    for output in ["a.s", "a.o", "a.hsaco", "b.s -filetype=obj"] {
        folder.wavec(&format!("-mcpu=gfx900 -o {output}")).unwrap();
    }
    assert!(folder.read("a.s").starts_with(b"\t.amdgcn_target"));
    let elf_types = ["a.o", "a.hsaco", "b.s"].map(|name| folder.read(name)[16]);
    assert_eq!(elf_types, [1, 3, 1]);
}

#[test]
fn each_of_several_inputs_gets_an_output_beside_it() {
    let folder = Folder::with(&[("a.ll", KERNEL), ("bad.ll", "what"), ("empty", "")]);
    let error = folder.wavec("a.ll bad.ll empty -mcpu=gfx1100 -filetype=obj").unwrap_err();
    assert!(error.starts_with("bad.ll:1:1: error: "), "{error}");
    assert_eq!(folder.names(), ["a.ll", "a.o", "bad.ll", "empty", "empty.o"]);
}

#[test]
fn inputs_and_libraries_are_linked_into_one_output() {
    let main = "declare void @f()\ndefine amdgpu_kernel void @k() {\n call void @f()\n ret void }";
    let f = "declare void @g()\ndefine void @f() { call void @g()\n ret void }";
    let library = "define void @g() { ret void }\ndefine void @unreached() { what }";
    let folder = Folder::with(&[("main.ll", main), ("f.ll", f), ("g.ll", library)]);
    let wavec = |flags| folder.wavec(&format!("-mcpu=gfx1100 -o out.hsaco main.ll {flags}"));
    let error = wavec("f.ll").unwrap_err();
    assert!(error.starts_with("f.ll:") && error.contains("`@g`"), "{error}");
    let error = wavec("f.ll f.ll --library g.ll").unwrap_err();
    assert!(error.starts_with("f.ll:2: ") && error.contains("`@f`"), "{error}");
    assert_eq!(folder.names(), ["f.ll", "g.ll", "main.ll"]);
    wavec("f.ll --library g.ll").unwrap();
    assert!(folder.read("out.hsaco").starts_with(b"\x7fELF"));
}

#[test]
fn a_failure_names_its_place_and_leaves_the_output_as_it_was() {
    let folder = Folder::with(&[("in.ll", &KERNEL.replace("store", "stor")), ("out.s", "before")]);
    let error = folder.wavec("in.ll -mcpu=gfx900 -o out.s").unwrap_err();
    assert!(error.starts_with("in.ll:2:3: error: ") && error.contains("`store`"), "{error}");
    assert_eq!(folder.read("out.s"), b"before");
    assert_eq!(folder.names(), ["in.ll", "out.s"]);
    assert!(
        folder
            .wavec("none.ll -mcpu=gfx900")
            .unwrap_err()
            .starts_with("none.ll: error: cannot read")
    );
    assert!(
        folder
            .wavec("-mcpu=gfx900 -o no/out.s")
            .unwrap_err()
            .starts_with("no/out.s: error: cannot write")
    );
}

#[test]
fn a_bad_flag_is_refused_by_name() {
    let error = |arguments| Folder::with(&[]).wavec(arguments).unwrap_err();
    assert_eq!(
        error("-mpcu=gfx900"),
        "wavec: error: unknown flag `-mpcu`; did you mean `-mcpu`?\n"
    );
    assert_eq!(
        error("-print-after=selct"),
        "wavec: error: unknown stage `selct`; did you mean `select`?\n"
    );
    assert_eq!(error("-mcpu"), "wavec: error: `-mcpu` needs a value\n");
    assert_eq!(error("-threads=many"), "wavec: error: `-threads` takes a number, not `many`\n");
}

#[cfg(unix)]
#[test]
fn a_device_or_a_link_is_written_through() {
    use std::os::unix::fs::{FileTypeExt, symlink};
    let folder = Folder::with(&[("real.s", "")]);
    let path = |name| folder.0.path().join(name);
    symlink("real.s", path("link.s")).unwrap();
    folder.wavec("-mcpu=gfx900 -o link.s").unwrap();
    assert!(path("link.s").is_symlink() && !folder.read("real.s").is_empty());

    let (text, _) = folder.wavec("-mcpu=gfx900 -o /dev/stdout").unwrap();
    assert_eq!(text.as_bytes(), folder.read("real.s"));
    folder.wavec("-mcpu=gfx900 -filetype=obj -o /dev/null").unwrap();
    assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
}

#[test]
fn stages_are_printed_and_timed_on_standard_error() {
    let arguments =
        "-mcpu=gfx900 -filetype=null -print-after=read,finish -time-passes -verify-machineinstrs";
    let (out, error) = Folder::with(&[]).wavec(arguments).unwrap();
    let headings: Vec<_> = error.lines().filter(|line| line.starts_with("; after")).collect();
    assert_eq!((&*out, &*headings), ("", &["; after read", "; after finish"][..]));
    assert!(error.contains("\nallocate ") && error.contains("\ntotal "), "{error}");
}

#[test]
fn run_succeeds_only_if_every_expectation_holds() {
    let launch = |data: &str| {
        format!(
            r#"{{"launches": [{{"name": "one", "kernel": "k", "dims": 1, "grid": [1, 1, 1], "block": [1, 1, 1],
                "args": [{{"buffer": 4, "expect": {{"type": "u32", "data": "{data}"}}}}]}}]}}"#
        )
    };
    let folder =
        Folder::with(&[("right.json", &launch("2a000000")), ("wrong.json", &launch("2b000000"))]);
    folder.wavec("-mcpu=gfx1100 -o k.hsaco").unwrap();
    let (out, trace) = folder.wavec("run k.hsaco right.json --stats --trace").unwrap();
    assert!(out.starts_with("1 launch passed\n{\"instructions\": "), "{out}");
    assert!(trace.contains("s_endpgm"));
    let error = folder.wavec("run k.hsaco wrong.json").unwrap_err();
    assert!(error.contains("42") && error.contains("43"), "{error}");
}

#[test]
fn abi_names_each_place_and_the_line_of_the_description_that_chose_it() {
    let source = "declare void @far([31 x i32], i64, ptr addrspace(5) byval([3 x i32]))
        define amdgpu_kernel void @k(i8 %a, ptr addrspace(1) %b) {
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          call void @far([31 x i32] poison, i64 0, ptr addrspace(5) byval([3 x i32]) null)
          ret void
        }
        define { i32, i64 } @pair(i32 inreg %a) { ret { i32, i64 } zeroinitializer }";
    let folder = Folder::with(&[("a.ll", source)]);
    let json = folder.wavec("abi a.ll -mcpu=gfx1100 --json").unwrap().0;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    let text = folder.wavec("abi a.ll -mcpu=gfx1100").unwrap().0;
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for (function, section, name, place, stated) in [
        ("far", "entry", "argument 0", "v[0:30]", "vector_arguments"),
        ("far", "entry", "argument 1", "stack+0, 8 bytes", "stack_slot"),
        ("far", "entry", "argument 2", "stack+8, 12 bytes", "stack_slot"),
        ("far", "entry", "return_address", "s[30:31]", "return_address"),
        ("k", "entry", "workitem_id_y", "v0 bits 10-19", "workitem_id_y"),
        ("k", "entry", "kernarg_segment_ptr", "s[4:5]", "kernarg_segment_ptr"),
        ("k", "kernargs", "argument 1", "kernarg+8, 8 bytes", "kernarg_alignment"),
        ("k", "kernargs", "hidden_grid_dims", "kernarg+80, 2 bytes", "grid_dims"),
        ("pair", "entry", "argument 0", "s0", "scalar_arguments"),
        ("pair", "results", "result", "v[0:2]", "results"),
    ] {
        let mut functions = json["functions"].as_array().unwrap().iter();
        let rows =
            functions.find(|it| it["name"] == function).unwrap()[section].as_array().unwrap();
        let row = rows.iter().find(|row| row["location"]["text"] == place).expect(place);
        let (file, line) = (row["file"].as_str().unwrap(), row["line"].as_u64().unwrap() as usize);
        assert!(words.contains(&format!("{name} {place} {file}:{line}")), "{name} in {text}");
        let path = format!("{}/../../target-desc/data/{file}", env!("CARGO_MANIFEST_DIR"));
        let description = fs::read_to_string(path).unwrap();
        assert!(description.lines().nth(line - 1).unwrap().contains(stated), "{row}");
    }
}

#[test]
fn abi_fails_as_compiling_does() {
    let folder = Folder::with(&[("a.ll", "\ndefine amdgpu_ps void @p() { ret void }")]);
    let error = folder.wavec("abi a.ll -mcpu=gfx900").unwrap_err();
    assert!(error.starts_with("a.ll:2: error: "), "{error}");
    assert_eq!(folder.wavec("a.ll -mcpu=gfx900").unwrap_err(), error);
    assert!(folder.wavec("abi a.ll a.ll -mcpu=gfx900").unwrap_err().contains("a.ll:"));
    assert!(folder.wavec("-mcpu=gfx900 --json").unwrap_err().contains("unknown flag `-json`"));
    assert_eq!(folder.names(), ["a.ll"]);
}

#[test]
fn the_output_is_the_same_in_any_folder_and_run() {
    let source = include_str!("../../../examples/saxpy.ll");
    let [first, second] = ["a.ll", "another-name.ll"].map(|name| {
        let folder = Folder::with(&[(name, source)]);
        ["o.s", "o.o", "o.hsaco"].map(|output| {
            folder.wavec(&format!("{name} -mcpu=gfx1100 -o {output}")).unwrap();
            folder.read(output)
        })
    });
    assert_eq!(first, second);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure() {
    let error = Folder::with(&[]).wavec("-mcpu=gfx900 -o /dev/full").unwrap_err();
    assert_eq!(error, "/dev/full: error: cannot write it: no storage space\n");
}

#[test]
fn the_input_is_not_overwritten_under_another_name() {
    let folder = Folder::with(&[("in.ll", KERNEL)]);
    let error = folder.wavec("in.ll -mcpu=gfx900 -o ./in.ll").unwrap_err();
    assert_eq!(error, "in.ll: error: the output would replace the input\n");
    assert_eq!(folder.read("in.ll"), KERNEL.as_bytes());
}
