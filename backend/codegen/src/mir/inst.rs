//! Instructions. Operands stand in the order that `wavec_target::Inst` gives them.

use super::{Operand, Virtual};
use wavec_ir::SymbolId;
use wavec_target::{CostClass, Flags, Modifiers, Opcode, Unit};

/// The source that is a buffer access's data.
const DATA: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
    pub memory: Memory,
    /// A flat access that is known to reach only global memory.
    pub is_global: bool,
    /// A matrix instruction whose result must take the registers of its accumulator.
    pub is_tied: bool,
    /// It belongs to a strict computation, so its VGPRs must be ones that no inactive lane needs.
    pub is_strict: bool,
    /// A move into an image's address, which nothing else reads.
    pub feeds_address: bool,
    /// It takes a spilled value to or from a lane or a slot, or makes that slot's address.
    pub is_spill: bool,
    pub line: Line,
}

/// The line of the IR that an instruction was made for, or 0. All are equal, so that no choice depends on one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line(pub u32);

impl PartialEq for Line {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// An instruction of the processor. Its operands are legal in its longest form whatever
    /// registers they get; the form is chosen last. A tied source may be another virtual register
    /// than the result.
    Machine(Opcode),
    /// `defs[0] = srcs[0]`, for registers of one length, never from a VGPR to an SGPR. The source
    /// may be a constant, read at the result's width (a literal for one dword only), or `None`,
    /// which gives the result no value. It leaves SCC alone. A copy to AGPRs may pass through the
    /// VGPR `defs[1]`.
    Copy,
    /// The function's first instruction, with its boundary.
    Start(u32),
    /// Calls the address in `srcs[0]`, leaving the return address in the physical `defs[0]`. It
    /// clobbers SCC and all that the convention does not preserve.
    Call(u32),
    /// Returns to the address in `srcs[0]`. With none, it runs on past the function's end.
    Return(u32),
    /// The inline assembly of this boundary. It clobbers SCC.
    Assembly(u32),
    /// The address of a symbol plus `mods.offset`, from the program counter, in the SGPR pair
    /// `defs[0]`. It clobbers SCC.
    Address(SymbolId),
    /// As `Address`, of the symbol's entry in the global offset table.
    TableEntry(SymbolId),
    /// A symbol's value, which the loader writes into the code, in `defs[0]`: one SGPR or a pair.
    Absolute(SymbolId),
    /// Waits for whatever is outstanding on these counters. No memory access moves across it.
    Wait(Counters),
}

/// The kinds of memory access that an [`Op::Wait`] lets finish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub vector_loads: bool,
    pub vector_stores: bool,
    /// LDS and scalar memory.
    pub local: bool,
}

/// How far a memory instruction may move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// Not past a store that may alias it, nor, for a store, past such a load.
    #[default]
    Plain,
    /// As `Plain`, and known to be private memory, which only flat accesses can alias.
    Private,
    /// A load of memory that nothing has written: anywhere, but not down past a store.
    Invariant,
    /// Volatile or atomic: past no other memory access. It is never dead.
    Ordered,
}

impl Inst {
    /// The source that a DPP instruction may have beyond its own: what stays in the lanes that it
    /// does not write.
    pub const KEPT_BY_DPP: usize = 3;

    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Self {
        let at = |operands: &[Operand], index| operands.get(index).copied().unwrap_or_default();
        Self {
            op,
            defs: std::array::from_fn(|index| at(defs, index)),
            srcs: std::array::from_fn(|index| at(srcs, index)),
            mods: Modifiers::default(),
            memory: Memory::Plain,
            is_global: false,
            is_tied: false,
            is_strict: false,
            feeds_address: false,
            is_spill: false,
            line: Line(0),
        }
    }

    #[inline]
    pub fn machine(opcode: Opcode, defs: &[Operand], srcs: &[Operand]) -> Self {
        Self::new(Op::Machine(opcode), defs, srcs)
    }

    #[inline]
    pub fn copy(to: Operand, from: Operand) -> Self {
        Self::new(Op::Copy, &[to], &[from])
    }

    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Machine(opcode) => Some(opcode),
            _ => None,
        }
    }

    /// The source at whose start the result must lie. A buffer or image atomic leaves the old value in the
    /// first registers of its data. A load with a status word writes only a part of its
    /// result, and its data is what the rest keeps.
    #[inline]
    pub fn tied_source(&self) -> Option<usize> {
        let info = self.opcode()?.info();
        if self.is_tied {
            return self.accumulator();
        }
        let returns_in_data = matches!(info.unit, Unit::Buffer | Unit::Image)
            && (info.atomic() || self.mods.has(Flags::TFE))
            && self.defs[0] != Operand::None;
        let kept = self.keeps_lanes().then_some(Self::KEPT_BY_DPP);
        info.tied.map(usize::from).or(kept).or(returns_in_data.then_some(DATA))
    }

    #[inline]
    fn keeps_lanes(&self) -> bool {
        self.mods.has_extension() && self.srcs[Self::KEPT_BY_DPP] != Operand::None
    }

    /// Which source a matrix instruction adds its product to.
    #[inline]
    pub fn accumulator(&self) -> Option<usize> {
        let info = self.opcode()?.info();
        (info.cost == CostClass::Matrix).then(|| 2 + usize::from(info.sparse()))
    }

    /// The scales of a scaled matrix instruction, as a pair of VGPRs. Its `op_sel` has two bits for
    /// the byte of each. An instruction of their own loads them, which is added last.
    #[inline]
    pub fn scales(&self) -> Option<Operand> {
        let is_scaled = |_: &Operand| self.opcode().is_some_and(|it| it.info().typed_by_controls());
        Some(self.srcs[3]).filter(|&scales| scales != Operand::None).filter(is_scaled)
    }

    /// The matrix instruction without its [`Self::scales`].
    pub fn without_scales(mut self) -> Self {
        (self.srcs[3], self.mods.op_sel) = (Operand::None, 0);
        self
    }

    /// The sources that the processor's instruction names. A load names no data.
    #[inline]
    pub fn named_srcs(&self) -> [Operand; 4] {
        let mut srcs = self.srcs;
        if self.mods.has(Flags::TFE) {
            srcs[DATA] = Operand::None;
        } else if self.keeps_lanes() {
            srcs[Self::KEPT_BY_DPP] = Operand::None;
        }
        srcs
    }

    #[inline]
    pub fn virtual_defs(&self) -> impl Iterator<Item = Virtual> {
        self.defs.iter().filter_map(|operand| operand.as_virtual())
    }

    #[inline]
    pub fn virtual_srcs(&self) -> impl Iterator<Item = Virtual> {
        self.srcs.iter().filter_map(|operand| operand.as_virtual())
    }
}
