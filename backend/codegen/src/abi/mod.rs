//! Where each function finds its inputs and arguments, and leaves its results.
//!
//! [`plan_module`] computes a [`Plan`] for every function from the ABI tables, the signature, and
//! what the function and its callees use. A plan is settled before selection and never changes:
//! the prologue, the calls, the descriptor and the metadata all read it. [`bind`] then rewrites a
//! body so that its parameters, calls and returns are the plan's registers, one for one.

mod arguments;
pub(crate) mod assembly;
mod attributes;
mod bind;
mod kernargs;
mod needs;
mod plan;
mod scratch;
mod shader;

pub use arguments::{Location, Part, Passes};
pub use attributes::{Denormals, FloatMode, max_workgroup_size};
pub use bind::bind;
pub use kernargs::{Kernarg, Kernargs};
pub use needs::{ApertureSource, aperture_source};
pub use plan::{Kernel, Plan, Plans, plan_module};
pub use scratch::{Scratch, ScratchOrigin, declare_scratch_symbols};
pub use shader::{PixelInputs, Shader};
pub use wavec_target::abi::{Abi, Convention, Input, Inputs};

#[cfg(test)]
mod tests;
