//! Calibrates the emulator's drivers: llc's code passes the launches that wavec's is tested with.
//!
//! `WAVEC_EVERY=N` takes every Nth case; the default is all.

#[path = "../run/shaders/cases.rs"]
mod cases;

use cases::*;
use std::path::Path;
use std::process::Command;

fn by_llc(case: &Case, flags: &[&str], folder: &Path) -> Result<Vec<u8>, String> {
    std::fs::write(folder.join("case.ll"), &case.source).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(folder).output().expect("LLVM 22 is installed");
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            Ok(())
        } else {
            Err(said.lines().next().unwrap_or("").to_owned())
        }
    };
    run(Command::new("llc-22").args(case.flags()).args(flags).args(["-filetype=obj", "case.ll"]))?;
    if case.options.triple.as_deref() != Some(HSA) {
        return Ok(std::fs::read(folder.join("case.o")).unwrap());
    }
    run(Command::new("ld.lld-22").args(["-shared", "case.o", "-o", "case.hsaco"]))?;
    Ok(std::fs::read(folder.join("case.hsaco")).unwrap())
}

#[test]
#[ignore = "needs LLVM 22"]
fn llc_s_shaders_pass_the_same_launches() {
    let every = crate::every();
    let (folder, mut failures, mut count) = (tempfile::TempDir::new().unwrap(), Vec::new(), 0);
    for (name, cases) in [
        ("buffer scratch", buffer_scratch()),
        ("flat scratch", flat_scratch()),
        ("table pointer", table_pointer()),
        ("apertures", apertures()),
        ("aggregates", aggregates()),
        ("pixel inputs", pixel_inputs()),
        ("descriptors", descriptors_in_vgprs()),
        ("memory", shader_memory()),
        ("kernels", kernels()),
    ] {
        // The default selector counts each member of a struct as a pixel input of its own.
        let flags: &[_] = if name == "pixel inputs" { &["-global-isel"] } else { &[] };
        for (index, case) in cases.iter().enumerate().step_by(every) {
            let run = |code: Vec<u8>| case.run(&code).map_err(|error| error.to_string());
            let fault = by_llc(case, flags, folder.path()).and_then(run).err();
            failures.extend(
                fault.map(|it| format!("{name} {index}, {}: {it}", case.flags().join(" "))),
            );
            count += 1;
        }
    }
    assert!(failures.is_empty(), "{} of {count} fail:\n{}", failures.len(), failures.join("\n"));
    println!("{count} cases pass");
}
