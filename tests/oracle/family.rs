//! Every processor that llc lists, up to wavec's last, is known and gets llc's ELF header.

use std::process::Command;

const SOURCE: &str = "define amdgpu_kernel void @test() { ret void }";
/// The OS ABI with its version, and the flags.
const FIELDS: [std::ops::Range<usize>; 2] = [7..9, 48..52];

fn llc(flags: &[String]) -> std::process::Output {
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("test.ll"), SOURCE).unwrap();
    let mut command = Command::new("llc-22");
    command.current_dir(folder.path()).args(flags).args(["-filetype=obj", "test.ll", "-o", "-"]);
    command.output().expect("LLVM 22 is installed")
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_processor_of_llc_before_gfx1250_is_known() {
    let help = llc(&["-mtriple=amdgcn".into(), "-mcpu=help".into()]).stderr;
    let help = String::from_utf8(help).unwrap();
    let rows = help.lines().filter(|line| line.contains("Select the"));
    let names = rows.filter_map(|row| row.split_whitespace().next());
    let wanted: Vec<_> =
        names.filter(|it| it.starts_with("gfx") && !it.starts_with("gfx125")).collect();
    assert!(wanted.contains(&"gfx600"), "{help}");
    let missing: Vec<_> =
        wanted.iter().filter(|&name| !wavec::processors().any(|it| it == *name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn elf_headers_are_llc_s() {
    let every = crate::every();
    let settings = ["", "+xnack", "-xnack", "+sramecc", "-sramecc,+xnack"];
    let others = ["amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"].map(|triple| (triple, ""));
    let variants = || settings.map(|it| ("amdgcn-amd-amdhsa", it)).into_iter().chain(others);
    let cases = wavec::processors().flat_map(|name| variants().map(move |it| (name, it.0, it.1)));
    let mut failures = Vec::new();
    for (name, triple, features) in cases.step_by(every) {
        let mut options = wavec::Options::for_processor(name);
        (options.triple, options.features) = (Some(triple.into()), features.into());
        options.file_type = wavec::FileType::Object;
        let flags =
            [format!("-mtriple={triple}"), format!("-mcpu={name}"), format!("-mattr={features}")];
        let fields = |elf: &[u8]| FIELDS.map(|range| elf.get(range).map(<[u8]>::to_vec));
        match wavec::compile(SOURCE, &options) {
            Ok(ours) if fields(&ours) == fields(&llc(&flags).stdout) => {}
            Ok(ours) => failures
                .push(format!("{flags:?}: {:x?}", [fields(&ours), fields(&llc(&flags).stdout)])),
            // llc only warns of a setting that the processor lacks.
            Err(_) if !features.is_empty() && !llc(&flags).stderr.is_empty() => {}
            Err(error) => failures.push(format!("{flags:?}: {error}")),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
