//! `wavec mc` against `llvm-mc-22`: the same sections, relocations and symbols from the same assembly.
//!
//! The assembly is llc's for the corpus in `../shared`, or in `WAVEC_CORPUS`. `WAVEC_SET` names a set other than
//! `apps`. `WAVEC_EVERY=N` takes one case in N squared, and no large module.

use crate::{beside, corpus_modules, every};
use object::read::elf::{ElfFile64, FileHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind,
    SymbolKind,
};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use wavec::{AssemblerOptions, FileType};

const HSA: &str = "amdgcn-amd-amdhsa";
const PROCESSORS: [&str; 13] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010",
    "gfx1030", "gfx1100", "gfx1151", "gfx1201",
];
/// The types of two sections that only let a linker drop duplicates.
const GROUP: u32 = object::elf::SHT_GROUP;
const ADDRESS_TABLE: u32 = 0x6fff_4c03;
const LARGE_MODULE_BYTES: u64 = 100_000;

/// All that a linker or a driver takes from an object, by name.
fn facts(bytes: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let file = ElfFile64::<LE>::parse(bytes).unwrap();
    let section_name = |index| file.section_by_index(index).unwrap().name().unwrap();
    let mut facts = BTreeMap::new();
    let mut note = |name: String, text: String| facts.insert(name, text.into_bytes());
    note("header".into(), format!("{:?} {:#x}", &bytes[..16], file.elf_header().e_flags(LE)));
    for symbol in file
        .symbols()
        .filter(|it| it.kind() != SymbolKind::Section && it.kind() != SymbolKind::File)
    {
        let home = symbol
            .section_index()
            .map_or(format!("{:?}", symbol.section()), |it| section_name(it).into());
        let (name, address, size) = (symbol.name().unwrap(), symbol.address(), symbol.size());
        note(format!("symbol {name}"), format!("{home} {address} {size} {:?}", symbol.flags()));
    }
    let is_content = |kind| {
        !matches!(
            kind,
            SectionKind::Metadata | SectionKind::Linker | SectionKind::Elf(GROUP | ADDRESS_TABLE)
        )
    };
    for section in file.sections().filter(|it| is_content(it.kind()) && it.size() > 0) {
        let name = section.name().unwrap();
        facts.insert(format!("section {name}"), section.data().unwrap().to_vec());
        facts.insert(
            format!("shape of {name}"),
            format!(
                "{} {} {}",
                section.elf_section_header().sh_type.get(LE),
                section.size(),
                section.align()
            )
            .into(),
        );
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                panic!("it has no symbol")
            };
            let symbol = file.symbol_by_index(index).unwrap();
            let target = match symbol.section_index().filter(|_| symbol.is_local()) {
                Some(home) => format!(
                    "{}+{}",
                    section_name(home),
                    symbol.address() as i64 + relocation.addend()
                ),
                None => format!("{}+{}", symbol.name().unwrap(), relocation.addend()),
            };
            facts.insert(
                format!("relocation at {name}+{offset}"),
                format!("{:?} {target}", relocation.flags()).into(),
            );
        }
    }
    facts
}

fn first_difference(
    ours: &BTreeMap<String, Vec<u8>>,
    theirs: &BTreeMap<String, Vec<u8>>,
) -> Result<(), String> {
    let Some(name) =
        theirs.keys().chain(ours.keys()).find(|&name| ours.get(name) != theirs.get(name))
    else {
        return Ok(());
    };
    Err(match (ours.get(name), theirs.get(name)) {
        (Some(ours), Some(theirs)) if name.starts_with("section") => {
            let at = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count() / 4 * 4;
            let [ours, theirs] =
                [ours, theirs].map(|bytes| hex::encode(&bytes[at..bytes.len().min(at + 8)]));
            format!("{name} has {ours} at {at:#x}, not {theirs}")
        }
        (ours, theirs) => {
            let [ours, theirs] =
                [ours, theirs].map(|it| it.map(|it| it.escape_ascii().to_string()));
            format!("{name} is {ours:?}, not {theirs:?}")
        }
    })
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().expect("LLVM 22 is installed");
    let said = String::from_utf8_lossy(&output.stderr);
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| said.lines().next().unwrap_or("").to_owned())
}

