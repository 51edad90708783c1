//! Assembling and disassembling.

use crate::{Error, Options};
use wavec_target::abi::Abi;

/// How to assemble or disassemble. Start from [`AssemblerOptions::for_processor`], and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AssemblerOptions {
    /// One of [`processors`](crate::processors).
    pub processor: Option<String>,
    /// With `None`, it is `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// Features as llvm-mc's `-mattr` takes them: `+wavefrontsize64,-xnack`.
    pub features: String,
    /// Whether a listing has each instruction's bytes in a comment.
    pub show_encoding: bool,
}

impl AssemblerOptions {
    /// The default options, for this processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }

    fn abi(&self) -> Result<Abi, Error> {
        let Self { processor, triple, features, .. } = self.clone();
        let options = Options { processor, triple, features, ..Options::default() };
        crate::target::choose(&wavec_ir::Module::default(), &options)
    }
}

/// What came of assembling.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Assembled {
    /// The listing of the good lines.
    pub output: Vec<u8>,
    /// One for each bad line.
    pub errors: Vec<Error>,
}

/// Assembles text in LLVM's syntax.
pub fn assemble(source: impl AsRef<[u8]>, options: &AssemblerOptions) -> Assembled {
    let abi = match options.abi() {
        Ok(abi) => abi,
        Err(error) => return Assembled { output: Vec::new(), errors: vec![error] },
    };
    let source = String::from_utf8_lossy(source.as_ref());
    let (text, errors) = wavec_asm::list(&abi.target, &source, options.show_encoding);
    let error = |(line, column, cause)| wavec_ir::Error { line, column, cause }.into();
    Assembled { output: text.into_bytes(), errors: errors.into_iter().map(error).collect() }
}

/// The assembly of bare machine code. Bytes that are no instruction are shown as data.
///
/// # Errors
///
/// If the options name an unknown target.
pub fn disassemble(code: &[u8], options: &AssemblerOptions) -> Result<String, Error> {
    Ok(wavec_asm::disassemble(&options.abi()?.target, code, options.show_encoding))
}
