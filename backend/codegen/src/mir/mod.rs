//! Machine IR: the processor's instructions over virtual registers.
//!
//! Virtual registers are tracked by the dword, so taking a part of a wide value costs nothing and
//! an instruction may define just a part. Each dword has one definition, except in a *carrier*:
//! the register that stands for a phi, which each predecessor writes and the phi's block reads,
//! or a lane mask that gathers lanes from several edges.
//!
//! Two graphs run over the same blocks. A *thread* follows [`BlockData::thread_successors`], and
//! VGPRs are live along those edges, since a vector instruction leaves inactive lanes alone. The
//! *wave* follows [`BlockData::exit`], and SGPRs are live along those. Blocks stand in the order of
//! the final code; only a loop's back edge goes to the same or an earlier block.
//!
//! EXEC changes only before a block's first vector instruction and after its last. SCC is never
//! allocated: it is implicit in the opcode, and is not live from one block to the next.

mod inst;
pub mod liveness;
mod operand;
mod physical;
mod print;
#[cfg(test)]
mod tests;
pub mod verify;

pub use inst::{Counters, Inst, Line, Memory, Op};
pub use operand::{Dword, Operand, RegFile, RegSet, Virtual};

use wavec_ir::{FunctionId, IdMap};
use wavec_target::Reg;

wavec_ir::id!(
    /// A block of machine code.
    Block
);

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub blocks: IdMap<Block, BlockData>,
    pub dwords: IdMap<Dword, DwordInfo>,
    /// What [`Op::Start`], [`Op::Call`], [`Op::Return`] and [`Op::Assembly`] index.
    pub boundaries: Vec<Boundary>,
    pub frame: Frame,
    /// Whether it has a matrix instruction, outside inline assembly.
    pub has_matrices: bool,
    /// The line of the function's definition, for messages.
    pub line: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// [`Block::NONE`] fills unused places. A block with no vector code may be outside this graph.
    pub thread_successors: ThreadSuccessors,
    pub loop_depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct ThreadSuccessors(pub [Block; 2]);

impl Default for ThreadSuccessors {
    fn default() -> Self {
        Self([Block::NONE; 2])
    }
}

/// Where the wave goes after a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// Nowhere: the last instruction ends the program or returns.
    #[default]
    None,
    Jump(Block),
    Branch {
        condition: Condition,
        taken: Block,
        otherwise: Block,
    },
    /// Goes `over` a region if no lane is active, and else `into` it. A short region that is
    /// harmless with no lanes, and that leads straight to `over`, needs no branch.
    Skip {
        over: Block,
        into: Block,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    SccSet,
    SccClear,
    AnyLane,
    NoLane,
}

impl Condition {
    pub fn inverse(self) -> Self {
        match self {
            Self::SccSet => Self::SccClear,
            Self::SccClear => Self::SccSet,
            Self::AnyLane => Self::NoLane,
            Self::NoLane => Self::AnyLane,
        }
    }
}

impl Exit {
    pub fn reads_scc(self) -> bool {
        matches!(self, Exit::Branch { condition: Condition::SccSet | Condition::SccClear, .. })
    }
}

impl BlockData {
    /// The successors along which registers of `file` are live.
    #[inline]
    pub fn successors(&self, file: RegFile) -> impl Iterator<Item = Block> + use<> {
        let both = match (file, self.exit) {
            (RegFile::Vector | RegFile::Accumulator, _) => self.thread_successors.0,
            (RegFile::Scalar, Exit::None) => [Block::NONE; 2],
            (RegFile::Scalar, Exit::Jump(to)) => [to, Block::NONE],
            (RegFile::Scalar, Exit::Branch { taken, otherwise, .. }) => [taken, otherwise],
            (RegFile::Scalar, Exit::Skip { over, into }) => [over, into],
        };
        both.into_iter().filter(|&block| block != Block::NONE)
    }
}

/// A dword's place in the virtual register that it was made with. Those dwords get consecutive
/// registers, aligned as an operand of the whole length must be.
#[derive(Clone, Copy, Debug)]
pub struct DwordInfo {
    pub file: RegFile,
    pub offset: u8,
    pub len: u8,
}

/// The physical registers that cross a function's entry, a call, a return or inline assembly.
///
/// Values reach and leave them through [`Op::Copy`] in the same block.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    pub reads: RegSet,
    pub writes: RegSet,
    /// The callee of a direct call.
    pub callee: Option<FunctionId>,
    /// What that callee is known to leave alone, beside what the convention preserves.
    pub untouched: RegSet,
    /// Whether a return goes to another function, which then returns in its place.
    pub is_tail_call: bool,
    pub assembly: Option<Box<Assembly>>,
}

#[derive(Clone, Debug)]
pub struct Assembly {
    pub code: crate::abi::assembly::Fragment,
    /// The registers that its operands and instructions change, as against those it only says it may.
    pub changes: RegSet,
    pub line: u32,
}

/// A function's private memory, in bytes a lane: stack arguments, then allocas, then spills.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub size: u32,
    /// The register that points to its start; a kernel's frame starts at address 0.
    pub base: Option<Reg>,
    /// Whether the stack above the frame is used, by calls or by room of a size found at run time.
    pub has_calls: bool,
    pub is_dynamic: bool,
    /// The most that any call passes on the stack.
    pub outgoing: u32,
    /// Whether a flat instruction may reach private memory.
    pub flat_access: bool,
    /// The VGPRs whose lanes hold SGPRs, throughout the function.
    pub lane_registers: RegSet,
    /// The VGPRs of strict computations, which have no other use.
    pub strict_registers: RegSet,
    /// The lanes that hold SGPRs and the dwords that hold VGPRs, saves for the caller included.
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
    /// How many AGPRs hold VGPRs, beside those dwords.
    pub agpr_spills: u32,
}

impl Function {
    /// The files that its virtual registers may be in. What leaves one goes to a later one.
    pub fn files(&self) -> &'static [RegFile] {
        match self.has_matrices {
            true => &[RegFile::Scalar, RegFile::Accumulator, RegFile::Vector],
            false => &[RegFile::Scalar, RegFile::Vector],
        }
    }

    /// Makes a virtual register.
    #[inline]
    pub fn new_virtual(&mut self, file: RegFile, len: u8) -> Virtual {
        let first = Dword::from(self.dwords.len());
        self.dwords.extend((0..len).map(|offset| DwordInfo { file, offset, len }));
        Virtual::new(first, len, file)
    }
}

/// The error for code on `line` that has no way round a missing instruction.
#[cold]
pub fn lacks(
    target: &wavec_target::Target,
    opcode: wavec_target::Opcode,
    line: u32,
) -> wavec_ir::Error {
    let cause = format!("this needs `{}`, which {} lacks", opcode.name(), target.name());
    wavec_ir::Error::at(line, cause)
}
