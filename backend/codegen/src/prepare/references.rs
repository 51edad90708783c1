//! Which symbols each function refers to, and the dropping of definitions that nothing reaches.

use wavec_ir::{
    Body, FunctionId, GlobalId, IdMap, Initializer, Linkage, Module, Op, Symbol, SymbolId, Value,
};

/// What one body refers to.
#[derive(Clone, Default)]
pub struct Referred {
    /// One entry a direct call.
    pub calls: Vec<FunctionId>,
    pub calls_indirectly: bool,
    /// The symbols whose address it takes. There may be repeats.
    pub addresses: Vec<SymbolId>,
}

pub struct References {
    pub of: IdMap<FunctionId, Referred>,
}

impl References {
    pub fn new(module: &Module) -> Self {
        let bodies = module.functions.iter().map(|function| function.body.as_ref());
        Self { of: bodies.map(|body| body.map(scan).unwrap_or_default()).collect() }
    }

    /// Whether each function's address is taken, by code or by data.
    pub fn address_taken(&self, module: &Module) -> IdMap<FunctionId, bool> {
        let mut taken = IdMap::filled(self.of.len(), false);
        let by_code = self.of.iter().flat_map(|referred| referred.addresses.iter().copied());
        for symbol in by_code.chain(module.globals.ids().flat_map(|id| in_data(module, id))) {
            if let SymbolId::Function(function) = symbol {
                taken[function] = true;
            }
        }
        taken
    }

    pub fn drop_unused(&mut self, module: &mut Module) {
        let mut functions = IdMap::filled(module.functions.len(), false);
        let mut globals = IdMap::filled(module.globals.len(), false);
        let is_launched =
            |id| matches!(id, SymbolId::Function(id) if super::is_entry(&module.functions[id]));
        let all_functions = module.functions.ids().map(SymbolId::Function);
        let mut work: Vec<SymbolId> = all_functions
            .chain(module.globals.ids().map(SymbolId::Global))
            .filter(|&id| is_launched(id) || !is_discardable(module.symbol(id)))
            .collect();
        while let Some(symbol) = work.pop() {
            match symbol {
                SymbolId::Function(id) if !std::mem::replace(&mut functions[id], true) => {
                    work.extend(self.of[id].calls.iter().map(|&callee| SymbolId::Function(callee)));
                    work.extend(&self.of[id].addresses);
                }
                SymbolId::Global(id) if !std::mem::replace(&mut globals[id], true) => {
                    work.extend(in_data(module, id));
                }
                _ => {}
            }
        }
        for id in functions.ids().filter(|&id| !functions[id]) {
            module.functions[id].body = None;
            self.of[id] = Referred::default();
        }
        for id in globals.ids().filter(|&id| !globals[id]) {
            module.globals[id].initializer = Initializer::External;
        }
    }
}

/// Whether no other module can need this definition.
pub fn is_discardable(symbol: &Symbol) -> bool {
    symbol.linkage.is_local()
        || matches!(symbol.linkage, Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

/// The symbols whose addresses are in a variable's initializer.
pub fn in_data(module: &Module, global: GlobalId) -> impl Iterator<Item = SymbolId> {
    let addresses = match &module.globals[global].initializer {
        Initializer::Bytes { addresses, .. } => &addresses[..],
        _ => &[],
    };
    addresses.iter().map(|address| address.target)
}

fn scan(body: &Body) -> Referred {
    let mut referred = Referred::default();
    for &value in body.blocks.iter().flat_map(|block| &block.insts) {
        match body[value].op {
            Op::Call(callee) => referred.calls.push(callee),
            Op::CallIndirect(_) => referred.calls_indirectly = true,
            _ => {}
        }
    }
    // An address is a floating value, so it is found without looking at any argument.
    let symbol_of = |value: Value| match body[value].op {
        Op::Global(global) => Some(SymbolId::Global(global)),
        Op::Function(function) => Some(SymbolId::Function(function)),
        _ => None,
    };
    referred.addresses.extend(body.values.ids().filter_map(symbol_of));
    referred
}
