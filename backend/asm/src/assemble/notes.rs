//! The directives that speak of the whole object: its target, its version and its metadata.

use wavec_object::{Document, PipelineNote, Section, SectionKind};
use wavec_target::abi::{Abi, Os, TARGET_NOTE};

use super::Assembler;
use super::data::each;
use super::source::Position;
use crate::parse::{Cursor, Result, fault};
use crate::text::text_of;

const TARGET: &str = ".amdgcn_target";
/// Architecture, vendor, OS and environment.
const TRIPLE_PARTS: usize = 4;

#[derive(Default)]
pub(super) struct Notes {
    /// As the file spells it.
    target: Option<String>,
    pub metadata: Option<Vec<u8>>,
    pub pipeline: Option<Section>,
}

/// A target id's triple, and its processor with any settings.
fn split_id(id: &str) -> Option<(&str, &str)> {
    let at = id.match_indices('-').nth(TRIPLE_PARTS - 1)?.0;
    Some((id[..at].trim_end_matches('-'), &id[at + 1..]))
}

/// The line of the first directive that names a target, with its triple and its processor and settings.
pub fn stated_target(source: &[u8]) -> Option<(u32, String, String)> {
    text_of(source).lines().zip(1..).find_map(|(line, number)| {
        let mut cursor = Cursor::new(line);
        let id = (cursor.eat_word(TARGET) || cursor.eat_word(".amd_amdgpu_isa"))
            .then(|| cursor.string())?
            .ok()?;
        split_id(&id).map(|(triple, processor)| (number, triple.into(), processor.into()))
    })
}

impl Assembler {
    pub(super) fn check_target(&mut self, directive: &str, cursor: &mut Cursor) -> Result<()> {
        let (at, stated, own) = (cursor.at(), cursor.string()?, self.abi.target_id());
        let meaning = |id| {
            split_id(id).map(|(triple, rest)| (Os::of_triple(triple).map(|os| os.triple), rest))
        };
        if meaning(&stated) != meaning(&own) {
            return fault(
                at,
                format_args!(
                    "the file is for `{}`, but the target is `{own}`",
                    stated.escape_debug()
                ),
            );
        }
        match directive {
            TARGET => self.notes.target = Some(stated),
            _ if self.abi.os.loads_shared_objects => return self.not_here(at, directive),
            _ => {
                self.add_note(&Section::note(TARGET_NOTE, stated.as_bytes()));
                self.listing.line(format_args!("{directive} {stated:?}"));
            }
        }
        Ok(())
    }

    pub(super) fn add_note(&mut self, note: &Section) {
        let index = self.usual_section(SectionKind::Note);
        self.sections[index].append(&note.bytes, note.size, note.align);
    }

    /// The first line of a listing.
    pub(super) fn target_line(&self) -> String {
        let own = || self.abi.os.descriptor.exists().then(|| self.abi.target_id());
        self.notes
            .target
            .clone()
            .or_else(own)
            .map(|id| format!("\t{TARGET} {id:?}\n"))
            .unwrap_or_default()
    }

    pub(super) fn code_object_version(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, version) = (cursor.at(), self.number(cursor)?);
        let abi = u32::try_from(version)
            .ok()
            .and_then(|it| Abi::new(self.abi.target, self.abi.os, Some(it)));
        let Some(abi) = abi else {
            let known: Vec<_> =
                self.abi.os.code_objects.iter().map(|it| it.version.to_string()).collect();
            let known = known.join(", ");
            return fault(
                at,
                format_args!("code object version {version} is not supported; choose from {known}"),
            );
        };
        if abi.target.generic_version().is_some()
            && !abi.code_object.has_generic_version
            && let Some(least) = abi.os.code_objects.iter().find(|it| it.has_generic_version)
        {
            let (name, least) = (abi.target.name(), least.version);
            return fault(at, format_args!("{name} needs code object version {least} or later"));
        } else if !self.blocks.is_empty() && abi.code_object.version != self.abi.code_object.version
        {
            return fault(at, "the code object version must be stated before the first kernel");
        }
        self.abi.code_object = abi.code_object;
        self.listing.line(format_args!(".amdhsa_code_object_version {version}"));
        Ok(())
    }

    pub(super) fn ident(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (text, index) = (cursor.quoted(b'"')?, self.usual_section(SectionKind::Unloaded));
        let section = &mut self.sections[index];
        section.append(&[], (section.size == 0).into(), 1);
        section.append(&text, text.len() as u64 + 1, 1);
        Ok(())
    }

    fn check_note(&self, at: usize, directive: &str, is_pipeline: bool) -> Result<()> {
        let os = self.abi.os;
        if self.is_fragment
            || !(if is_pipeline { os.pipeline.is_some() } else { os.descriptor.exists() })
        {
            self.not_here(at, directive)
        } else if self.notes.metadata.is_some() || self.notes.pipeline.is_some() {
            fault(at, "the file already has metadata")
        } else {
            Ok(())
        }
    }

    pub(super) fn metadata(
        &mut self,
        at: usize,
        directive: &str,
        cursor: &mut Cursor,
        is_pipeline: bool,
    ) {
        let (start, end) = (self.source.position(at), format!(".end_{}", &directive[1..]));
        let heading = self.check_note(at, directive, is_pipeline).and_then(|()| cursor.finish());
        cursor.advance(cursor.rest().len());
        let is_wanted = heading.is_ok();
        self.report(heading);
        let Some(body) = self.source.take_foreign(&end) else {
            return self.error(start, format!("the block has no `{end}`"));
        };
        let document = match Document::from_yaml(&body.text) {
            _ if !is_wanted => return,
            Ok(document) => document,
            Err(bad) => {
                return self.error(
                    Position { line: body.first_line + bad.line, column: bad.column, ..start },
                    bad.cause,
                );
            }
        };
        let made = match is_pipeline {
            true => {
                document.to_pipeline_note(&self.abi).map(|note| self.notes.pipeline = Some(note))
            }
            false => document.to_kernel_metadata().map(|bytes| self.notes.metadata = Some(bytes)),
        };
        match made {
            Ok(()) => self
                .listing
                .line(format_args!("{directive}\n{}\n\t{end}", document.to_yaml(is_pipeline))),
            Err(error) => self.error(start, error.0),
        }
    }

    /// The oldest form of a pipeline's metadata.
    pub(super) fn pipeline_pairs(&mut self, at: usize, cursor: &mut Cursor) -> Result<()> {
        const DIRECTIVE: &str = ".amd_amdgpu_pal_metadata";
        self.check_note(at, DIRECTIVE, true)?;
        let mut words = Vec::new();
        each(cursor, |cursor| {
            self.number_in(cursor, i32::MIN.into()..=u32::MAX.into(), "a word")
                .map(|word| words.push(word as u32))
        })?;
        let (pairs, []) = words.as_chunks() else {
            return cursor.expected("a comma and the last key's value");
        };
        let pairs: Vec<_> = pairs.iter().map(|&[key, value]| (key, value)).collect();
        let note =
            self.abi.os.pipeline.map(|format| PipelineNote::of_pairs(self.abi, format, &pairs));
        self.notes.pipeline = note.map(|note| note.to_section());
        let words: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
        self.listing.line(format_args!("{DIRECTIVE} {}", words.join(",")));
        Ok(())
    }
}
