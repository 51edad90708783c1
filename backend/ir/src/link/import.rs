//! Moves symbols from one module into another, which numbers its types, symbols and lines otherwise.

use super::{Linker, is_intrinsic};
use crate::{
    Aggregate, AggregateId, Body, Error, Function, Global, IdMap, Initializer, Module, Op,
};
use crate::{Param, Signature, Symbol, SymbolId, TargetOp, Type, Types};
use rustc_hash::FxHashMap;

/// What the ids of one source are in the linked module.
#[derive(Default)]
pub(super) struct Import {
    /// The source's index among the places.
    pub input: usize,
    pub symbols: FxHashMap<SymbolId, SymbolId>,
    base: u32,
    types: IdMap<AggregateId, Type>,
    attributes: FxHashMap<u32, u32>,
}

/// A function or a variable that is in no module, but has the linked one's ids.
#[expect(clippy::large_enum_variant, reason = "one is only passed along, never stored")]
pub(super) enum Item {
    Function(Function),
    Global(Global),
}

impl Item {
    pub fn symbol(&mut self) -> &mut Symbol {
        match self {
            Item::Function(function) => &mut function.symbol,
            Item::Global(global) => &mut global.symbol,
        }
    }

    pub fn add_to(self, module: &mut Module) -> SymbolId {
        match self {
            Item::Function(function) => SymbolId::Function(module.functions.add(function)),
            Item::Global(global) => SymbolId::Global(module.globals.add(global)),
        }
    }

    /// Takes the place of a symbol that it [agrees](Linker::check_agreement) with.
    pub fn replace(self, module: &mut Module, id: SymbolId) {
        match (self, id) {
            (Item::Function(function), SymbolId::Function(id)) => module.functions[id] = function,
            (Item::Global(global), SymbolId::Global(id)) => module.globals[id] = global,
            _ => unreachable!("a function and a variable never agree"),
        }
    }
}

impl Import {
    pub fn new(linker: &Linker, input: usize) -> Self {
        Self { input, base: linker.places.base(input), ..Self::default() }
    }

    /// Learns the types that are new in `from`. Each comes after its members.
    fn add_types(&mut self, from: &Types, to: &mut Types) {
        for id in from.ids().skip(self.types.len()) {
            let aggregate = match from.get(id) {
                &Aggregate::Array { element, len } => {
                    Aggregate::Array { element: self.ty(element), len }
                }
                Aggregate::Struct { fields, packed } => Aggregate::Struct {
                    fields: fields.iter().map(|&field| self.ty(field)).collect(),
                    packed: *packed,
                },
            };
            self.types.push(to.intern(aggregate).expect("a type's size is that of its shape"));
        }
    }

    fn ty(&self, ty: Type) -> Type {
        ty.aggregate().map_or(ty, |id| self.types[id])
    }

    fn line(&self, line: u32) -> u32 {
        if line == 0 { 0 } else { self.base + line }
    }

    fn signature(&self, signature: &mut Signature) {
        for param in signature.params.iter_mut().chain([&mut signature.result]) {
            let Param { ty, byval, byref, sret, .. } = param;
            for ty in
                [Some(ty), byval.as_mut(), byref.as_mut(), sret.as_mut()].into_iter().flatten()
            {
                *ty = self.ty(*ty);
            }
        }
    }

    /// A symbol of `from`, without its body or initializer.
    pub fn header(&mut self, from: &Module, id: SymbolId, to: &mut Module) -> Item {
        self.add_types(&from.types, &mut to.types);
        let symbol = from.symbol(id);
        let symbol = Symbol { line: self.line(symbol.line), ..symbol.clone() };
        match id {
            SymbolId::Function(id) => {
                let function = &from.functions[id];
                let mut signature = function.signature.clone();
                self.signature(&mut signature);
                let attributes = *self.attributes.entry(function.attributes).or_insert_with(|| {
                    to.attributes.push(from.attributes_of(id).clone());
                    to.attributes.len() as u32 - 1
                });
                let (align_log2, kernel) = (function.align_log2, function.kernel.clone());
                let body = None;
                Item::Function(Function { symbol, signature, attributes, align_log2, kernel, body })
            }
            SymbolId::Global(id) => {
                let global = &from.globals[id];
                let (ty, section) = (self.ty(global.ty), global.section.clone());
                Item::Global(Global {
                    symbol,
                    ty,
                    section,
                    initializer: Initializer::External,
                    ..*global
                })
            }
        }
    }

