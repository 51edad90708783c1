//! The list of directives, and those that say something of a symbol.

use wavec_object::{Binding, SectionKind, SymbolKind, Visibility};

use super::Assembler;
use super::data::each;
use super::listing::{Name, Shown};
use super::symbols::{Definition, Entry, Place};
use crate::parse::expression::Expression;
use crate::parse::mnemonic::nearest;
use crate::parse::{Cursor, Result, fault};

/// The alignment of a variable in LDS that states none.
const LDS_ALIGN: u64 = 4;

#[derive(Clone, Copy)]
enum Directive {
    Integers(usize),
    Floats(usize),
    Strings {
        ends_with_zero: bool,
    },
    Leb128 {
        is_signed: bool,
    },
    Space,
    Fill,
    Origin,
    Align {
        is_log2: bool,
        size: usize,
    },
    UsualSection,
    Section {
        pushes: bool,
    },
    PopSection,
    PreviousSection,
    Set {
        may_replace: bool,
    },
    Bind(Binding),
    Show(Visibility),
    Type,
    Size,
    Common {
        is_local: bool,
    },
    Lds,
    Macro,
    ForgetMacro,
    ExitMacro,
    Repeat,
    RepeatForEach {
        by_character: bool,
    },
    Error,
    End,
    Ident,
    Target,
    CodeObjectVersion,
    Descriptor,
    Header,
    HeaderSymbol,
    Metadata,
    PipelineMetadata,
    PipelinePairs,
    /// It only feeds a debugger's tables or a linker's savings.
    Ignored,
    /// The end of a block, where none is open.
    Stray,
    ReadsFile,
}

use Directive::*;

/// Each with its names, which spaces part.
const DIRECTIVES: &[(&str, Directive)] = &[
    (".set .equ", Set { may_replace: true }),
    (".long .int .4byte", Integers(4)),
    (".byte", Integers(1)),
    (".short .hword .value .2byte", Integers(2)),
    (".quad .8byte", Integers(8)),
    (".float .single", Floats(4)),
    (".double", Floats(8)),
    (".ascii", Strings { ends_with_zero: false }),
    (".asciz .string", Strings { ends_with_zero: true }),
    (".uleb128", Leb128 { is_signed: false }),
    (".sleb128", Leb128 { is_signed: true }),
    (".zero .space .skip", Space),
    (".fill", Fill),
    (".org", Origin),
    (".p2align", Align { is_log2: true, size: 1 }),
    (".p2alignw", Align { is_log2: true, size: 2 }),
    (".p2alignl", Align { is_log2: true, size: 4 }),
    (".align .balign", Align { is_log2: false, size: 1 }),
    (".balignw", Align { is_log2: false, size: 2 }),
    (".balignl", Align { is_log2: false, size: 4 }),
    (".text .data .rodata .bss", UsualSection),
    (".section", Section { pushes: false }),
    (".pushsection", Section { pushes: true }),
    (".popsection", PopSection),
    (".previous", PreviousSection),
    (".equiv", Set { may_replace: false }),
    (".globl .global", Bind(Binding::Global)),
    (".weak", Bind(Binding::Weak)),
    (".local", Bind(Binding::Local)),
    (".hidden .internal", Show(Visibility::Hidden)),
    (".protected", Show(Visibility::Protected)),
    (".type", Type),
    (".size", Size),
    (".comm .common", Common { is_local: false }),
    (".lcomm", Common { is_local: true }),
    (".amdgpu_lds", Lds),
    (".macro", Macro),
    (".purgem", ForgetMacro),
    (".exitm", ExitMacro),
    (".rept .rep", Repeat),
    (".irp", RepeatForEach { by_character: false }),
    (".irpc", RepeatForEach { by_character: true }),
    (".error .err .abort", Error),
    (".end", End),
    (".ident", Ident),
    (".amdgcn_target .amd_amdgpu_isa", Target),
    (".amdhsa_code_object_version", CodeObjectVersion),
    (".amdhsa_kernel", Descriptor),
    (".amd_kernel_code_t", Header),
    (".amdgpu_hsa_kernel", HeaderSymbol),
    (".amdgpu_metadata", Metadata),
    (".amdgpu_pal_metadata", PipelineMetadata),
    (".amd_amdgpu_pal_metadata", PipelinePairs),
    (".file .loc .addrsig .addrsig_sym .no_dead_strip .extern .warning .print", Ignored),
    (".endm .endmacro .endr .end_amdhsa_kernel .end_amd_kernel_code_t", Stray),
    (".end_amdgpu_metadata .end_amdgpu_pal_metadata", Stray),
    (".include .incbin", ReadsFile),
];