/// Compares the objects that the two assemblers make of `path`, and that of wavec's own listing.
fn compare(path: &Path, triple: &str, processor: &str) -> Result<(), String> {
    let object = path.with_extension("o");
    let flags = [format!("-triple={triple}"), format!("-mcpu={processor}"), "-filetype=obj".into()];
    run(Command::new("llvm-mc-22").args(flags).arg(path).arg("-o").arg(&object))?;
    let theirs = facts(&std::fs::read(object).unwrap());
    let source = std::fs::read_to_string(path).unwrap();
    let assemble = |source: &[u8], file_type| {
        let mut options = AssemblerOptions::for_processor(processor);
        (options.triple, options.file_type) = (Some(triple.into()), file_type);
        wavec::assemble(source, &options).into_result().map_err(|error| {
            let line = error
                .line()
                .and_then(|line| source.split(|&it| it == b'\n').nth(line as usize - 1));
            format!("{error}: {}", String::from_utf8_lossy(line.unwrap_or_default()))
        })
    };
    first_difference(&facts(&assemble(source.as_bytes(), FileType::Object)?), &theirs)?;
    let listing = assemble(source.as_bytes(), FileType::Assembly)?;
    first_difference(&facts(&assemble(&listing, FileType::Object)?), &theirs)
        .map_err(|it| format!("listing: {it}"))
}

/// `None` if llc cannot compile the module.
fn compare_module(
    module: &Path,
    triple: &str,
    processor: &str,
    folder: &Path,
) -> Option<Result<(), String>> {
    let assembly = folder.join("module.s");
    let flags = [format!("-mtriple={triple}"), format!("-mcpu={processor}")];
    run(Command::new("llc-22").args(flags).arg(module).arg("-o").arg(&assembly)).ok()?;
    if processor == "gfx600" {
        // llvm-mc counts four SGPRs here that llc does not, and refuses over 104.
        let text = std::fs::read_to_string(&assembly).unwrap();
        let lowered = (101..=104).fold(text, |text, count| {
            text.replace(
                &format!(".amdhsa_next_free_sgpr {count}\n"),
                ".amdhsa_next_free_sgpr 100\n",
            )
        });
        std::fs::write(&assembly, lowered).unwrap();
    }
    let name = module.file_stem().unwrap().display();
    Some(
        compare(&assembly, triple, processor)
            .map_err(|cause| format!("{name}, {triple}, {processor}: {cause}")),
    )
}

fn conclude(results: Vec<Result<(), String>>) {
    let (count, failures) =
        (results.len(), results.into_iter().filter_map(Result::err).collect::<Vec<_>>());
    assert!(
        count > 0 && failures.is_empty(),
        "{} of {count} differ:\n{}",
        failures.len(),
        failures.join("\n")
    );
    println!("{count} objects are the same");
}

#[test]
#[ignore = "needs LLVM 22 and the corpus"]
fn llc_s_assembly_of_real_programs_gives_llvm_s_object() {
    let mut modules = corpus_modules(&std::env::var("WAVEC_SET").unwrap_or("apps".into()));
    modules.retain(|path| every() == 1 || path.metadata().unwrap().len() < LARGE_MODULE_BYTES);

    let folder = tempfile::TempDir::new().unwrap();
    let cases =
        modules.iter().flat_map(|module| PROCESSORS.map(|it| (module, it))).step_by(every().pow(2));
    conclude(
        cases
            .filter_map(|(module, processor)| compare_module(module, HSA, processor, folder.path()))
            .collect(),
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn calls_variables_and_shaders_give_llvm_s_object_under_each_os() {
    let folder = tempfile::TempDir::new().unwrap();
    let modules = [
        ("linkage.ll", HSA),
        ("linkage.ll", "amdgcn--"),
        ("shaders.ll", "amdgcn-amd-amdpal"),
        ("shaders.ll", "amdgcn-mesa-mesa3d"),
    ];
    // On later processors, llvm-mc sets a reserved bit of the header.
    let headers =
        PROCESSORS[..8].iter().map(|processor| (("linkage.ll", "amdgcn-mesa-mesa3d"), processor));
    let cases = PROCESSORS.iter().flat_map(|processor| modules.map(|it| (it, processor)));
    let cases = cases.chain(headers).step_by(every());
    let results = cases.map(|((module, triple), processor)| {
        compare_module(&beside("oracle/assembler").join(module), triple, processor, folder.path())
            .expect("llc takes it")
    });
    conclude(results.collect());
}

#[test]
#[ignore = "needs LLVM 22"]
fn assembly_written_by_hand_gives_llvm_s_object() {
    let folder = tempfile::TempDir::new().unwrap();
    let files = [
        ("../examples/scale.s", HSA),
        ("oracle/assembler/syntax.s", HSA),
        ("oracle/assembler/syntax.s", "amdgcn--"),
    ];
    let results = files.map(|(file, triple)| {
        let copy = folder.path().join("copy.s");
        std::fs::copy(beside(file), &copy).unwrap();
        compare(&copy, triple, "gfx900").map_err(|cause| format!("{file}, {triple}: {cause}"))
    });
    conclude(results.into());
}
