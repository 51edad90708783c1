//! Sections: which one statements go to, and how it grows.

use rustc_hash::FxHashMap;
use wavec_object::{Section, SectionKind};

use super::Assembler;
use super::symbols::Place;
use crate::parse::{Cursor, Result, fault};

/// Of all sections together, and of each that takes no room in the file.
pub(super) const MAX_BYTES: u64 = 1 << 30;
/// With their relocations, they stay below the indices that ELF reserves.
const MAX_SECTIONS: usize = 30_000;
pub(super) const WORD_BYTES: u64 = 4;

#[derive(Default)]
pub(super) struct Selection {
    current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
    by_name: FxHashMap<String, usize>,
}

/// What a section is if its directive says nothing.
fn usual_kind(name: &str) -> SectionKind {
    use SectionKind::*;
    let is = |kind: &SectionKind| {
        name.strip_prefix(kind.usual_name())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    [Code, ReadOnly, Relocated, Data, Zero, Note].into_iter().find(is).unwrap_or(Unloaded)
}

/// Reads the flags and the type, if there are any.
fn stated_kind(name: &str, cursor: &mut Cursor) -> Result<Option<SectionKind>> {
    use SectionKind::*;
    if !cursor.eat(",") {
        return Ok(None);
    }
    let (at, mut flags) = (cursor.at(), String::new());
    if cursor.peek() != Some(b'#') {
        flags = cursor.string()?;
        cursor.eat(",");
    }
    while cursor.eat("#") {
        let known = [("alloc", 'a'), ("write", 'w'), ("execinstr", 'x')];
        let Some(flag) = known.iter().find(|it| cursor.eat_word(it.0)) else {
            return cursor.expected("a flag");
        };
        flags.push(flag.1);
        cursor.eat(",");
    }
    if let Some(flag) = flags.chars().find(|&flag| !"awxMSGReo?".contains(flag)) {
        return fault(at, format_args!("a section cannot have the flag `{flag}`"));
    }
    let ty = if cursor.eat("@") || cursor.eat("%") { cursor.word() } else { "" };
    if !ty.is_empty() {
        // The size of an entry, the group and the like only let a linker drop duplicates.
        cursor.advance(cursor.rest().len());
    }
    Ok(Some(match (usual_kind(name), ty) {
        (_, "nobits") | (Zero, "") => Zero,
        (Code, _) => Code,
        _ if flags.contains('x') => Code,
        (usual @ (Relocated | Data), _) => usual,
        _ if flags.contains('w') => Data,
        (ReadOnly, _) => ReadOnly,
        (_, "note") | (Note, "") => Note,
        _ if flags.contains('a') => ReadOnly,
        _ => Unloaded,
    }))
}

fn too_large(at: usize) -> Result<()> {
    fault(at, format_args!("the sections would have over {} GiB", MAX_BYTES >> 30))
}

impl Assembler {
    pub(super) fn start_in_text(&mut self) {
        let text = self.usual_section(SectionKind::Code);
        self.sections[text].align = WORD_BYTES;
    }

    pub(super) fn here(&self) -> Place {
        Place {
            section: self.selection.current,
            offset: self.sections[self.selection.current].size,
        }
    }

    pub(super) fn section(&mut self) -> &mut Section {
        &mut self.sections[self.selection.current]
    }

    fn section_named(&mut self, name: &str, kind: SectionKind) -> usize {
        self.selection.by_name.get(name).copied().unwrap_or_else(|| {
            self.sections.push(Section::new(name, kind));
            self.selection.by_name.insert(name.into(), self.sections.len() - 1);
            self.sections.len() - 1
        })
    }

    pub(super) fn usual_section(&mut self, kind: SectionKind) -> usize {
        self.section_named(kind.usual_name(), kind)
    }

    pub(super) fn select(
        &mut self,
        at: usize,
        name: &str,
        stated: Option<SectionKind>,
    ) -> Result<()> {
        let index = self.section_named(name, stated.unwrap_or(usual_kind(name)));
        if index >= MAX_SECTIONS {
            return fault(at, format_args!("an object has at most {MAX_SECTIONS} sections"));
        } else if stated.is_some_and(|kind| kind != self.sections[index].kind) {
            return fault(at, format_args!("the section `{name}` already has other flags"));
        }
        self.selection.previous = std::mem::replace(&mut self.selection.current, index);
        Ok(())
    }

    /// `.section`, or with `pushes` `.pushsection`.
    pub(super) fn switch_section(&mut self, cursor: &mut Cursor, pushes: bool) -> Result<()> {
        let (at, rest) = (cursor.at(), cursor.rest());
        let name = match cursor.peek() {
            Some(b'"') => cursor.string()?,
            None | Some(b',') => return cursor.expected("a section's name"),
            Some(_) => cursor.advance(rest.find([',', ' ', '\t']).unwrap_or(rest.len())).into(),
        };
        if name.contains('\0') {
            return fault(at, "a name cannot hold a zero byte");
        }
        let (kind, before) =
            (stated_kind(&name, cursor)?, (self.selection.current, self.selection.previous));
        self.select(at, &name, kind)?;
        self.selection.pushed.extend(pushes.then_some(before));
        Ok(())
    }

    pub(super) fn pop_section(&mut self, at: usize) -> Result<()> {
        let Some(before) = self.selection.pushed.pop() else {
            return fault(at, "`.popsection` has no `.pushsection`");
        };
        (self.selection.current, self.selection.previous) = before;
        Ok(())
    }

    pub(super) fn previous_section(&mut self) {
        std::mem::swap(&mut self.selection.current, &mut self.selection.previous);
    }

    pub(super) fn only_zeros(&self, at: usize) -> Result<()> {
        fault(
            at,
            format_args!(
                "the section `{}` can hold only zeros",
                self.sections[self.selection.current].name
            ),
        )
    }

    /// A linked file may have this much padding before the section, so it counts towards the limit.
    pub(super) fn raise_alignment(&mut self, at: usize, align: u64) -> Result<()> {
        let is_stored = self.section().kind != SectionKind::Zero;
        let padding = if is_stored { align.saturating_sub(self.section().align) } else { 0 };
        if self.stored + padding > MAX_BYTES {
            return too_large(at);
        }
        self.stored += padding;
        self.section().align = self.section().align.max(align);
        Ok(())
    }

    pub(super) fn emit(&mut self, at: usize, bytes: &[u8]) -> Result<()> {
        self.emit_repeated(at, bytes, 1)
    }

    pub(super) fn emit_repeated(&mut self, at: usize, pattern: &[u8], times: u64) -> Result<()> {
        let (size, section) = (
            (pattern.len() as u64).saturating_mul(times),
            &mut self.sections[self.selection.current],
        );
        let is_stored = section.kind != SectionKind::Zero;
        if size.saturating_add(if is_stored { self.stored } else { section.size }) > MAX_BYTES {
            return too_large(at);
        } else if !is_stored && size > 0 && pattern.iter().any(|&byte| byte != 0) {
            return self.only_zeros(at);
        } else if self.is_fragment && self.selection.current != 0 {
            return fault(at, "inline assembly cannot add to another section");
        }
        section.size += size;
        if is_stored {
            self.stored += size;
            match times {
                1 => section.bytes.extend_from_slice(pattern),
                _ if size == 0 => {}
                _ => section.bytes.append(&mut pattern.repeat(times as usize)),
            }
        }
        Ok(())
    }
}
