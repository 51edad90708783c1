//! What the name of a buffer intrinsic says.

use wavec_target::Opcode::{self, *};

#[derive(Clone, Copy)]
pub struct BufferIntrinsic {
    pub(super) family: Family,
    pub(super) action: Action,
}

/// Which arguments follow the descriptor.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    /// Offset, scalar offset, cache policy.
    Raw,
    /// An index, then as `Raw`.
    Struct,
    /// Offset, cache policy.
    Scalar,
    /// Index, offset, and one `i1` for each cache bit.
    Retired,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Load(Data),
    LoadIntoLds,
    Store(Data),
    /// For 32 and for 64 bits.
    Atomic([Opcode; 2]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Data {
    Bits,
    /// Converted by the descriptor's format.
    Formatted,
    /// Converted by the instruction's format.
    Typed,
}

/// `stem` is a name without `llvm.` and its types.
pub fn resolve(stem: &str) -> Option<BufferIntrinsic> {
    let name = stem.strip_prefix("amdgcn.")?;
    let families = [("raw.", Family::Raw), ("struct.", Family::Struct), ("s.", Family::Scalar)];
    let (name, family) = (families.iter())
        .find_map(|&(prefix, family)| Some((name.strip_prefix(prefix)?, family)))
        .unwrap_or((name, Family::Retired));
    let action = match name.trim_start_matches("ptr.") {
        "buffer.load" => Action::Load(Data::Bits),
        _ if family == Family::Scalar => return None,
        "atomic.buffer.load" => Action::Load(Data::Bits),
        "buffer.load.lds" if family != Family::Retired => Action::LoadIntoLds,
        "buffer.load.format" => Action::Load(Data::Formatted),
        "tbuffer.load" => Action::Load(Data::Typed),
        "buffer.store" => Action::Store(Data::Bits),
        "buffer.store.format" => Action::Store(Data::Formatted),
        "tbuffer.store" => Action::Store(Data::Typed),
        other => Action::Atomic(atomic_opcodes(other.strip_prefix("buffer.atomic.")?)?),
    };
    Some(BufferIntrinsic { family, action })
}

/// For 32 and for 64 bits.
pub fn atomic_opcodes(name: &str) -> Option<[Opcode; 2]> {
    Some(match name {
        "swap" => [buffer_atomic_swap, buffer_atomic_swap_x2],
        "cmpswap" => [buffer_atomic_cmpswap, buffer_atomic_cmpswap_x2],
        "add" => [buffer_atomic_add, buffer_atomic_add_x2],
        "sub" => [buffer_atomic_sub, buffer_atomic_sub_x2],
        "smin" => [buffer_atomic_smin, buffer_atomic_smin_x2],
        "umin" => [buffer_atomic_umin, buffer_atomic_umin_x2],
        "smax" => [buffer_atomic_smax, buffer_atomic_smax_x2],
        "umax" => [buffer_atomic_umax, buffer_atomic_umax_x2],
        "and" => [buffer_atomic_and, buffer_atomic_and_x2],
        "or" => [buffer_atomic_or, buffer_atomic_or_x2],
        "xor" => [buffer_atomic_xor, buffer_atomic_xor_x2],
        "inc" => [buffer_atomic_inc, buffer_atomic_inc_x2],
        "dec" => [buffer_atomic_dec, buffer_atomic_dec_x2],
        "fmin" => [buffer_atomic_fmin, buffer_atomic_fmin_x2],
        "fmax" => [buffer_atomic_fmax, buffer_atomic_fmax_x2],
        "fadd" => [buffer_atomic_add_f32, buffer_atomic_add_f64],
        "cond.sub.u32" => [buffer_atomic_cond_sub_u32; 2],
        "csub" | "sub.clamp.u32" => [buffer_atomic_csub; 2],
        _ => return None,
    })
}
