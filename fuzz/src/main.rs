//! Feeds libFuzzer's bytes to the reader that `WAVEC_READER` names. Any result but a panic, a hang or a huge allocation is right.

#![no_main]

use std::sync::LazyLock;

const KERNEL: &str = include_str!("../../examples/saxpy.ll");
const LAUNCHES: &str = include_str!("../../examples/saxpy.json");
const PROCESSORS: [&str; 6] = ["gfx600", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

static READER: LazyLock<String> =
    LazyLock::new(|| std::env::var("WAVEC_READER").expect("WAVEC_READER names a reader"));
static CODE: LazyLock<Vec<u8>> =
    LazyLock::new(|| wavec::compile(KERNEL, &wavec::Options::for_processor("gfx900")).unwrap());

fn run(code: &[u8], launches: &str) {
    let mut options = wavec::RunOptions::default();
    options.step_limit = 500;
    _ = wavec::run(code, launches, &options);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let processor = PROCESSORS[bytes.len() % PROCESSORS.len()];
    match READER.as_str() {
        "text" | "bitcode" => _ = wavec::compile(bytes, &wavec::Options::for_processor(processor)),
        "assembly" => {
            let mut options = wavec::AssemblerOptions::for_processor(processor);
            options.file_type = wavec::FileType::Object;
            _ = wavec::assemble(bytes, &options);
        }
        "object" => {
            _ = wavec::objdump(bytes, &Default::default());
            run(bytes, LAUNCHES);
        }
        "launch" => run(&CODE, &String::from_utf8_lossy(bytes)),
        other => panic!("there is no reader `{other}`"),
    }
});