    /// Takes a definition out of `from`. Every symbol that it [mentions] must be in `symbols`.
    pub fn definition(&mut self, from: &mut Module, id: SymbolId, to: &mut Module) -> Item {
        let mut item = self.header(from, id, to);
        match (&mut item, id) {
            (Item::Function(function), SymbolId::Function(id)) => {
                function.body = from.functions[id].body.take();
                if let Some(body) = &mut function.body {
                    self.body(body, from, to);
                }
            }
            (Item::Global(global), SymbolId::Global(id)) => {
                std::mem::swap(&mut global.initializer, &mut from.globals[id].initializer);
                if let Initializer::Bytes { addresses, .. } = &mut global.initializer {
                    addresses.iter_mut().for_each(|it| it.target = self.symbols[&it.target]);
                }
            }
            _ => unreachable!("a header is of its symbol's kind"),
        }
        item
    }

    fn body(&self, body: &mut Body, from: &Module, to: &mut Module) {
        body.signatures.iter_mut().for_each(|signature| self.signature(signature));
        body.retype(|ty| self.ty(ty));
        for inst in body.values.iter_mut() {
            inst.line = self.line(inst.line);
            let symbol = symbol_of(inst.op).map(|id| self.symbols[&id]);
            match (&mut inst.op, symbol) {
                (Op::Call(id) | Op::Function(id), Some(SymbolId::Function(new))) => *id = new,
                (Op::Global(id), Some(SymbolId::Global(new))) => *id = new,
                (Op::Alloca { ty, .. }, _) => *ty = self.ty(*ty),
                (Op::Target(TargetOp::Assembly(index)), _) => {
                    let mut assembly = from.assemblies[*index as usize].clone();
                    self.signature(&mut assembly.signature);
                    *index = to.assemblies.len() as u32;
                    to.assemblies.push(assembly);
                }
                _ => {}
            }
        }
    }
}

/// The symbol that an operation calls, or whose address it is.
pub(super) fn symbol_of(op: Op) -> Option<SymbolId> {
    match op {
        Op::Call(id) | Op::Function(id) => Some(SymbolId::Function(id)),
        Op::Global(id) => Some(SymbolId::Global(id)),
        _ => None,
    }
}

/// The symbols in a definition, with repeats.
pub(super) fn mentions(module: &Module, id: SymbolId) -> Vec<SymbolId> {
    match id {
        SymbolId::Function(id) => {
            let values = module.functions[id].body.iter().flat_map(|body| body.values.iter());
            values.filter_map(|inst| symbol_of(inst.op)).collect()
        }
        SymbolId::Global(id) => match &module.globals[id].initializer {
            Initializer::Bytes { addresses, .. } => addresses.iter().map(|it| it.target).collect(),
            _ => Vec::new(),
        },
    }
}

impl Linker {
    /// The symbol that this one is another mention of, if there is one.
    pub(super) fn join(&self, item: &mut Item) -> Result<Option<SymbolId>, Error> {
        let symbol = item.symbol();
        let known = self.names.get(&symbol.name).filter(|_| !symbol.linkage.is_local());
        let Some(&id) = known else { return Ok(None) };
        match self.check_agreement(id, item) {
            // Versions of LLVM disagree on the types of some intrinsics, and each call is right.
            Err(_) if is_intrinsic(&self.module, id) => Ok(None),
            checked => checked.map(|()| Some(id)),
        }
    }

    /// Adds a symbol that joins no other.
    pub(super) fn declare(&mut self, item: Item) -> SymbolId {
        let id = item.add_to(&mut self.module);
        let symbol = self.module.symbol(id);
        if !symbol.linkage.is_local() {
            self.names.entry(symbol.name.clone()).or_insert(id);
        }
        id
    }

    /// Whether code that was written for one of the two works with the other. An error is at `id`.
    pub(super) fn check_agreement(&self, id: SymbolId, item: &mut Item) -> Result<(), Error> {
        let module = &self.module;
        let (here, there) = match (id, &*item) {
            (SymbolId::Function(id), Item::Function(other)) => {
                let (here, there) = (&module.functions[id].signature, &other.signature);
                let passed = |param: &Param| (param.ty, param.byval);
                if (here.result.ty, here.variadic) == (there.result.ty, there.variadic)
                    && here.params.iter().map(passed).eq(there.params.iter().map(passed))
                {
                    return Ok(());
                }
                [here, there].map(|it| format!("`{}`", it.type_name(&module.types))).into()
            }
            (SymbolId::Global(id), Item::Global(other)) => {
                match [module.globals[id].space, other.space] {
                    [here, there] if here == there => return Ok(()),
                    spaces => spaces.map(|it| format!("in address space {}", it.0)).into(),
                }
            }
            (SymbolId::Function(_), _) => ("a function".into(), "a variable".into()),
            (SymbolId::Global(_), _) => ("a variable".into(), "a function".into()),
        };
        let (symbol, other) = (module.symbol(id), self.places.describe(item.symbol().line));
        let cause = format!("`@{}` is {here} here, but {there} in {other}", symbol.name);
        Err(Error::at(symbol.line, cause))
    }
}
