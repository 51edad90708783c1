//! The buffer intrinsics: raw and structured, plain, formatted and typed, atomic and scalar.
//!
//! All their spellings, the retired ones too, become [`TargetOp::Buffer`], which names its
//! instruction and always has a descriptor, an index and two offsets.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::Sign;
use wavec_ir::{BufferAccess, Flags, Kind, Op, TargetOp, Type, Value};
use wavec_target::Opcode::{self, *};

#[derive(Clone, Copy)]
pub struct BufferIntrinsic {
    family: Family,
    action: Action,
}

/// Which arguments follow the descriptor.
#[derive(Clone, Copy, PartialEq)]
enum Family {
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
enum Action {
    Load(Data),
    Store(Data),
    /// For 32 and for 64 bits.
    Atomic([Opcode; 2]),
}

#[derive(Clone, Copy, PartialEq)]
enum Data {
    Bits,
    /// Converted by the descriptor's format.
    Formatted,
    /// Converted by the instruction's format.
    Typed,
}

/// By channels: of 32 bits, of 16 bits in pairs, and of 16 bits with a dword each.
const FORMAT_LOADS: [[Opcode; 4]; 3] = [
    [buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz, buffer_load_format_xyzw],
    [
        buffer_load_format_d16_x,
        buffer_load_format_d16_xy,
        buffer_load_format_d16_xyz,
        buffer_load_format_d16_xyzw,
    ],
    [
        buffer_load_format_d16_x_unpacked,
        buffer_load_format_d16_xy_unpacked,
        buffer_load_format_d16_xyz_unpacked,
        buffer_load_format_d16_xyzw_unpacked,
    ],
];
const FORMAT_STORES: [[Opcode; 4]; 3] = [
    [
        buffer_store_format_x,
        buffer_store_format_xy,
        buffer_store_format_xyz,
        buffer_store_format_xyzw,
    ],
    [
        buffer_store_format_d16_x,
        buffer_store_format_d16_xy,
        buffer_store_format_d16_xyz,
        buffer_store_format_d16_xyzw,
    ],
    [
        buffer_store_format_d16_x_unpacked,
        buffer_store_format_d16_xy_unpacked,
        buffer_store_format_d16_xyz_unpacked,
        buffer_store_format_d16_xyzw_unpacked,
    ],
];
const TYPED_LOADS: [[Opcode; 4]; 3] = [
    [
        tbuffer_load_format_x,
        tbuffer_load_format_xy,
        tbuffer_load_format_xyz,
        tbuffer_load_format_xyzw,
    ],
    [
        tbuffer_load_format_d16_x,
        tbuffer_load_format_d16_xy,
        tbuffer_load_format_d16_xyz,
        tbuffer_load_format_d16_xyzw,
    ],
    [
        tbuffer_load_format_d16_x_unpacked,
        tbuffer_load_format_d16_xy_unpacked,
        tbuffer_load_format_d16_xyz_unpacked,
        tbuffer_load_format_d16_xyzw_unpacked,
    ],
];
const TYPED_STORES: [[Opcode; 4]; 3] = [
    [
        tbuffer_store_format_x,
        tbuffer_store_format_xy,
        tbuffer_store_format_xyz,
        tbuffer_store_format_xyzw,
    ],
    [
        tbuffer_store_format_d16_x,
        tbuffer_store_format_d16_xy,
        tbuffer_store_format_d16_xyz,
        tbuffer_store_format_d16_xyzw,
    ],
    [
        tbuffer_store_format_d16_x_unpacked,
        tbuffer_store_format_d16_xy_unpacked,
        tbuffer_store_format_d16_xyz_unpacked,
        tbuffer_store_format_d16_xyzw_unpacked,
    ],
];

/// Bytes, with the load, the store and the scalar load of that size; widest first.
const PIECES: [(u32, [Option<Opcode>; 3]); 8] = [
    (64, [None, None, Some(s_buffer_load_dwordx16)]),
    (32, [None, None, Some(s_buffer_load_dwordx8)]),
    (16, [Some(buffer_load_dwordx4), Some(buffer_store_dwordx4), Some(s_buffer_load_dwordx4)]),
    (12, [Some(buffer_load_dwordx3), Some(buffer_store_dwordx3), None]),
    (8, [Some(buffer_load_dwordx2), Some(buffer_store_dwordx2), Some(s_buffer_load_dwordx2)]),
    (4, [Some(buffer_load_dword), Some(buffer_store_dword), Some(s_buffer_load_dword)]),
    (2, [Some(buffer_load_ushort), Some(buffer_store_short), Some(buffer_load_ushort)]),
    (1, [Some(buffer_load_ubyte), Some(buffer_store_byte), Some(buffer_load_ubyte)]),
];

/// The bit of the cache policy that marks a volatile access.
const VOLATILE: u64 = 1 << 31;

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
        "buffer.load.format" => Action::Load(Data::Formatted),
        "tbuffer.load" => Action::Load(Data::Typed),
        "buffer.store" => Action::Store(Data::Bits),
        "buffer.store.format" => Action::Store(Data::Formatted),
        "tbuffer.store" => Action::Store(Data::Typed),
        other => Action::Atomic(match other.strip_prefix("buffer.atomic.")? {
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
            "fadd" => [buffer_atomic_add_f32; 2],
            "csub" | "sub.clamp.u32" => [buffer_atomic_csub; 2],
            _ => return None,
        }),
    };
    Some(BufferIntrinsic { family, action })
}

