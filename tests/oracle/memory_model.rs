//! No wait, cache operation or cache bit of wavec's is weaker than llc's, for any atomic access or fence.
//!
//! Each kernel has plain accesses in flight before the one under test, and more after it. From each listing comes a
//! set of guarantees, and ours must include llc's.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Stdio};

const PROCESSORS: [&str; 15] = [
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx900",
    "gfx90a",
    "gfx90a+tgsplit",
    "gfx942",
    "gfx942+tgsplit",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1030+cumode",
    "gfx1100",
    "gfx1201",
    "gfx1201+cumode",
];
const SCOPES: [&str; 5] = ["singlethread", "wavefront", "workgroup", "agent", ""];
/// The accesses before the one under test. They keep their order, and need no wait.
const BEFORE: usize = 3;

fn kernel(name: usize, operation: &str) -> String {
    let plain = r#"syncscope("singlethread") monotonic, align 4"#;
    format!(
        "define amdgpu_kernel void @k{name}(ptr addrspace(1) %global, ptr addrspace(3) %local, i64 %address, i32 %x) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %p1 = getelementptr i32, ptr addrspace(1) %global, i32 %id
           %p3 = getelementptr i32, ptr addrspace(3) %local, i32 %id
           %flat = inttoptr i64 %address to ptr
           %p0 = getelementptr i32, ptr %flat, i32 %id
           %a = load atomic i32, ptr addrspace(1) %p1 {plain}
           store atomic i32 %id, ptr addrspace(1) %p1 {plain}
           store atomic i32 %id, ptr addrspace(3) %p3 {plain}
           {operation}
           %b = load atomic i32, ptr addrspace(1) %p1 {plain}
           call void asm sideeffect \"s_sleep 1\", \"~{{memory}}\"()
           call void asm sideeffect \"\", \"v,v,v,v,v,v,v\"(i32 %a, i32 %b, i32 {}, i32 %id, ptr addrspace(1) %p1, ptr addrspace(3) %p3, ptr %p0)
           ret void
         }}\n",
        if operation.contains("%r =") { "%r" } else { "%id" }
    )
}

fn operations(has_flat: bool) -> Vec<String> {
    let mut all = Vec::new();
    let scopes = SCOPES
        .iter()
        .flat_map(|it| [it.to_string(), format!("{it}-one-as").trim_start_matches('-').into()]);
    let pointers: Vec<_> = [1, 3, 0]
        .iter()
        .take(2 + usize::from(has_flat))
        .map(|it| format!("ptr addrspace({it}) %p{it}"))
        .collect();
    for scope in scopes.map(|it| format!("syncscope(\"{it}\")")) {
        for ordering in ["monotonic", "acquire", "release", "acq_rel", "seq_cst"] {
            let how = format!("{scope} {ordering}");
            all.extend((ordering != "monotonic").then(|| format!("fence {how}")));
            for pointer in &pointers {
                all.extend(
                    (!ordering.contains("rel"))
                        .then(|| format!("%r = load atomic i32, {pointer} {how}, align 4")),
                );
                all.extend(
                    (!ordering.contains("acq"))
                        .then(|| format!("store atomic i32 %id, {pointer} {how}, align 4")),
                );
                all.extend(
                    ["%r", "%unused"]
                        .map(|result| format!("{result} = atomicrmw add {pointer}, i32 %id {how}")),
                );
                for failure in ["monotonic", "acquire"] {
                    all.push(format!("%both = cmpxchg {pointer}, i32 %x, i32 %id {how} {failure}\n%r = extractvalue {{ i32, i1 }} %both, 0"));
                }
            }
        }
    }
    all.extend(pointers.iter().flat_map(|it| {
        [format!("%r = load volatile i32, {it}"), format!("store volatile i32 %id, {it}")]
    }));
    all
}

/// A wider scope includes the narrower ones.
fn cache_bits(words: &[&str]) -> Vec<String> {
    const WIDTHS: [&str; 3] = ["scope:SCOPE_SE", "scope:SCOPE_DEV", "scope:SCOPE_SYS"];
    let widths = WIDTHS.iter().rposition(|it| words.contains(it)).map_or(0, |at| at + 1);
    let bits =
        ["glc", "slc", "dlc", "sc0", "sc1", "nt"].into_iter().filter(|it| words.contains(it));
    bits.chain(WIDTHS.into_iter().take(widths)).map(String::from).collect()
}

