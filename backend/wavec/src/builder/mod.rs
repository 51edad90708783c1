//! Makes a module with no text.
//!
//! ```
//! use wavec::builder::{Axis, Module, Space, Type};
//! use wavec::{Argument, Compiler, Launch};
//!
//! let mut module = Module::new();
//! let kernel = module.kernel("squares", &[Type::pointer(Space::Global)]);
//! module.define(kernel, |b| {
//!     let (out, id) = (b.parameter(0), b.workitem_id(Axis::X));
//!     let square = b.mul(id, id);
//!     let byte = b.trunc(square, Type::I8);
//!     let place = b.element(Type::I8, out, id);
//!     b.store(place, byte);
//!     b.ret(None);
//! });
//! let code = Compiler::for_processor("gfx1100")?.compile(module)?.bytes;
//!
//! let mut out = [0; 4];
//! Launch::new([4, 1, 1], [4, 1, 1]).run(&code, &mut [Argument::Buffer(&mut out)])?;
//! assert_eq!(out, [0, 1, 4, 9]);
//! # Ok::<(), wavec::Error>(())
//! ```
//!
//! Each operation means what LLVM's of the same name does. No call fails by itself: the module
//! remembers the first mistake, such as operands of different types, and compiling gives it as an
//! [`Error`] with the file and line of the Rust call. Later faults name that place too.

mod arithmetic;
mod body;
mod calls;
mod kinds;
mod memory;

pub use body::{Block, Builder, Value};
pub use kinds::{
    AtomicOperation, Axis, FloatCompare, FloatRules, IntCompare, Ordering, Scope, Space, Type,
};

use crate::Error;
use std::collections::HashMap;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wavec_ir::lower::{Lower, symbols};
use wavec_ir::{self as ir, Aggregate, Initializer, Linkage, Linker, Param, SymbolId};

type Result<T> = std::result::Result<T, Box<ir::Error>>;

fn fault(cause: impl Into<String>) -> Box<ir::Error> {
    Box::new(ir::Error::at(0, cause))
}

/// Tells modules and bodies apart, so that a handle from another one is a mistake that is noticed.
fn new_serial() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

/// Functions and variables, which a [`Compiler`](crate::Compiler) takes by value or by reference.
pub struct Module {
    lower: Lower,
    serial: u64,
    names: HashMap<String, SymbolId>,
    /// The Rust files that have made calls. Each has [`Linker::FILE_LINES`] of the module's lines.
    files: Vec<&'static str>,
    mistake: Option<Error>,
}

/// A kernel or a function of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    module: u64,
    id: ir::FunctionId,
}

/// A variable of a [`Module`], whose address [`Builder::address`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    module: u64,
    id: ir::GlobalId,
}

