//! A finished function, as the module's writer takes it.

use wavec_ir::{FunctionId, SymbolId};

/// One function's machine code. Its bytes do not depend on where it is placed.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
    /// The instructions and local labels in LLVM's syntax, without the function's own label. It is
    /// empty unless it was asked for. Labels are `.LBB<function id>_<number>`.
    pub listing: String,
    /// Each offset at which the place in the front end's source changes.
    pub locations: Vec<(u32, wavec_ir::Location)>,
    pub usage: Usage,
    /// The functions that it calls directly, each once.
    pub callees: Vec<FunctionId>,
    pub has_indirect_calls: bool,
}

/// A 32-bit field, zero in [`Code::bytes`], for half of `target + addend - the field's address`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The field's place in [`Code::bytes`].
    pub offset: u32,
    pub symbol: SymbolId,
    pub kind: RelocationKind,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The target is the symbol.
    RelativeLow,
    RelativeHigh,
    /// The target is the symbol's entry in the global offset table.
    TableLow,
    TableHigh,
    /// These hold the target itself, with no distance taken: a half, or all of a 32-bit value.
    AbsoluteLow,
    AbsoluteHigh,
    Absolute,
}

/// The registers that the function itself names, or that cross its entry, calls and returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest numbered SGPR; VCC and its like are not counted.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub vcc: bool,
    /// Whether the flat scratch register is named, or a flat instruction may reach private memory.
    pub flat_scratch: bool,
}
