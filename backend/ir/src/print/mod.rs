//! The printer: text that LLVM 22 accepts, and that [`read`](crate::read) turns back into the same
//! module.
//!
//! Intrinsics that are operations are left undeclared, as LLVM 22 allows. A target operation has no
//! meaning in LLVM and prints in a notation that is only for people.

/// Appends formatted text to a printer's output.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.out.push_str(&text)
    }};
}

mod body;
mod constant;

use crate::{Aggregate, AggregateId, Body, Extension, FunctionId, Global, Initializer, Linkage};
use crate::{Module, Param, Signature, Symbol, Type, Visibility, spelling};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A whole module.
pub fn print(module: &Module) -> String {
    let mut printer = Printer::new(module);
    module.globals.iter().for_each(|global| printer.global(global));
    for id in module.functions.ids() {
        printer.out.push('\n');
        printer.function(id, module.functions[id].body.as_ref(), body::Naming::InOrder);
    }
    if let Some(version) = module.code_object_version {
        put!(printer, "\n!llvm.module.flags = !{{!0}}\n");
        put!(printer, "!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}\n");
    }
    if let Some((major, minor)) = module.opencl_version {
        put!(printer, "\n!opencl.ocl.version = !{{!1}}\n!1 = !{{i32 {major}, i32 {minor}}}\n");
    }
    let triple = module.triple.iter().map(|triple| format!("target triple = {}\n", quoted(triple)));
    triple.collect::<String>() + &printer.finish()
}

/// `body` as that of `function`, at any stage, with values and blocks named by their ids.
pub fn print_body(module: &Module, function: FunctionId, body: &Body) -> String {
    let mut printer = Printer::new(module);
    printer.function(function, Some(body), body::Naming::ById);
    printer.finish()
}

