//! Assembling and disassembling.

use crate::error::guard;
use crate::target::choose;
use crate::{Error, FileType, Options};
use wavec_asm::{Diagnostic, Output};
use wavec_ir::Module;
use wavec_target::Target;
use wavec_target::abi::{Abi, Os};

/// How to assemble or disassemble. Start from [`AssemblerOptions::for_processor`] or the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssemblerOptions {
    /// One of [`processors`](crate::processors), or a target id: one with settings such as `:xnack+` after it.
    /// With `None`, the source's `.amdgcn_target` applies.
    pub processor: Option<String>,
    /// With `None`, the source's `.amdgcn_target` applies, or else `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// Features as llvm-mc's `-mattr` takes them: `+wavefrontsize64,-xnack`.
    pub features: String,
    /// What to produce. The default is a loadable code object; [`FileType::Assembly`] is a listing.
    pub file_type: FileType,
    /// The code object version, such as 5, for a source that states none.
    pub code_object_version: Option<u32>,
    /// Symbols that are set before the first line, as by llvm-mc's `-defsym`.
    pub symbols: Vec<(String, i64)>,
    /// Whether a listing has each instruction's bytes in a comment.
    pub show_encoding: bool,
}

impl AssemblerOptions {
    /// The default options, for this processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }

    fn abi(&self, source: &[u8]) -> Result<Abi, Error> {
        let Self { mut processor, mut triple, features, code_object_version, .. } = self.clone();
        let is_open = processor.is_none() || triple.is_none();
        if let Some((line, stated, id)) =
            is_open.then(|| wavec_asm::stated_target(source)).flatten()
        {
            let at_line = |cause| Error::at(wavec_ir::Error { line, column: 1, cause });
            let has_triple = triple.is_some() || Os::of_triple(&stated).is_some();
            let has_processor =
                processor.is_some() || id.split(':').next().and_then(Target::new).is_some();
            if !has_triple || !has_processor {
                let (stated, id) = (stated.escape_debug(), id.escape_debug());
                return Err(at_line(format!("the target `{stated}--{id}` is not supported")));
            }
            triple.get_or_insert(stated);
            if processor.is_none() {
                choose(&Module::default(), &Options::for_processor(&id))
                    .map_err(|error| at_line(error.cause))?;
                processor = Some(id);
            }
        }
        let options =
            Options { processor, triple, features, code_object_version, ..Options::default() };
        choose(&Module::default(), &options).map(|it| it.0).map_err(Error::at)
    }
}

/// What came of [`assemble`] or [`disassemble_text`], which go on past a bad line.
#[derive(Clone, Debug, Default)]
#[must_use = "it may hold errors; see `into_result`"]
#[non_exhaustive]
pub struct Assembled {
    /// The file. After any error an object is empty, and a listing has the good lines.
    pub output: Vec<u8>,
    /// One for each bad line, in their order.
    pub errors: Vec<Error>,
}

impl Assembled {
    fn new(work: impl FnOnce() -> Result<(Vec<u8>, Vec<Diagnostic>), Error>) -> Self {
        let error =
            |Diagnostic { line, column, cause }| Error::at(wavec_ir::Error { line, column, cause });
        match guard(work) {
            Ok((output, errors)) => {
                Self { output, errors: errors.into_iter().map(error).collect() }
            }
            Err(error) => Self { output: Vec::new(), errors: vec![error] },
        }
    }

    /// The file, if nothing was wrong.
    ///
    /// # Errors
    ///
    /// The first of [`Assembled::errors`].
    pub fn into_result(self) -> Result<Vec<u8>, Error> {
        self.errors.into_iter().next().map_or(Ok(self.output), Err)
    }
}

/// Assembles text in LLVM's syntax.
///
/// ```
/// let mut options = wavec::AssemblerOptions::for_processor("gfx1100");
/// options.file_type = wavec::FileType::Object;
/// let object = wavec::assemble("again: s_branch again", &options).into_result()?;
/// assert!(wavec::objdump(&object, &Default::default())?.contains("s_branch L0"));
///
/// let errors = wavec::assemble("s_nop 0\ns_branch nowhere", &options).errors;
/// assert_eq!((errors[0].line(), errors[0].cause()), (Some(2), "`nowhere` is not defined"));
/// # Ok::<(), wavec::Error>(())
/// ```
pub fn assemble(source: impl AsRef<[u8]>, options: &AssemblerOptions) -> Assembled {
    let output = match options.file_type {
        FileType::Assembly => Output::Listing { encodings: options.show_encoding },
        FileType::Object => Output::Relocatable,
        _ => Output::Loadable,
    };
    let source = source.as_ref();
    Assembled::new(|| {
        Ok(wavec_asm::assemble(options.abi(source)?, source, &options.symbols, output))
    })
}

/// The listing of bare machine code. Bytes that are no instruction are shown as data.
///
/// Of the options, it reads the target and [`AssemblerOptions::show_encoding`].
///
/// # Errors
///
/// If the options name no processor, or an unknown target.
pub fn disassemble(code: &[u8], options: &AssemblerOptions) -> Result<String, Error> {
    guard(|| Ok(wavec_asm::disassemble(&options.abi(&[])?.target, code, options.show_encoding)))
}

/// As [`disassemble`], for bytes written as llvm-mc takes them: `0x00 0x00 0x81 0xbf`.
pub fn disassemble_text(source: impl AsRef<[u8]>, options: &AssemblerOptions) -> Assembled {
    Assembled::new(|| {
        let abi = options.abi(&[])?;
        let (text, errors) =
            wavec_asm::disassemble_text(&abi.target, source.as_ref(), options.show_encoding);
        Ok((text.into_bytes(), errors))
    })
}

/// How to show an object, which names its own processor. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ObjdumpOptions {
    /// As in [`AssemblerOptions::features`], for what the object does not say, such as the wave size of a shader.
    pub features: String,
}

/// The text of a code object or a relocatable object: code, symbols, kernel descriptors and metadata.
///
/// The text is for people, and its layout may change.
///
/// # Errors
///
/// If the file is damaged or for an unknown target, or a feature is unknown.
pub fn objdump(file: &[u8], options: &ObjdumpOptions) -> Result<String, Error> {
    guard(|| {
        let contents = wavec_object::Contents::read(file).map_err(|error| Error::new(error.0))?;
        let own = AssemblerOptions::for_processor(contents.abi.target.name());
        let abi = AssemblerOptions { features: options.features.clone(), ..own }.abi(&[])?;
        Ok(wavec_asm::dump(&contents, abi.target))
    })
}
