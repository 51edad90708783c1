//! Bitcode from each `llvm-as` gives the object that its text does. `WAVEC_LLVM=14,19` chooses the versions.

use std::path::{Path, PathBuf};
use std::process::Command;

fn modules() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["files", "../examples", "../backend/ir/tests/text", "../backend/ir/tests/bitcode"];
    let entries = folders.iter().flat_map(|it| std::fs::read_dir(root.join(it)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("ll".as_ref())).collect()
}

#[test]
#[ignore = "needs LLVM 14 and 22"]
fn bitcode_gives_the_object_of_its_text() {
    let mut options = wavec::Options::for_processor("gfx1030");
    options.triple = Some("amdgcn-amd-amdpal".into());
    for version in std::env::var("WAVEC_LLVM").unwrap_or("14,22".into()).split(',') {
        let mut compared = 0;
        for path in modules() {
            let mut assembler = Command::new(format!("llvm-as-{version}"));
            assembler.arg(&path).args(["-disable-verify", "-o", "-"]);
            // Old bitcode has only this to say where an `alloca` is.
            assembler.arg("-data-layout=A5");
            assembler.args((version == "14").then_some("-opaque-pointers"));
            let bitcode = assembler.output().expect("that LLVM is installed");
            // An old version does not know every spelling.
            if bitcode.status.success()
                && let Ok(wanted) = wavec::compile(std::fs::read(&path).unwrap(), &options)
            {
                let same = wavec::compile(bitcode.stdout, &options).map(|found| found == wanted);
                assert_eq!(same, Ok(true), "{} from LLVM {version}", path.display());
                compared += 1;
            }
        }
        assert!(compared >= 20, "only {compared} modules for LLVM {version}");
    }
}