/// The operands that every piece of an access shares.
struct Place {
    access: BufferAccess,
    descriptor: Value,
    index: Value,
    offset: Value,
    scalar_offset: Value,
}

impl Splitter<'_> {
    pub(super) fn buffer(&mut self, value: Value, intrinsic: BufferIntrinsic) -> Result {
        let args = self.old.args(value);
        let data_count = match intrinsic.action {
            Action::Load(_) => 0,
            Action::Atomic([buffer_atomic_cmpswap, _]) => 2,
            _ => 1,
        };
        let parsed = args.split_at_checked(data_count).and_then(|(data, rest)| {
            let ty = data.first().map_or(self.old[value].ty, |&first| self.old[first].ty);
            let is_plain = ty.bits() > 0 && ty.bits() <= 1024 && ty.bits().is_multiple_of(8);
            let agrees = data.iter().all(|&arg| self.old[arg].ty == ty);
            (is_plain && agrees).then_some((data, ty, self.buffer_place(intrinsic, rest)?))
        });
        let Some((data, ty, place)) = parsed else { return Err(self.unsupported(value)) };
        let data: Parts = data.iter().flat_map(|&arg| self.dwords(arg)).collect();
        let result = match intrinsic.action {
            Action::Load(Data::Bits) if intrinsic.family == Family::Scalar => {
                self.in_pieces(&place, ty, 2, &[])
            }
            Action::Load(Data::Bits) => self.in_pieces(&place, ty, 0, &[]),
            Action::Store(Data::Bits) => self.in_pieces(&place, ty, 1, &data),
            Action::Load(Data::Formatted) => self.by_channels(&place, ty, &FORMAT_LOADS, &[]),
            Action::Load(Data::Typed) => self.by_channels(&place, ty, &TYPED_LOADS, &[]),
            Action::Store(Data::Formatted) => self.by_channels(&place, ty, &FORMAT_STORES, &data),
            Action::Store(Data::Typed) => self.by_channels(&place, ty, &TYPED_STORES, &data),
            Action::Atomic([narrow, wide]) => match (ty.is_vector(), ty.bits()) {
                (false, 32) => self.buffer_instruction(&place, narrow, 0, 1, &data),
                (false, 64) if wide != narrow => self.buffer_instruction(&place, wide, 0, 2, &data),
                _ => None,
            },
        };
        match (result, self.old[value].ty) {
            (Some(_), Type::VOID) => Ok(()),
            (Some(dwords), result) if result == ty && !dwords.is_empty() => {
                self.define_from_dwords(value, &dwords)
            }
            _ => Err(self.unsupported(value)),
        }
    }

    /// Reads the descriptor and the arguments after it.
    fn buffer_place(
        &mut self,
        BufferIntrinsic { family, action }: BufferIntrinsic,
        args: &[Value],
    ) -> Option<Place> {
        let (&descriptor, args) = args.split_first()?;
        let is_number = |&arg: &Value| matches!(self.old[arg].ty, Type::I32 | Type::I1);
        if self.old[descriptor].ty.bits() != 128 || !args.iter().all(is_number) {
            return None;
        }
        let old = self.old;
        let constant = |arg| old.as_constant(arg);
        let cache_bits = |glc, slc| Some(constant(glc)? | constant(slc)? << 1);
        let typed = matches!(action, Action::Load(Data::Typed) | Action::Store(Data::Typed));
        let (index, args) = match (family, args) {
            (Family::Struct | Family::Retired, [index, rest @ ..]) => (Some(*index), rest),
            _ => (None, args),
        };
        let (offset, scalar_offset, extra, format, policy) = match (family, typed, args) {
            (Family::Scalar, _, &[offset, policy]) => (offset, None, 0, 0, constant(policy)?),
            (Family::Retired, false, &[offset]) => (offset, None, 0, 0, 0),
            (Family::Retired, false, &[offset, slc]) => (offset, None, 0, 0, constant(slc)? << 1),
            (Family::Retired, false, &[offset, glc, slc]) => {
                (offset, None, 0, 0, cache_bits(glc, slc)?)
            }
            (Family::Retired, true, &[offset, scalar, extra, data, number, glc, slc]) => {
                let format = self
                    .cx
                    .target
                    .split_format_code(constant(data)? as u32, constant(number)? as u32)?;
                (offset, Some(scalar), constant(extra)?, format.into(), cache_bits(glc, slc)?)
            }
            (Family::Raw | Family::Struct, false, &[offset, scalar, policy]) => {
                (offset, Some(scalar), 0, 0, constant(policy)?)
            }
            (Family::Raw | Family::Struct, true, &[offset, scalar, format, policy]) => {
                (offset, Some(scalar), 0, constant(format)?, constant(policy)?)
            }
            _ => return None,
        };
        let indexed =
            index.is_some_and(|index| family == Family::Struct || constant(index) != Some(0));
        let zero = self.builder.int(0);
        let [index, offset, scalar_offset] = [index, Some(offset), scalar_offset]
            .map(|arg| arg.map_or(zero, |arg| self.as_i32(arg, Sign::Unsigned)));
        let access = BufferAccess {
            opcode: 0,
            indexed,
            cache: policy as u8,
            volatile: policy & VOLATILE != 0,
            format: u8::try_from(format).ok()?,
        };
        let dwords = self.dwords(descriptor);
        let (descriptor, offset) = (self.builder.tuple(&dwords), self.builder.add(offset, extra));
        Some(Place { access, descriptor, index, offset, scalar_offset })
    }

    /// Appends one instruction, `bytes` into the access, and gives the dwords of its result.
    fn buffer_instruction(
        &mut self,
        place: &Place,
        opcode: Opcode,
        bytes: u32,
        results: u32,
        data: &[Value],
    ) -> Option<Parts> {
        if !self.cx.target.supports(opcode) {
            return None;
        }
        let offset = self.builder.add(place.offset, u64::from(bytes));
        let mut args =
            Parts::from_slice(&[place.descriptor, place.index, offset, place.scalar_offset]);
        args.extend_from_slice(data);
        let ty = match results {
            0 => Type::VOID,
            1 => Type::I32,
            2 => Type::I64,
            _ => Type::I32.vector(results),
        };
        let op =
            Op::Target(TargetOp::Buffer(BufferAccess { opcode: opcode as u16, ..place.access }));
        let result = self.builder.append(op, ty, &args, Flags::NONE);
        Some((0..results).map(|index| self.builder.dword(result, index)).collect())
    }

    /// Moves plain bytes by the widest instructions of one column of [`PIECES`].
    fn in_pieces(
        &mut self,
        place: &Place,
        ty: Type,
        column: usize,
        data: &[Value],
    ) -> Option<Parts> {
        let (size, mut done, mut loaded) = (ty.bits() / 8, 0, Parts::new());
        while done < size {
            let usable = |&(bytes, opcodes): &(u32, [Option<Opcode>; 3])| {
                let opcode = opcodes[column].filter(|&opcode| self.cx.target.supports(opcode))?;
                (bytes <= size - done && done % 4 == 0).then_some((bytes, opcode))
            };
            let (bytes, opcode) = PIECES.iter().find_map(usable)?;
            let dwords = bytes.div_ceil(4);
            let stored = data.get(done as usize / 4..).and_then(|rest| rest.get(..dwords as usize));
            let results = if stored.is_some() { 0 } else { dwords };
            loaded.extend(self.buffer_instruction(
                place,
                opcode,
                done,
                results,
                stored.unwrap_or_default(),
            )?);
            done += bytes;
        }
        Some(loaded)
    }

    fn by_channels(
        &mut self,
        place: &Place,
        ty: Type,
        table: &[[Opcode; 4]; 3],
        data: &[Value],
    ) -> Option<Parts> {
        let row = [32, 16].iter().position(|&bits| bits == ty.element_bits())?;
        let opcode = *table[row].get(ty.lanes() as usize - 1)?;
        let is_load = data.is_empty();
        if row == 0 || self.cx.target.supports(opcode) {
            let results = if is_load { ty.bits().div_ceil(32) } else { 0 };
            return self.buffer_instruction(place, opcode, 0, results, data);
        }
        let (opcode, results) =
            (table[2][ty.lanes() as usize - 1], if is_load { ty.lanes() } else { 0 });
        let channels: Parts =
            (0..ty.lanes() - results).map(|at| self.builder.field(data, 16 * at, 16)).collect();
        let loaded = self.buffer_instruction(place, opcode, 0, results, &channels)?;
        Some(if is_load {
            self.builder.join(Type::I16.vector(ty.lanes()), &loaded)
        } else {
            loaded
        })
    }

    /// `llvm.amdgcn.make.buffer.rsrc`: a 48-bit base, 16 bits of stride, a size and a dword of flags.
    pub(super) fn make_descriptor(&mut self, value: Value) -> Result {
        let args = self.old.args(value);
        let result = self.old[value].ty;
        if self.old[args[0]].ty.bits() != 64
            || result.kind() != Kind::Pointer
            || result.bits() != 128
        {
            return Err(self.unsupported(value));
        }
        let base = self.dwords(args[0]);
        let [stride, size, flags] = [1, 2, 3].map(|index| self.as_i32(args[index], Sign::Unsigned));
        let (high, stride) = (self.builder.low_bits(base[1], 16), self.builder.shl(stride, 16));
        let high = self.builder.or(high, stride);
        self.define_from_dwords(value, &[base[0], high, size, flags])
    }
}