/// What the compiler takes of a module.
#[derive(Clone, Debug)]
pub(crate) struct Built {
    pub module: ir::Module,
    pub files: Vec<&'static str>,
    pub mistake: Option<Error>,
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module").field("mistake", &self.mistake).finish_non_exhaustive()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let (lower, serial) = (Lower::new(), new_serial());
        Self { lower, serial, names: HashMap::new(), files: Vec::new(), mistake: None }
    }

    /// Declares a kernel.
    #[track_caller]
    pub fn kernel(&mut self, name: &str, parameters: &[Type]) -> Function {
        self.declare("amdgpu_kernel", name, parameters, None)
    }

    /// Declares a function. If it is never defined, another input or a library must define it.
    #[track_caller]
    pub fn function(&mut self, name: &str, parameters: &[Type], result: Option<Type>) -> Function {
        self.declare("ccc", name, parameters, result)
    }

    /// Gives a kernel or function the body that `build` makes, starting in its entry block.
    #[track_caller]
    pub fn define(&mut self, function: Function, build: impl FnOnce(&mut Builder)) {
        let id = self.attempt(|module| match module.function_mut(function)? {
            ir::Function { body: None, .. } => Ok(function.id),
            ir::Function { symbol, .. } => {
                Err(fault(format!("`@{}` is already defined", symbol.name)))
            }
        });
        if let Some(id) = id {
            Builder::make_body(self, id, build);
        }
    }

    /// Hides a function from other modules, so that it leaves no code once it is inlined.
    #[track_caller]
    pub fn set_internal(&mut self, function: Function) {
        self.attempt(|module| {
            module.function_mut(function).map(|it| it.symbol.linkage = Linkage::Internal)
        });
    }

    /// Promises that no other parameter leads to the memory that the one of this index does.
    #[track_caller]
    pub fn set_noalias(&mut self, function: Function, parameter: usize) {
        self.attempt(|module| {
            let found = module.function_mut(function)?.signature.params.get_mut(parameter);
            let found = found.filter(|it| it.ty.space().is_some());
            found.ok_or_else(|| fault(format!("parameter {parameter} is no pointer")))?.noalias =
                true;
            Ok(())
        });
    }

    /// Promises that every launch of a kernel has work-groups of this shape.
    #[track_caller]
    pub fn set_workgroup_size(&mut self, kernel: Function, size: [u32; 3]) {
        self.attempt(|module| {
            module.function_mut(kernel).map(|it| it.kernel.required_size = Some(size))
        });
    }

    /// Sets one of LLVM's function attributes, such as `amdgpu-waves-per-eu`. One like `noinline`
    /// has an empty value.
    #[track_caller]
    pub fn set_attribute(&mut self, function: Function, key: &str, value: &str) {
        self.attempt(|module| {
            let index = module.function_mut(function)?.attributes as usize;
            module.lower.module.attributes[index].set(key, value);
            Ok(())
        });
    }

    /// An array in LDS, which the work-items of a work-group share. It starts undefined.
    #[track_caller]
    pub fn lds(&mut self, name: &str, element: Type, count: u32) -> Variable {
        self.array(name, element, count.into(), |it| {
            (it.space, it.symbol.linkage) = (ir::Space::LOCAL, Linkage::Internal);
            it.initializer = Initializer::Undef;
        })
    }

    /// The array in LDS whose size the launch gives.
    #[track_caller]
    pub fn dynamic_lds(&mut self, name: &str, element: Type) -> Variable {
        self.array(name, element, 0, |it| it.space = ir::Space::LOCAL)
    }

    /// An array in global memory that the host can find by its name. It starts as zeros.
    #[track_caller]
    pub fn global(&mut self, name: &str, element: Type, count: u32) -> Variable {
        self.array(name, element, count.into(), |it| {
            (it.initializer, it.externally_initialized) = (Initializer::Zero, true);
            it.symbol.visibility = ir::Visibility::Protected;
        })
    }

    /// An array in constant memory. `bytes` are its elements, little-endian.
    #[track_caller]
    pub fn table(&mut self, name: &str, element: Type, bytes: &[u8]) -> Variable {
        let count = self.attempt(|module| {
            let (size, given) = (module.lower.module.types.size(element.lower()?), bytes.len());
            let count = (given as u64).is_multiple_of(size).then_some(given as u64 / size);
            count.ok_or_else(|| fault(format!("{given} bytes are not whole elements of {size}")))
        });
        self.array(name, element, count.unwrap_or(0), |it| {
            (it.space, it.symbol.linkage) = (ir::Space::CONSTANT, Linkage::Internal);
            it.constant = true;
            it.initializer = Initializer::Bytes { bytes: bytes.into(), addresses: Vec::new() };
        })
    }

    #[track_caller]
    fn array(
        &mut self,
        name: &str,
        element: Type,
        len: u64,
        adjust: impl FnOnce(&mut ir::Global),
    ) -> Variable {
        let id = self.attempt(|module| {
            let ty = module.lower.intern(Aggregate::Array { element: element.lower()?, len })?;
            let id = ir::GlobalId::from(module.lower.module.globals.len());
            let mut global = ir::Global {
                symbol: module.new_symbol(name, SymbolId::Global(id))?,
                ty,
                space: ir::Space::GLOBAL,
                align: module.lower.module.types.align(ty),
                constant: false,
                externally_initialized: false,
                section: None,
                initializer: Initializer::External,
            };
            adjust(&mut global);
            Ok(module.lower.module.globals.add(global))
        });
        Variable { module: self.serial, id: id.unwrap_or(ir::GlobalId::NONE) }
    }

    #[track_caller]
    fn declare(
        &mut self,
        convention: &'static str,
        name: &str,
        parameters: &[Type],
        result: Option<Type>,
    ) -> Function {
        let id = self.attempt(|module| {
            if name.starts_with("llvm.") {
                return Err(fault("an intrinsic needs no declaration: use `Builder::intrinsic`"));
            }
            let params = parameters.iter().map(|ty| ty.lower().map(Param::new));
            let signature = ir::Signature {
                convention: convention.into(),
                params: params.collect::<Result<_>>()?,
                result: Param::new(Type::lower_result(result)?),
                variadic: false,
            };
            module.add_function(name, signature)
        });
        Function { module: self.serial, id: id.unwrap_or(ir::FunctionId::NONE) }
    }

    fn add_function(&mut self, name: &str, signature: ir::Signature) -> Result<ir::FunctionId> {
        let id = ir::FunctionId::from(self.lower.module.functions.len());
        let symbol = self.new_symbol(name, SymbolId::Function(id))?;
        let module = &mut self.lower.module;
        let (attributes, kernel) = (module.attributes.len() as u32, Default::default());
        module.attributes.push(Default::default());
        let function =
            ir::Function { symbol, signature, attributes, align_log2: 0, kernel, body: None };
        Ok(module.functions.add(function))
    }

    fn new_symbol(&mut self, name: &str, id: SymbolId) -> Result<ir::Symbol> {
        let name = symbols::linker_name(name.as_bytes())?;
        match self.names.insert(name.clone(), id) {
            Some(_) => Err(fault(format!("`@{name}` is already declared"))),
            None => Ok(ir::Symbol { name, line: self.lower.line, ..Default::default() }),
        }
    }

    fn function_mut(&mut self, function: Function) -> Result<&mut ir::Function> {
        match function.module == self.serial {
            true => Ok(&mut self.lower.module.functions[function.id]),
            false => Err(fault("this function belongs to another module")),
        }
    }

    /// Does `work` on the caller's line, unless there has been a mistake, and remembers its own.
    #[track_caller]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.mistake.is_some() {
            return None;
        }
        let (file, line) = (Location::caller().file(), Location::caller().line());
        let index = self.files.iter().position(|&known| known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        self.lower.line = (index as u32).saturating_mul(Linker::FILE_LINES).saturating_add(line);
        let placed = |fault: Box<ir::Error>| Error::in_input(file, ir::Error { line, ..*fault });
        work(self).map_err(|fault| self.mistake = Some(placed(fault))).ok()
    }
}

impl From<Module> for Built {
    fn from(Module { lower, files, mistake, .. }: Module) -> Self {
        Self { module: lower.module, files, mistake }
    }
}

impl From<&Module> for Built {
    fn from(Module { lower, files, mistake, .. }: &Module) -> Self {
        Self { module: lower.module.clone(), files: files.clone(), mistake: mistake.clone() }
    }
}
