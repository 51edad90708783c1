//! The operations that legalization leaves for selection.

use crate::Space;

/// What legalization leaves for selection, beside the plain operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetOp {
    /// One instruction with no side effect, by the number of its opcode; the arguments are its
    /// sources in assembly order.
    Instruction(u16),
    /// The same, of two sources, with its result clamped: a float to between 0 and 1, an integer to its type.
    Clamped(u16),
    /// The private address of the arguments that the caller left on the stack.
    IncomingStack,
    /// The private address at which a callee looks for its stack arguments.
    OutgoingStack,
    /// The high half of a flat pointer into this space, where a register holds it.
    Aperture(Space),
    /// What the hardware keeps in the scalar register of this number while the wave runs.
    Architected(u16),
    /// Dwords, least significant first, joined into one wider value.
    Pack,
    /// `value`: the dwords of a wider value from this one on, as many as the result has.
    Unpack(u16),
    /// `value`: the same value, which uses outside a divergent loop read in its place, as each
    /// lane last saw it.
    Escape,
    /// `value`: the same value, of which nothing may be assumed. It may go if unused, but neither
    /// moves nor merges. In VGPRs, it counts as differing by lane.
    Opaque {
        in_vgprs: bool,
    },
    /// A call's result register of this index: `call`. These directly follow their call.
    CallResult(u16),
    /// The inline assembly of this index. Once bound, it takes the dwords of its inputs, two for a
    /// constant, and gives nothing.
    Assembly(u32),
    /// What inline assembly leaves in the register of this number: `assembly`. These directly follow it.
    AssemblyResult(u16),
    /// `descriptor, index, offset, scalar offset, data dwords...`. A load with data and a result
    /// gives a status word after what it loads, and the data is what its registers start as. A load
    /// with no result writes LDS, and its data is an address there and a constant that is added to
    /// both that and the offset.
    Buffer(BufferAccess),
    /// `descriptor, sampler, data dwords..., address dwords...`. With no sampler, that is undefined.
    /// The data of a load is what its registers start as.
    Image(ImageAccess),
    /// Four dwords, or two that each hold two channels; then the row, if it has one.
    Export(Export),
    /// The intrinsic of this row of the description, with its arguments. Two results are one value.
    Described(u16, Nature),
    /// `global pointer, address in LDS, constant that is added to both`.
    LoadIntoLds {
        opcode: u16,
        cache: u8,
    },
    /// Counts cycles, or else time.
    Clock {
        is_steady: bool,
    },
    /// `bytes`: room on the stack, aligned to this power of two, until the function returns.
    GrowStack(u8),
    SaveStack,
    /// What `SaveStack` gave.
    RestoreStack,
    Barrier,
    Trap,
    /// An operation that involves the lanes of a wave together.
    Wave(WaveOp),
    /// An operation that changes which lanes run, or depends on why they do.
    Lanes(LaneOp),
    /// `A, B, C`, and then the index of a sparse A, or the scales of A and B.
    Matrix(MatrixOp),
}

/// What an instruction depends on beside its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nature {
    Pure,
    /// Which lanes are active where it stands. It may go if unused, but neither moves nor merges.
    Convergent,
    /// Memory or other state.
    Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferAccess {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// Whether the index counts, which changes how the range is checked.
    pub indexed: bool,
    /// The low bits of the intrinsic's cache policy.
    pub cache: u8,
    pub volatile: bool,
    /// A load of memory that nothing writes while the program runs.
    pub is_constant: bool,
    /// A typed access's format, by the processor's number.
    pub format: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageAccess {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// The number of the image's dimension.
    pub dimension: u8,
    /// A bit for each channel that is read or written.
    pub channels: u8,
    pub data_dwords: u8,
    /// The low bits of the intrinsic's cache policy.
    pub cache: u8,
    /// Which of the constants below hold.
    pub traits: u8,
}

impl ImageAccess {
    pub const VOLATILE: u8 = 1;
    /// Coordinates count texels.
    pub const UNNORMALIZED: u8 = 1 << 1;
    pub const HALF_ADDRESS: u8 = 1 << 2;
    pub const HALF_DATA: u8 = 1 << 3;
    /// A status word follows the result.
    pub const STATUS: u8 = 1 << 4;
    /// That word also warns of a level that is not resident.
    pub const LEVEL_STATUS: u8 = 1 << 5;

    pub fn has(self, traits: u8) -> bool {
        self.traits & traits != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixOp {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// The `cbsz`, `abid` and `blgp` of an `mfma`.
    pub controls: [u8; 3],
    /// A bit for each of A and B whose elements are signed.
    pub signed: u8,
    /// The `op_sel` of a `wmma`, or two bits for the byte that holds each scale.
    pub selects: u8,
    pub clamp: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// One bit for each channel that is written.
    pub channels: u8,
    pub done: bool,
    pub valid_mask: bool,
    pub has_row: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveOp {
    /// `dword`.
    ReadFirstLane,
    /// `dword, lane`.
    ReadLane,
    /// `condition`: one bit for each active lane.
    Ballot,
    /// `bits`: each lane's own.
    InverseBallot,
    /// Emits nothing, but memory accesses do not move across it.
    Barrier,
    /// Emits nothing, but no instruction is scheduled across it.
    ScheduleBarrier,
}

/// A lane is *live* unless it is a helper, which runs only so that its quad has derivatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    // What the intrinsics ask for.
    /// `mask`: the lanes with which a shader starts.
    StartWith,
    /// `parameter`: as many lanes as its bits from this one on say.
    StartWithCount(u8),
    /// `value`: the same, which helpers compute too. A soft one does not itself call for helpers.
    WithHelpers {
        is_soft: bool,
    },
    /// `condition`: whether it holds anywhere in the lane's quad.
    QuadVote,
    IsLive,
    /// `condition`: ends the lanes in which it does not hold.
    Kill,
    /// `condition`: makes them helpers.
    Demote,
    /// `value`: the same, computed in every lane of the wave, or of each quad that has an active one.
    Strict {
        by_quads: bool,
    },
    /// `value, other`: in a strict computation, the lanes that were inactive have the other.
    SetInactive,

    // What those become.
    /// Switches on the helpers, when the shader starts.
    StartHelpers,
    /// Switches them off for good.
    StopHelpers,
    /// `condition`: makes helpers as `Demote` does, and gives whether the quad still has a live lane.
    Retire,
    /// Ends a wave that has lost all its lanes.
    Discard,
    /// `value`: the same, where a strict computation can read it.
    Import,
    /// Starts a strict computation, and gives whether each lane was active.
    Widen {
        by_quads: bool,
    },
    /// `what Widen gave, value`: ends it, and gives the value in an ordinary register.
    Narrow,
}
