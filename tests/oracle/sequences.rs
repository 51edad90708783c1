//! The intrinsics of `sequences.toml` exist where llc has them, and have its instructions and constants.

use std::process::Command;

const SHIFTED: &str = "i32 %x, i32 %uniform";
const STACK4: &str = "i32 %x, i32 %x, <4 x i32> %four, i32 5";
const STACK8: &str = "i32 %x, i32 %x, <8 x i32> %eight, i32 5";

/// The result, the name and the arguments.
const CALLS: [(&str, &str, &str); 16] = [
    ("void", "amdgcn.ds.gws.init", SHIFTED),
    ("void", "amdgcn.ds.gws.barrier", SHIFTED),
    ("void", "amdgcn.ds.gws.sema.br", SHIFTED),
    ("void", "amdgcn.ds.gws.sema.v", "i32 %uniform"),
    ("void", "amdgcn.ds.gws.sema.p", "i32 %x"),
    ("void", "amdgcn.ds.gws.sema.release.all", "i32 %uniform"),
    ("i32", "amdgcn.ds.add.gs.reg.rtn.i32", "i32 %x, i32 16"),
    ("i32", "amdgcn.ds.sub.gs.reg.rtn.i32", "i32 %x, i32 16"),
    ("i64", "amdgcn.ds.add.gs.reg.rtn.i64", "i32 %x, i32 32"),
    ("i64", "amdgcn.ds.sub.gs.reg.rtn.i64", "i32 %x, i32 32"),
    ("{ i32, i32 }", "amdgcn.ds.bvh.stack.rtn", STACK4),
    ("{ i32, i32 }", "amdgcn.ds.bvh.stack.push4.pop1.rtn", STACK4),
    ("{ i32, i32 }", "amdgcn.ds.bvh.stack.push8.pop1.rtn", STACK8),
    ("{ i64, i32 }", "amdgcn.ds.bvh.stack.push8.pop2.rtn", STACK8),
    ("void", "amdgcn.s.wait.event.export.ready", ""),
    ("i32", "get.fpmode.i32", ""),
];

/// The instructions that matter, without their registers.
fn outline(listing: &str) -> Vec<String> {
    const KEPT: [&str; 7] =
        ["ds_", "s_wait_event", "s_lshl_b32", "s_and_b32", "s_setreg", "s_cmp", "s_cbranch"];
    let is_constant =
        |word: &&str| word.starts_with(|c: char| c.is_ascii_digit() || "gho".contains(c));
    let lines = listing.lines().map(|line| line.split(';').next().unwrap().trim());
    let outline = |line: &str| {
        let words: Vec<_> = line.split([' ', ',']).collect();
        let constants = words[1..].iter().copied().filter(is_constant);
        [words[0]].into_iter().chain(constants).collect::<Vec<_>>().join(" ")
    };
    lines.filter(|line| KEPT.iter().any(|it| line.starts_with(it))).map(outline).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn sequences_agree_with_llc() {
    let (file, mut differences) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
    for (result, name, args) in CALLS {
        let call = format!("call {result} @llvm.{name}({args})");
        let body = match result {
            "void" => call,
            _ => format!("%r = {call}\n store {result} %r, ptr addrspace(1) %out"),
        };
        let source = format!(
            "define amdgpu_cs void @f(i32 inreg %uniform, i32 %x, <4 x i32> %four, <8 x i32> %eight, ptr addrspace(1) %out) {{
               {body}
               ret void
             }}"
        );
        std::fs::write(&file, &source).unwrap();
        let mut compiled = 0;
        for processor in wavec_tests::generations() {
            let mut options = processor.options();
            (options.triple, options.file_type) =
                (Some("amdgcn-amd-amdpal".into()), wavec::FileType::Assembly);
            let ours =
                wavec::compile(&source, &options).map(|it| outline(str::from_utf8(&it).unwrap()));
            let mut llc = Command::new("llc-22");
            llc.args(processor.to_string().split(' '))
                .arg(file.path())
                .env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let llc = llc
                .args(["-mtriple=amdgcn-amd-amdpal", "-o", "-"])
                .output()
                .expect("LLVM 22 is installed");
            let theirs =
                llc.status.success().then(|| outline(str::from_utf8(&llc.stdout).unwrap()));
            compiled += usize::from(ours.is_ok());
            if ours.as_ref().ok() != theirs.as_ref() {
                differences.push(format!("{name} {processor}: {ours:?} where llc has {theirs:?}"));
            }
        }
        assert!(compiled > 0, "no processor has {name}");
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
