//! Compiles the corpus with the verifiers on, and so proves each allocation.

use wavec::Options;

const SETS: [&str; 7] = ["apps", "llvm-tests", "piglit", "pitfalls", "radv", "tinygrad", "triton"];
/// A module that names no processor takes the next of these.
const PROCESSORS: [&str; 9] =
    ["gfx600", "gfx803", "gfx900", "gfx908", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];

#[test]
#[ignore = "needs the corpus"]
fn the_verifiers_accept_whatever_compiles() {
    let modules = SETS.into_iter().flat_map(crate::corpus_modules).step_by(crate::every());
    let mut compiled = 0;
    for (path, processor) in modules.zip(PROCESSORS.into_iter().cycle()) {
        let about = std::fs::read(path.with_extension("json")).unwrap_or("{}".into());
        let about: serde_json::Value = serde_json::from_slice(&about).unwrap();
        let text = std::fs::read(&path).unwrap();
        let mut options = Options::for_processor(about["cpu"].as_str().unwrap_or(processor));
        options.triple = Some(about["triple"].as_str().unwrap_or("amdgcn-amd-amdhsa").into());
        options.features = about["mattr"].as_str().unwrap_or("").into();
        options.verify = true;
        for optimize in [true, false] {
            options.optimize = optimize;
            match wavec::compile(&text, &options) {
                Ok(_) => compiled += 1,
                Err(error) => {
                    assert!(!error.cause().contains("internal"), "{}: {error}", path.display())
                }
            }
        }
    }
    assert!(compiled > 0);
}
