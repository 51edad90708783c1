//! The settings of a compiler.

use crate::FileType;

/// How to compile. Start from [`Options::for_processor`] or the default, and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// One of [`processors`](crate::processors), or a target id: one with settings such as `:xnack+` after it.
    /// With `None`, the `target-cpu` of the module's functions applies.
    pub processor: Option<String>,
    /// With `None`, the module's triple applies, or else [`Options::fallback_triple`].
    pub triple: Option<String>,
    /// The triple of a module that states none. With `None`, it is `amdgcn-amd-amdhsa`.
    pub fallback_triple: Option<String>,
    /// Features as llc's `-mattr` takes them: `+wavefrontsize64,-xnack`.
    pub features: String,
    /// What to produce. The default is a loadable code object.
    pub file_type: FileType,
    /// The code object version, such as 5, for a module that states none.
    pub code_object_version: Option<u32>,
    /// Whether to run the passes that only make the code better. The default is to.
    pub optimize: bool,
    /// How many threads may compile functions. The default, 1, is the caller's own.
    /// The output does not depend on it.
    pub threads: usize,
    /// Whether to check the compiler's own work after each stage.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            processor: None,
            triple: None,
            fallback_triple: None,
            features: String::new(),
            file_type: FileType::default(),
            code_object_version: None,
            optimize: true,
            threads: 1,
            verify: false,
        }
    }
}

impl Options {
    /// The default options, for this processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }
}
