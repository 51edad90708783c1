//! Runs wavec's code and llc's for the shaders of real games, and compares the two.

use std::process::Command;
use wavec::Verdict;

#[test]
#[ignore = "needs LLVM 22 and the corpus"]
fn the_shaders_of_games_agree_with_llc_s() {
    let (mut agreed, mut unknown) = (0, 0);
    for path in crate::corpus_modules("radv").iter().step_by(crate::every()) {
        let about: serde_json::Value =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let mut options = wavec::Options::for_processor(about["cpu"].as_str().unwrap());
        options.verify = true;
        let ours = wavec::compile(std::fs::read(path).unwrap(), &options).unwrap();
        let flags =
            [&format!("-mcpu={}", about["cpu"].as_str().unwrap()), "-filetype=obj", "-o", "-"];
        let theirs = Command::new("llc-22")
            .arg(path)
            .args(flags)
            .output()
            .expect("LLVM 22 is installed")
            .stdout;
        match wavec::compare([&theirs, &ours], None, &Default::default()).unwrap().verdict {
            Verdict::Agree => agreed += 1,
            Verdict::Unknown(_) => unknown += 1,
            other => panic!("{}: {other:?}", path.display()),
        }
    }
    println!("{agreed} agree, and {unknown} have no verdict");
    assert!(agreed > 0 && agreed >= 19 * unknown);
}
