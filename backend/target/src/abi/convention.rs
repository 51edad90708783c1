//! Calling conventions.

use super::{PlacedInput, ROLES, Registers, ShaderConvention, Source};
use crate::Reg;

/// What the name of a calling convention stands for.
#[derive(Debug)]
pub struct Role {
    /// What the description calls it.
    pub name: &'static str,
    /// What LLVM calls it.
    pub names: &'static [&'static str],
    pub kind: RoleKind,
    /// How a function of this role is called, or else how it calls.
    pub convention: &'static Convention,
    pub shader: Option<&'static ShaderConvention>,
    /// The default of `amdgpu-ieee`.
    pub ieee_mode: bool,
    /// The default of `amdgpu-flat-work-group-size`; `None` for one wave.
    pub max_workgroup_size: Option<u32>,
    /// The set of it alone.
    pub(super) set: Roles,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoleKind {
    Kernel,
    Shader,
    Callable,
}

/// A set of roles.
#[derive(Clone, Copy, Debug)]
pub struct Roles(pub(super) u32);

impl Roles {
    pub fn contains(self, role: &Role) -> bool {
        self.0 & role.set.0 != 0
    }
}

impl Role {
    pub fn all() -> &'static [Role] {
        &ROLES
    }

    /// The role of a convention as LLVM spells it.
    pub fn named(name: &str) -> Option<&'static Role> {
        ROLES.iter().find(|role| role.names.contains(&name))
    }
}

/// The agreement between a caller and its callee.
#[derive(Debug)]
pub struct Convention {
    pub vector_arguments: (Registers, Source),
    pub scalar_arguments: (Registers, Source),
    pub results: (Registers, Source),
    /// The first of a pair.
    pub return_address: Reg,
    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    pub base_pointer: Reg,
    /// The first of four, where buffer instructions reach private memory.
    pub scratch_descriptor: Reg,
    /// The rows of `scratch_descriptor`, `return_address` and `stack_pointer`.
    pub frame_sources: [Source; 3],
    pub stack_alignment: u32,
    /// The bytes that each part of an argument takes on the stack.
    pub stack_slot: (u32, Source),
    /// Whether an `i1` argument goes on the stack even while registers are free.
    pub booleans_on_stack: bool,
    /// Whether an `inreg` argument that finds no SGPR goes on the stack, and not in a VGPR.
    pub inreg_overflows_to_stack: bool,
    /// Whether a register, while one is free, holds the address of a `byval` argument's copy.
    pub byval_by_address: bool,
    /// Whether an exported function has LDS of its own, as an entry does.
    pub exports_own_lds: bool,
    /// What a callee leaves as it found it.
    pub preserved: &'static [Registers],
    /// With [`crate::Feature::UnifiedVgprs`], it also leaves the AGPRs from this one on.
    pub first_preserved_agpr: u16,
    pub inputs: &'static [PlacedInput],
    /// Registers that take no argument, beside those of the inputs.
    pub reserved: &'static [Registers],
    pub unknown_callee: UnknownCallee,
}

impl Convention {
    pub fn preserves(&self, reg: Reg) -> bool {
        self.preserved.iter().any(|range| range.contains(reg))
    }
}

/// What a kernel sets aside for a callee that the module does not define.
#[derive(Clone, Copy, Debug)]
pub struct UnknownCallee {
    pub vgprs: u32,
    pub sgprs: u32,
    /// In bytes a lane, where the runtime cannot be told that the stack is dynamic.
    pub stack: u32,
}