fn all() -> impl Iterator<Item = (&'static str, Directive)> {
    DIRECTIVES
        .iter()
        .flat_map(|&(names, directive)| names.split(' ').map(move |name| (name, directive)))
}

impl Assembler {
    pub(super) fn directive(&mut self, at: usize, name: &str, cursor: &mut Cursor) -> Result<()> {
        let known = all().find(|it| it.0.eq_ignore_ascii_case(name));
        let Some((name, directive)) =
            known.or(name.starts_with(".cfi_").then_some((name, Ignored)))
        else {
            let hint = nearest(name, all().map(|it| it.0));
            return fault(at, format_args!("unknown directive `{name}`{hint}"));
        };
        let arguments = cursor.rest();
        match directive {
            Integers(size) => self.integers(cursor, size)?,
            Floats(size) => self.floats(cursor, size)?,
            Strings { ends_with_zero } => self.strings(cursor, ends_with_zero)?,
            Leb128 { is_signed } => self.leb128(cursor, is_signed)?,
            Space => self.space(cursor)?,
            Fill => self.fill(cursor)?,
            Origin => self.move_to(cursor)?,
            Align { is_log2, size } => self.align(cursor, is_log2, size)?,
            UsualSection => self.select(at, name, None)?,
            Section { pushes } => self.switch_section(cursor, pushes)?,
            PopSection => self.pop_section(at)?,
            PreviousSection => self.previous_section(),
            Set { may_replace } => {
                let (at, name) = (cursor.at(), self.read(cursor, |parser| parser.symbol_name())?);
                cursor.expect(",")?;
                self.assign(at, &name, cursor, may_replace)?;
            }
            Bind(binding) => {
                self.mark(cursor, |it| (it.binding, it.is_temporary) = (Some(binding), false))?
            }
            Show(visibility) => self.mark(cursor, |it| it.visibility = visibility)?,
            Type => self.symbol_type(cursor)?,
            Size => self.symbol_size(cursor)?,
            Common { is_local } => self.common(cursor, is_local)?,
            Lds => self.lds(cursor)?,
            Macro => self.define_macro(at, cursor),
            ForgetMacro => self.forget_macro(cursor)?,
            ExitMacro => self.exit_macro(at, cursor)?,
            Repeat => self.repeat(at, cursor),
            RepeatForEach { by_character } => self.repeat_for_each(at, cursor, by_character),
            Error => {
                return fault(
                    at,
                    cursor.string().unwrap_or(format!("the file has reached `{name}`")),
                );
            }
            End => cursor.finish().map(|()| self.source.stop())?,
            Ident => self.ident(cursor)?,
            Target => self.check_target(name, cursor)?,
            CodeObjectVersion => self.code_object_version(cursor)?,
            Descriptor => self.descriptor(at, cursor),
            Header => self.header(at, cursor),
            HeaderSymbol => self.header_symbol(at, cursor)?,
            Metadata => self.metadata(at, name, cursor, false),
            PipelineMetadata => self.metadata(at, name, cursor, true),
            PipelinePairs => self.pipeline_pairs(at, cursor)?,
            Ignored => _ = cursor.advance(arguments.len()),
            Stray => return fault(at, format_args!("`{name}` has nothing to end")),
            ReadsFile => {
                return fault(
                    at,
                    format_args!("`{name}` is not supported: the assembler reads one file"),
                );
            }
        }
        // The others list what they have made.
        match directive {
            UsualSection | PopSection | PreviousSection => {
                self.listing.line(format_args!("{name}"))
            }
            Section { .. } | Bind(_) | Show(_) | Type | Ident | Ignored => {
                self.listing.line(format_args!("{}", format!("{name}\t{arguments}").trim_end()));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn assign(
        &mut self,
        at: usize,
        name: &str,
        cursor: &mut Cursor,
        may_replace: bool,
    ) -> Result<()> {
        if name == "." {
            return self.move_to(cursor).and_then(|()| cursor.finish());
        }
        let value = self.expression(cursor)?;
        cursor.finish()?;
        self.symbols.set(name, value.clone(), may_replace).or_else(|cause| fault(at, cause))?;
        self.listing.unindented(format_args!(
            ".set {}, {}",
            Name(name),
            Shown(&self.symbols, &value)
        ));
        Ok(())
    }

    fn mark(&mut self, cursor: &mut Cursor, mark: impl Fn(&mut Entry)) -> Result<()> {
        each(cursor, |cursor| self.symbol(cursor).map(|id| mark(&mut self.symbols[id])))
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.symbol(cursor)?;
        cursor.eat(",");
        let start = *cursor;
        let is_quoted = ["@", "%", "#", "\""].into_iter().find(|it| cursor.eat(it)) == Some("\"");
        self.symbols[id].kind = match cursor.word() {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" => SymbolKind::Variable,
            "notype" | "STT_NOTYPE" => SymbolKind::Untyped,
            _ => return fault(start.at(), "expected `@function`, `@object` or `@notype`"),
        };
        if is_quoted { cursor.expect("\"") } else { Ok(()) }
    }

    fn symbol_size(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.symbol(cursor)?;
        cursor.expect(",")?;
        let (position, size) = (self.source.position(cursor.at()), self.expression(cursor)?);
        self.listing.line(format_args!(
            ".size\t{}, {}",
            Name(&self.symbols[id].name),
            Shown(&self.symbols, &size)
        ));
        self.symbols[id].size = Some((size, position));
        Ok(())
    }

    fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Result<()> {
        let (at, id) = (cursor.at(), self.symbol(cursor)?);
        cursor.expect(",")?;
        let size = self.size(cursor)?;
        let align = if cursor.eat(",") { self.alignment(cursor, true)? } else { 1 };
        let definition = match is_local || self.symbols[id].binding == Some(Binding::Local) {
            true => Definition::Label(self.reserve_zeros(size, align)),
            false => Definition::Reserved { kind: SymbolKind::Common, size, align },
        };
        self.symbols.define(id, definition).or_else(|cause| fault(at, cause))?;
        let entry = &mut self.symbols[id];
        entry.kind = SymbolKind::Variable;
        entry.size = Some((Expression::Number(size as i64), entry.position));
        let directive = if is_local { ".lcomm" } else { ".comm" };
        self.listing.line(format_args!(
            "{directive}\t{},{size},{}",
            Name(&entry.name),
            align.ilog2()
        ));
        Ok(())
    }

    pub(super) fn reserve_zeros(&mut self, size: u64, align: u64) -> Place {
        let section = self.usual_section(SectionKind::Zero);
        Place { section, offset: self.sections[section].append(&[], size, align) }
    }

    fn lds(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, id) = (cursor.at(), self.symbol(cursor)?);
        cursor.expect(",")?;
        let most = self.abi.target.limits().lds_bytes.into();
        let size = self.number_in(cursor, 0..=most, "the size of a variable in LDS")? as u64;
        let align = if cursor.eat(",") { self.alignment(cursor, false)? } else { LDS_ALIGN };
        let definition = Definition::Reserved { kind: SymbolKind::Lds, size, align };
        self.symbols.define(id, definition).or_else(|cause| fault(at, cause))?;
        self.listing
            .line(format_args!(".amdgpu_lds {}, {size}, {align}", Name(&self.symbols[id].name)));
        Ok(())
    }
}