struct Printer<'a> {
    module: &'a Module,
    out: String,
    /// Structs that hold aggregates get names, or their text could grow exponentially.
    type_names: RefCell<FxHashMap<AggregateId, usize>>,
    type_definitions: RefCell<String>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let (type_names, type_definitions) = Default::default();
        Self { module, out: String::new(), type_names, type_definitions }
    }

    fn finish(self) -> String {
        self.type_definitions.into_inner() + &self.out
    }

    fn ty(&self, ty: Type) -> String {
        let Some(id) = ty.aggregate() else { return self.module.types.name(ty) };
        if let Some(number) = self.type_names.borrow().get(&id) {
            return format!("%t{number}");
        }
        let (fields, packed) = match self.module.types.get(id) {
            Aggregate::Array { element, len } => return format!("[{len} x {}]", self.ty(*element)),
            Aggregate::Struct { fields, packed } => (fields, *packed),
        };
        let list = join(fields.iter().map(|&field| self.ty(field)));
        let text = if packed { format!("<{{ {list} }}>") } else { format!("{{ {list} }}") };
        if fields.iter().all(|field| field.aggregate().is_none()) {
            return text;
        }
        let number = self.type_names.borrow().len();
        self.type_names.borrow_mut().insert(id, number);
        self.type_definitions.borrow_mut().push_str(&format!("%t{number} = type {text}\n"));
        format!("%t{number}")
    }

    fn symbol_properties(&mut self, symbol: &Symbol, is_defined: bool) {
        let linkage = match symbol.linkage {
            Linkage::External => None,
            linkage if is_defined != (linkage == Linkage::ExternWeak) => Some(linkage),
            _ => None,
        };
        if let Some(word) = linkage.and_then(spelling::linkage::spell) {
            put!(self, "{word} ");
        }
        self.out += if symbol.dso_local { "dso_local " } else { "" };
        self.out += match symbol.visibility {
            Visibility::Default => "",
            Visibility::Hidden => "hidden ",
            Visibility::Protected => "protected ",
        };
    }

    fn global(&mut self, global: &Global) {
        put!(self, "@{} = ", name(&global.symbol.name));
        let is_defined = global.initializer != Initializer::External;
        if !is_defined && global.symbol.linkage != Linkage::ExternWeak {
            self.out += "external ";
        }
        self.symbol_properties(&global.symbol, is_defined);
        put!(self, "addrspace({}) ", global.space.0);
        self.out += if global.externally_initialized { "externally_initialized " } else { "" };
        self.out += if global.constant { "constant " } else { "global " };
        put!(self, "{}", self.ty(global.ty));
        match &global.initializer {
            Initializer::External => {}
            Initializer::Undef => self.out += " undef",
            Initializer::Zero => self.out += " zeroinitializer",
            Initializer::Bytes { bytes, addresses } => {
                put!(self, " {}", self.datum(global.ty, 0, bytes, addresses));
            }
        }
        if let Some(section) = &global.section {
            put!(self, ", section {}", quoted(section));
        }
        put!(self, ", align {}\n", global.align);
    }

    /// The attributes of a parameter or result, each followed by a space.
    fn param_attributes(&self, param: &Param) -> String {
        let words = [
            (param.extension == Extension::Zero, "zeroext "),
            (param.extension == Extension::Sign, "signext "),
            (param.inreg, "inreg "),
            (param.is_hidden, "\"amdgpu-hidden-argument\" "),
            (param.noalias, "noalias "),
            (param.readonly, "readonly "),
            (param.writeonly, "writeonly "),
        ];
        let mut text: String = words.iter().filter(|word| word.0).map(|word| word.1).collect();
        for (word, ty) in [("byval", param.byval), ("byref", param.byref), ("sret", param.sret)] {
            text.extend(ty.map(|ty| format!("{word}({}) ", self.ty(ty))));
        }
        text.extend(param.align.map(|align| format!("align {align} ")));
        text
    }

    /// The calling convention and the result.
    fn result(&self, signature: &Signature) -> String {
        let convention = match &*signature.convention {
            "ccc" => String::new(),
            other => format!("{other} "),
        };
        convention + &self.param_attributes(&signature.result) + &self.ty(signature.result.ty)
    }

    fn function(&mut self, id: FunctionId, body: Option<&Body>, naming: body::Naming) {
        let function = &self.module.functions[id];
        let signature = &function.signature;
        let names = body.map(|body| body::Names::new(body, signature, naming));
        self.out += if body.is_some() { "define " } else { "declare " };
        self.symbol_properties(&function.symbol, body.is_some());
        put!(self, "{} @{}(", self.result(signature), name(&function.symbol.name));
        let declared =
            |param: &Param| format!("{} {}", self.ty(param.ty), self.param_attributes(param));
        let mut params: Vec<_> = match &names {
            None => {
                signature.params.iter().map(|param| declared(param).trim_end().into()).collect()
            }
            Some(names) => names.params().map(|(param, name)| declared(&param) + &name).collect(),
        };
        params.extend(signature.variadic.then(|| "...".to_string()));
        put!(self, "{})", params.join(", "));
        for (key, value) in self.module.attributes_of(id).iter() {
            match (spelling::is_function_attribute(key.as_bytes()), value.is_empty()) {
                (true, true) => put!(self, " {key}"),
                (true, false) => put!(self, " {key}({value})"),
                (false, true) => put!(self, " {}", quoted(key)),
                (false, false) => put!(self, " {}={}", quoted(key), quoted(value)),
            }
        }
        if function.align_log2 != 0 {
            put!(self, " align {}", 1u64 << function.align_log2);
        }
        if let Some(names) = names {
            self.kernel_metadata(id);
            self.body(&names);
        }
        self.out.push('\n');
    }

    fn kernel_metadata(&mut self, id: FunctionId) {
        let kernel = &self.module.functions[id].kernel;
        let sizes = [
            ("reqd_work_group_size", kernel.required_size),
            ("work_group_size_hint", kernel.size_hint),
        ];
        for (key, size) in sizes {
            if let Some([x, y, z]) = size {
                put!(self, " !{key} !{{i32 {x}, i32 {y}, i32 {z}}}");
            }
        }
        let lists = [
            ("name", &kernel.arg_names),
            ("type", &kernel.arg_types),
            ("base_type", &kernel.arg_base_types),
            ("access_qual", &kernel.arg_access),
            ("type_qual", &kernel.arg_qualifiers),
        ];
        for (key, list) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            let strings = join(list.iter().map(|text| format!("!{}", quoted(text))));
            put!(self, " !kernel_arg_{key} !{{{strings}}}");
        }
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A name as it follows `@` or `%`.
fn name(text: &str) -> String {
    let is_bare = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte))
        && text.starts_with(|first: char| !first.is_ascii_digit());
    if is_bare { text.into() } else { quoted(text) }
}
