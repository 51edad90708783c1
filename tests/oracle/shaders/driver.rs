//! What a driver reads from an object, less what depends on register allocation.

use object::{Object, ObjectSection};
use rmpv::Value;
use std::collections::BTreeMap;

/// Addresses in bytes.
const PGM_RSRC1: [u32; 7] = [0xb028, 0xb128, 0xb228, 0xb328, 0xb428, 0xb528, 0xb848];
const TMPRING_SIZE: [u32; 2] = [0xb860, 0x286e8];
const SPILL_COUNTS: [u32; 2] = [4, 8];
const REGISTER_COUNTS: u32 = 0x3ff;

const PAIRS_NOTE: u32 = 12;
/// In a note of pairs, the keys from here on hold counts and sizes.
const FIRST_PSEUDO_REGISTER: u32 = 0x1000_0000;

/// `amd_kernel_code_t`, in bytes.
const HEADER_SIZE: usize = 256;
const HEADER_RSRC1: usize = 48;
const HEADER_RSRC2: usize = 52;
const HEADER_STACK_SIZE: usize = 60;
const HEADER_COUNTS: usize = 84;

pub type View = BTreeMap<String, String>;

pub fn section(file: &[u8], name: &str) -> Vec<u8> {
    let file = object::read::elf::ElfFile64::<object::Endianness>::parse(file).unwrap();
    file.section_by_name(name).map_or(Vec::new(), |section| section.data().unwrap().to_vec())
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks_exact(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn register(address: u32, value: u32) -> String {
    match address {
        _ if PGM_RSRC1.contains(&address) => format!("{:#x}", value & !REGISTER_COUNTS),
        _ if TMPRING_SIZE.contains(&address) => (value != 0).to_string(),
        _ if SPILL_COUNTS.contains(&address) => String::new(),
        _ => format!("{value:#x}"),
    }
}

fn flatten(path: String, value: &Value, view: &mut View) {
    let text = match value {
        Value::Array(items) => return items.iter().for_each(|it| flatten(path.clone(), it, view)),
        Value::Map(entries) => {
            for (key, value) in entries {
                match key.as_u64().zip(value.as_u64()) {
                    Some((key, value)) => pair(key as u32, value as u32, view),
                    None => flatten(format!("{path}{}", key.as_str().unwrap()), value, view),
                }
            }
            return;
        }
        _ if path.ends_with("gpr_count") => String::new(),
        _ if path.ends_with(".scratch_memory_size") => (value.as_u64() != Some(0)).to_string(),
        _ => value.to_string(),
    };
    view.insert(path, text);
}

fn pair(key: u32, value: u32, view: &mut View) {
    let text = if key < FIRST_PSEUDO_REGISTER { register(4 * key, value) } else { String::new() };
    view.insert(format!("register {key:#x}"), text);
}

/// With `has_header`, the code starts with a kernel's.
pub fn view(file: &[u8], has_header: bool) -> View {
    let mut view = View::new();
    view.insert("ELF header".into(), format!("{:x?} {:x?}", &file[7..9], &file[48..52]));
    for (index, pair) in words(&section(file, ".AMDGPU.config")).chunks(2).enumerate() {
        view.insert(format!("config {index}: {:#x}", pair[0]), register(pair[0], pair[1]));
    }
    if has_header {
        for (at, word) in (0..).step_by(4).zip(words(&section(file, ".text")[..HEADER_SIZE])) {
            let word = match at {
                HEADER_RSRC1 => word & !REGISTER_COUNTS,
                // llvm-mc sets this reserved bit in llc's header, though llc itself does not.
                HEADER_RSRC2 => word & !(1 << 31),
                HEADER_STACK_SIZE => word.min(1),
                HEADER_COUNTS => 0,
                _ => word,
            };
            view.insert(format!("header byte {at}"), format!("{word:#x}"));
        }
    }
    for note in notes(file) {
        flatten(String::new(), &note, &mut view);
    }
    view
}

/// The metadata notes. One of pairs is a map.
pub fn notes(file: &[u8]) -> Vec<Value> {
    let section = section(file, ".note");
    let (mut rest, mut notes) = (&section[..], Vec::new());
    while let [name_size, size, kind, ..] = words(rest)[..] {
        let start = 12 + name_size.next_multiple_of(4) as usize;
        let mut contents = &rest[start..][..size as usize];
        match &rest[12..][..name_size as usize] {
            b"AMD\0" if kind == PAIRS_NOTE => {
                let words = words(contents);
                let pairs = words.chunks(2).map(|pair| (pair[0].into(), pair[1].into()));
                notes.push(Value::Map(pairs.collect()));
            }
            b"AMDGPU\0" => notes.push(rmpv::decode::read_value(&mut contents).unwrap()),
            _ => {}
        }
        rest = &rest[start + size.next_multiple_of(4) as usize..];
    }
    notes
}
