//! Intrinsics that are one instruction.

use crate::{Opcode, Target};

wavec_codegen_macros::intrinsics!();

struct Row {
    /// Its name's place in `NAMES`.
    start: u16,
    end: u16,
    opcode: Opcode,
    roles: [Role; MAX_ARGUMENTS],
    count: u8,
}

/// What an argument of an intrinsic is to its instruction. `intrinsics.toml` explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source(u8),
    Old,
    Address,
    M0,
    Unused,
    Immediate,
    Clamp,
    TruthTable,
    FetchInactive,
    BoundControl,
    SourcePart,
    ResultPart,
    FirstSigned,
    SecondSigned,
    DppControl,
    RowMask,
    BankMask,
    Dpp8Lanes,
    Attribute,
    Channel,
    HighHalf,
    Parameter,
}

/// A row of `intrinsics.toml`, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intrinsic(pub u16);

impl Intrinsic {
    pub fn name(self) -> &'static str {
        INTRINSICS[usize::from(self.0)].name()
    }

    #[inline]
    pub fn opcode(self) -> Opcode {
        INTRINSICS[usize::from(self.0)].opcode
    }

    /// What each argument is.
    #[inline]
    pub fn roles(self) -> &'static [Role] {
        let row = &INTRINSICS[usize::from(self.0)];
        &row.roles[..row.count.into()]
    }
}

impl Row {
    fn name(&self) -> &'static str {
        &NAMES[self.start.into()..self.end.into()]
    }
}

impl Target {
    /// The row of exactly this name, such as `llvm.amdgcn.rcp.f32`, if this processor has its instruction.
    pub fn intrinsic(&self, name: &str) -> Option<Intrinsic> {
        let index = INTRINSICS.binary_search_by(|row| row.name().cmp(name)).ok()?;
        self.supports(INTRINSICS[index].opcode).then_some(Intrinsic(index as u16))
    }
}
