//! A module: its functions, global variables, and what code generation needs of their attributes.

use crate::{Attributes, Body, FunctionId, GlobalId, IdMap, Space, Type, Types};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: Option<String>,
    pub types: Types,
    pub functions: IdMap<FunctionId, Function>,
    pub globals: IdMap<GlobalId, Global>,
    /// The sets of function attributes, which functions share.
    pub attributes: Vec<Attributes>,
    /// What [`crate::TargetOp::Assembly`] indexes.
    pub assemblies: Vec<InlineAssembly>,
    /// The module flag `amdhsa_code_object_version`, such as 500.
    pub code_object_version: Option<u32>,
    /// `!opencl.ocl.version`.
    pub opencl_version: Option<(u32, u32)>,
    pub pal_metadata: Option<PalMetadata>,
    /// `!llvm.printf.fmts`: each call's number, sizes and format.
    pub printf_formats: Vec<String>,
    pub locations: crate::Locations,
}

/// The callee of a `call asm`.
#[derive(Clone, Debug, PartialEq)]
pub struct InlineAssembly {
    /// With `$N` for each operand.
    pub text: String,
    pub constraints: String,
    pub signature: Signature,
}

/// What a front end tells PAL of its pipeline. The compiler adds to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PalMetadata {
    /// `!amdgpu.pal.metadata.msgpack`.
    MessagePack(Vec<u8>),
    /// `!amdgpu.pal.metadata`: keys and their values.
    Pairs(Vec<(u32, u32)>),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    pub signature: Signature,
    /// Indexes [`Module::attributes`].
    pub attributes: u32,
    pub align_log2: u8,
    pub kernel: KernelMetadata,
    /// `None` for a declaration.
    pub body: Option<Body>,
}

/// What a linker sees of a function or variable.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub name: String,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    ExternWeak,
    /// Another module's definition may replace this one: `weak`, `linkonce`, `common`.
    Weak,
    /// As `Weak`, but only by an equivalent one: `weak_odr`.
    WeakOdr,
    /// As `WeakOdr`, and may be dropped when unused.
    LinkOnceOdr,
    AvailableExternally,
    Appending,
    Internal,
    Private,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    /// The calling convention as LLVM spells it: `ccc`, `fastcc`, `amdgpu_kernel`.
    pub convention: std::borrow::Cow<'static, str>,
    pub params: Vec<Param>,
    /// Its type is void when there is no result.
    pub result: Param,
    pub variadic: bool,
}

impl Signature {
    /// The function's type as LLVM writes it, such as `i32 (ptr, ...)`, with any `byval`.
    pub fn type_name(&self, types: &Types) -> String {
        let params = self.params.iter().map(|param| match param.byval {
            Some(ty) => format!("{} byval({})", types.name(param.ty), types.name(ty)),
            None => types.name(param.ty),
        });
        let params: Vec<_> = params.chain(self.variadic.then(|| "...".into())).collect();
        format!("{} ({})", types.name(self.result.ty), params.join(", "))
    }
}

/// A parameter or result, with its attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub ty: Type,
    /// Kept for kernels, whose metadata names their arguments.
    pub name: Option<Box<str>>,
    pub extension: Extension,
    pub inreg: bool,
    /// A kernel's parameter that stands for the next of the arguments that the runtime supplies.
    pub is_hidden: bool,
    pub noalias: bool,
    pub readonly: bool,
    pub writeonly: bool,
    pub align: Option<u32>,
    pub byval: Option<Type>,
    pub byref: Option<Type>,
    pub sret: Option<Type>,
}

impl Param {
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            name: None,
            extension: Extension::None,
            inreg: false,
            is_hidden: false,
            noalias: false,
            readonly: false,
            writeonly: false,
            align: None,
            byval: None,
            byref: None,
            sret: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    None,
    Zero,
    Sign,
}

/// The metadata that OpenCL attaches to a kernel. Each list is empty or has one entry an argument.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelMetadata {
    pub required_size: Option<[u32; 3]>,
    pub size_hint: Option<[u32; 3]>,
    pub arg_names: Vec<String>,
    pub arg_types: Vec<String>,
    pub arg_base_types: Vec<String>,
    pub arg_access: Vec<String>,
    pub arg_qualifiers: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub symbol: Symbol,
    pub ty: Type,
    pub space: Space,
    /// The stated alignment in bytes, or else the type's.
    pub align: u32,
    pub constant: bool,
    pub externally_initialized: bool,
    pub section: Option<String>,
    pub initializer: Initializer,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// Defined in another module.
    External,
    Undef,
    Zero,
    /// The whole variable's bytes, and the addresses to put among them.
    Bytes {
        bytes: Vec<u8>,
        addresses: Vec<AddressInData>,
    },
}

/// The address of `target`, plus `addend`, as a pointer into `space` at `offset` of an initializer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AddressInData {
    pub offset: u64,
    pub target: SymbolId,
    pub addend: i64,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolId {
    Function(FunctionId),
    Global(GlobalId),
}

impl Module {
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        match id {
            SymbolId::Function(function) => &self.functions[function].symbol,
            SymbolId::Global(global) => &self.globals[global].symbol,
        }
    }

    pub fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol {
        match id {
            SymbolId::Function(function) => &mut self.functions[function].symbol,
            SymbolId::Global(global) => &mut self.globals[global].symbol,
        }
    }

    pub fn attributes_of(&self, function: FunctionId) -> &Attributes {
        &self.attributes[self.functions[function].attributes as usize]
    }
}