/// The counters that a wait names, each with its count.
fn counts(words: &[&str]) -> Vec<(&'static str, usize)> {
    let counter = |name: &str| match name {
        "vmcnt" | "loadcnt" => Some("load"),
        "vscnt" | "storecnt" => Some("store"),
        "lgkmcnt" | "dscnt" => Some("local"),
        _ => None,
    };
    let number = |word: &str| {
        usize::from_str_radix(
            word.trim_start_matches("0x"),
            if word.starts_with("0x") { 16 } else { 10 },
        )
        .unwrap()
    };
    match words[0].split('_').skip(2).collect::<Vec<_>>()[..] {
        [] => {
            words[1..].chunks(2).filter_map(|it| Some((counter(it[0])?, number(it[1])))).collect()
        }
        [only] => {
            counter(only).map(|it| (it, number(words[words.len() - 1]))).into_iter().collect()
        }
        [first, second] => vec![
            (counter(first).unwrap(), number(words[1]) >> 8),
            (counter(second).unwrap(), number(words[1]) & 0xff),
        ],
        _ => unreachable!("no wait names three counters"),
    }
}

fn guarantees(listing: &str, counts_stores: bool) -> BTreeSet<String> {
    let (mut all, mut accesses) = (BTreeSet::new(), 0);
    let (mut in_flight, mut done): (BTreeMap<&str, Vec<String>>, Vec<String>) = Default::default();
    for line in listing.lines().take_while(|line| !line.contains("s_sleep")) {
        let words: Vec<_> =
            line.split([' ', '\t', ',', '(', ')']).filter(|it| !it.is_empty()).collect();
        let Some(&name) = words.first() else { continue };
        if name.starts_with("s_wait") {
            for (counter, count) in counts(&words) {
                let queue = in_flight.entry(counter).or_default();
                done.extend(
                    queue
                        .drain(..queue.len().saturating_sub(count))
                        .map(|it| format!("{it} on {counter}")),
                );
            }
        } else if ["global_", "flat_", "buffer_", "ds_"].iter().any(|it| name.starts_with(it)) {
            // The plain form invalidates every line, volatile or not.
            let name = name.trim_end_matches("_vol");
            let is_cache = name.contains("inv") || name.contains("_wb");
            let this = if is_cache {
                format!("{name} before access {accesses}")
            } else {
                format!("access {accesses}")
            };
            let is_atomic = name.contains("atomic");
            let returns = name.contains("load")
                || is_atomic
                    && words.iter().any(|it| ["glc", "sc0", "th:TH_ATOMIC_RETURN"].contains(it));
            if accesses >= BEFORE {
                all.insert(this.clone());
                // On an atomic, these bits only ask for the result.
                let bits = cache_bits(&words)
                    .into_iter()
                    .filter(|it| !is_atomic || it != "glc" && it != "sc0");
                all.extend(bits.map(|bit| format!("{this} has {bit}")));
                all.extend(done.iter().map(|earlier| format!("{earlier} ends before {this}")));
            }
            let vector =
                if counts_stores && !returns && !name.contains("inv") { "store" } else { "load" };
            let counters = [
                (!name.starts_with("ds_"), vector),
                (name.starts_with("ds_") || name.starts_with("flat_"), "local"),
            ];
            for (_, counter) in counters.into_iter().filter(|it| {
                it.0 && (!is_cache || name.contains("_wbl2") || name.starts_with("global"))
            }) {
                in_flight.entry(counter).or_default().push(this.clone());
            }
            accesses += usize::from(!is_cache);
        }
    }
    all
}

fn by_kernel(listing: &str) -> Vec<&str> {
    listing.split("\nk").skip(1).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn no_ordering_is_weaker_than_llc_s() {
    let every = crate::every();
    let (mut weaker, mut compared) = (Vec::new(), 0);
    for processor in PROCESSORS.map(wavec_tests::Processor::from) {
        let operations: Vec<_> =
            operations(processor.has_flat_addresses()).into_iter().step_by(every).collect();
        let source: String = operations
            .iter()
            .enumerate()
            .map(|(name, operation)| kernel(name, operation))
            .collect();
        let mut options = processor.options();
        options.file_type = wavec::FileType::Assembly;
        let ours = String::from_utf8(wavec::compile(&source, &options).unwrap()).unwrap();
        let mut llc = Command::new("llc-22");
        llc.args(processor.to_string().split(' '))
            .args(["-mtriple=amdgcn-amd-amdhsa", "-amdgpu-atomic-optimizer-strategy=None"]);
        let mut llc =
            llc.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("LLVM 22 is installed");
        llc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        let theirs = String::from_utf8(llc.wait_with_output().unwrap().stdout).unwrap();
        let listings = [by_kernel(&ours), by_kernel(&theirs)];
        assert_eq!(listings.each_ref().map(Vec::len), [operations.len(); 2]);
        for (nth, operation) in operations.iter().enumerate() {
            let [ours, theirs] = listings
                .each_ref()
                .map(|it| guarantees(it[nth], processor.name().len() > "gfx900".len()));
            weaker.extend(
                theirs.difference(&ours).next().map(|lack| {
                    format!("{processor}: {}: {lack}", operation.lines().next().unwrap())
                }),
            );
            compared += 1;
        }
    }
    println!("{compared} orderings were compared");
    assert!(weaker.is_empty(), "{} are weaker:\n{}", weaker.len(), weaker.join("\n"));
}
