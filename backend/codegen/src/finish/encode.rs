//! Writes the stream as bytes and relocations, and as assembly.

use super::range::Offsets;
use super::stream::{Item, Label, Role, Stream};
use super::{Code, Relocation, RelocationKind};
use std::fmt::Write;
use wavec_asm::Instruction;
use wavec_ir::{FunctionId, Location, Locations, SymbolId};
use wavec_target::{Inst, Opcode, Target};

/// A literal is an instruction's last dword.
const LITERAL_BYTES: u32 = 4;

/// Gives the first instruction that has no encoding, if there is one.
pub fn bytes(
    stream: &Stream,
    offsets: &Offsets,
    target: &Target,
    code: &mut Code,
) -> Result<(), Inst> {
    code.bytes.reserve_exact(offsets.items[stream.items.len()] as usize);
    let mut program_counter = 0;
    for (index, item) in stream.items.iter().enumerate() {
        let (mut inst, end) = (item.inst, offsets.items[index + 1]);
        match item.role {
            Role::Label(_) | Role::Comment(_) | Role::DualSecond => continue,
            Role::Opaque { first, count } => {
                let words = &stream.words[first as usize..][..count as usize];
                code.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
                continue;
            }
            Role::DualFirst => {
                let pair = Instruction::new(inst, Some(stream.items[index + 1].inst));
                pair.encode(target, &mut code.bytes).map_err(|_| inst)?;
                continue;
            }
            Role::Branch(to) | Role::Jump(to) => {
                inst.mods.offset = offsets.displacement(index, to) as i32
            }
            Role::Reference(reference) => {
                let (reference, offset) =
                    (stream.references[reference as usize], end - LITERAL_BYTES);
                let distance =
                    if inst.opcode == Opcode::s_mov_b32 { 0 } else { offset - program_counter };
                let addend = i64::from(reference.offset) + i64::from(distance);
                code.relocations.push(Relocation {
                    offset,
                    symbol: reference.symbol,
                    kind: reference.kind,
                    addend,
                });
            }
            _ if inst.opcode == Opcode::s_getpc_b64 => program_counter = end,
            _ => {}
        }
        target.encode(&inst, &mut code.bytes).map_err(|_| inst)?;
        assert_eq!(code.bytes.len(), end as usize, "an instruction is as long as its size says");
    }
    Ok(())
}

/// An instruction with no location goes with the one before it, or at the start with the one after.
pub fn locations(stream: &Stream, target: &Target, table: &Locations) -> Vec<(u32, Location)> {
    let (mut changes, mut offset): (Vec<(u32, Location)>, _) = (Vec::new(), 0);
    for (index, item) in stream.items.iter().enumerate() {
        let size = item.size(stream.items.get(index + 1), target);
        let is_new =
            |location: &Location| size > 0 && changes.last().is_none_or(|it| it.1 != *location);
        if let Some(location) = table.at(item.line).filter(is_new) {
            changes.push((if changes.is_empty() { 0 } else { offset }, location));
        }
        offset += size;
    }
    changes
}

#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Assembly,
    /// Each instruction's words follow it after a semicolon, which is where Mesa finds its size.
    WithWords,
}

/// `code` is what [`bytes`] made, and `name` appends a symbol's name.
pub fn listing(
    stream: &Stream,
    code: &Code,
    kind: Listing,
    target: &Target,
    function: FunctionId,
    name: impl Fn(SymbolId, &mut String),
) -> String {
    let (mut text, mut symbol) = (String::with_capacity(32 * stream.items.len()), String::new());
    let label =
        |label: Label, text: &mut String| _ = write!(text, ".LBB{}_{}", function.0, label.0);
    let mut locations = code.locations.iter().peekable();
    let (mut relocations, mut words) = (code.relocations.iter(), code.bytes.as_chunks().0.iter());
    for (index, Item { inst, role, .. }) in stream.items.iter().enumerate() {
        symbol.clear();
        let offset = (code.bytes.len() - size_of::<u32>() * words.len()) as u32;
        if let Some((_, it)) = locations.next_if(|it| it.0 == offset && kind == Listing::Assembly) {
            _ = writeln!(text, "\t.loc\t{} {} {}", it.file + 1, it.line, it.column);
        }
        match *role {
            Role::DualSecond => continue,
            Role::Label(place) => {
                label(place, &mut text);
                text.push_str(":\n");
                continue;
            }
            Role::Comment(_) if kind == Listing::WithWords => continue,
            Role::Comment(comment) => {
                _ = writeln!(text, "\t{}", stream.comments[comment as usize]);
                continue;
            }
            Role::Opaque { first, count } => {
                for word in &stream.words[first as usize..][..count as usize] {
                    _ = write!(text, "\t.long\t{word:#010x}");
                    end_line(words.by_ref().take(1), kind, &mut text);
                }
                continue;
            }
            Role::Branch(to) | Role::Jump(to) => label(to, &mut symbol),
            Role::Reference(_) => {
                let relocation = relocations.next().expect("each reference has its relocation");
                name(relocation.symbol, &mut symbol);
                symbol.push_str(specifier(relocation.kind));
                if relocation.addend != 0 {
                    _ = write!(symbol, "{:+}", relocation.addend);
                }
            }
            _ => {}
        }
        text.push('\t');
        if *role == Role::DualFirst {
            Instruction::new(*inst, Some(stream.items[index + 1].inst))
                .print(target, None, &mut text);
        } else if symbol.is_empty() {
            wavec_asm::print(target, inst, &mut text);
        } else {
            wavec_asm::print_with(target, inst, &symbol, &mut text);
        }
        let size = stream.items[index].size(stream.items.get(index + 1), target);
        end_line(words.by_ref().take(size as usize / size_of::<u32>()), kind, &mut text);
    }
    text
}

fn end_line<'a>(words: impl Iterator<Item = &'a [u8; 4]>, kind: Listing, text: &mut String) {
    if kind == Listing::WithWords {
        text.push_str(" ;");
        // `write!` would take a third of the listing's time.
        let digit = |value: u8| char::from(b"0123456789ABCDEF"[usize::from(value)]);
        for word in words {
            text.push(' ');
            word.iter().rev().for_each(|byte| text.extend([digit(byte >> 4), digit(byte & 0xf)]));
        }
    } else {
        words.for_each(drop);
    }
    text.push('\n');
}

fn specifier(kind: RelocationKind) -> &'static str {
    match kind {
        RelocationKind::RelativeLow => "@rel32@lo",
        RelocationKind::RelativeHigh => "@rel32@hi",
        RelocationKind::TableLow => "@gotpcrel32@lo",
        RelocationKind::TableHigh => "@gotpcrel32@hi",
        RelocationKind::AbsoluteLow => "@abs32@lo",
        RelocationKind::AbsoluteHigh => "@abs32@hi",
        RelocationKind::Absolute => "",
    }
}
