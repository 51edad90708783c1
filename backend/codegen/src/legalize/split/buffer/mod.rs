//! The buffer intrinsics: raw and structured, plain, formatted and typed, atomic and scalar.
//!
//! All their spellings, the retired ones too, become [`TargetOp::Buffer`], which names its
//! instruction and always has a descriptor, an index and two offsets.

mod names;
mod opcodes;
mod place;

pub use names::{BufferIntrinsic, atomic_opcodes, resolve};
pub use opcodes::resized_load;
pub(super) use place::Place;

use super::{Parts, Result, Splitter};
use names::{Action, Data, Family};
use opcodes::{FORMAT_LOADS, FORMAT_STORES, PIECES, TYPED_LOADS, TYPED_STORES};
use wavec_ir::{BufferAccess, Flags, Op, TargetOp, Type, Value};
use wavec_target::Feature;
use wavec_target::Opcode::{self, *};

/// An access, as its instructions are appended.
pub(super) struct Transfer {
    pub place: Place,
    /// For a load that tells of faults, the status words of its pieces so far, merged.
    pub status: Option<Value>,
}

impl Splitter<'_> {
    pub(super) fn buffer(&mut self, value: Value, intrinsic: BufferIntrinsic) -> Result {
        let data_count = match intrinsic.action {
            Action::LoadIntoLds => return self.load_into_lds(value, intrinsic),
            Action::Load(_) => 0,
            Action::Atomic([buffer_atomic_cmpswap, _]) => 2,
            _ => 1,
        };
        let Some((data, &[descriptor, ref rest @ ..])) =
            self.old.args(value).split_at_checked(data_count)
        else {
            return Err(self.unsupported(value));
        };
        let before_status = self.type_before_status(value, intrinsic);
        let result_type = before_status.unwrap_or(self.old[value].ty);
        let ty = data.first().map_or(result_type, |&first| self.old[first].ty);
        let is_plain = ty.bits() > 0 && ty.bits() <= 1024 && ty.bits().is_multiple_of(8);
        if !is_plain || data.iter().any(|&arg| self.old[arg].ty != ty) {
            return Err(self.unsupported(value));
        }
        let place = self.buffer_place(value, intrinsic, descriptor, rest)?;
        let transfer = &mut Transfer { place, status: before_status.map(|_| self.builder.int(0)) };
        let data: Parts = data.iter().flat_map(|&arg| self.dwords(arg)).collect();
        let result = match intrinsic.action {
            Action::Load(Data::Bits) if intrinsic.family == Family::Scalar => {
                self.in_pieces(transfer, ty, 2, &[])
            }
            Action::Load(Data::Bits) => self.in_pieces(transfer, ty, 0, &[]),
            Action::Store(Data::Bits) => self.in_pieces(transfer, ty, 1, &data),
            Action::Load(Data::Formatted) => self.by_channels(transfer, ty, &FORMAT_LOADS, &[]),
            Action::Load(Data::Typed) => self.by_channels(transfer, ty, &TYPED_LOADS, &[]),
            Action::Store(Data::Formatted) => self.by_channels(transfer, ty, &FORMAT_STORES, &data),
            Action::Store(Data::Typed) => self.by_channels(transfer, ty, &TYPED_STORES, &data),
            Action::Atomic([narrow, wide]) => match (ty.is_vector(), ty.bits()) {
                (true, 32) if narrow == buffer_atomic_add_f32 => match ty.element() {
                    Type::F16 => {
                        self.buffer_instruction(transfer, buffer_atomic_pk_add_f16, 0, 1, &data)
                    }
                    Type::BF16 => {
                        self.buffer_instruction(transfer, buffer_atomic_pk_add_bf16, 0, 1, &data)
                    }
                    _ => None,
                },
                (false, 32) => self.buffer_instruction(transfer, narrow, 0, 1, &data),
                (false, 64) if wide != narrow => {
                    self.buffer_instruction(transfer, wide, 0, 2, &data)
                }
                _ => None,
            },
            Action::LoadIntoLds => unreachable!("a load into LDS has arguments of its own"),
        };
        match result {
            Some(_) if result_type == Type::VOID => Ok(()),
            Some(dwords) if result_type == ty && !dwords.is_empty() => {
                let mut parts = self.builder.separate(ty, &dwords);
                parts.extend(transfer.status);
                self.define(value, &parts)
            }
            _ => Err(self.unsupported(value)),
        }
    }

    /// What the call `value` loads, if it gives a pair of that and a status word.
    fn type_before_status(&self, value: Value, intrinsic: BufferIntrinsic) -> Option<Type> {
        let (types, pair) = (&self.cx.module.types, self.old[value].ty.aggregate()?);
        if types.member_count(pair) != 2 || types.member(pair, 1).0 != Type::I32 {
            return None;
        }
        let loaded = types.member(pair, 0).0;
        let can_tell = match intrinsic.action {
            Action::Load(Data::Bits) => true,
            // LLVM has no such load of halves to show where its status word lies.
            Action::Load(Data::Formatted) => loaded.element_bits() == 32,
            _ => false,
        };
        (can_tell && matches!(intrinsic.family, Family::Raw | Family::Struct)).then_some(loaded)
    }

    /// The arguments are the descriptor, the address in LDS, the bytes to load, the rest of the
    /// place, an immediate offset and the cache policy.
    fn load_into_lds(&mut self, value: Value, intrinsic: BufferIntrinsic) -> Result {
        let (old, target) = (self.old, self.cx.target);
        let &[descriptor, lds, bytes, ref rest @ .., immediate, policy] = old.args(value) else {
            return Err(self.unsupported(value));
        };
        let [opcode, ..] = self.loads_into_lds(value, lds, bytes)?;
        let place = self.buffer_place(value, intrinsic, descriptor, &[rest, &[policy]].concat())?;
        let immediate = self.buffer_constant(immediate)? as u32;
        let held = if target.holds_offset(opcode, immediate.into()) { immediate } else { 0 };
        let (lds, excess) = (self.dwords(lds)[0], immediate - held);
        let data = [self.builder.add(lds, u64::from(excess)), self.builder.int(held)];
        let transfer = &mut Transfer { place, status: None };
        match self.buffer_instruction(transfer, opcode, excess, 0, &data) {
            Some(_) => Ok(()),
            None => Err(self.unsupported(value)),
        }
    }

    /// Appends one instruction, `bytes` into the access, and gives the dwords of its result.
    pub(super) fn buffer_instruction(
        &mut self,
        transfer: &mut Transfer,
        opcode: Opcode,
        bytes: u32,
        results: u32,
        data: &[Value],
    ) -> Option<Parts> {
        let target = self.cx.target;
        if !target.supports(opcode)
            || transfer.status.is_some() && !target.holds_flag(opcode, wavec_target::Flags::TFE)
        {
            return None;
        }
        let place = &transfer.place;
        let offset = self.builder.add(place.offset, u64::from(bytes));
        let mut args =
            Parts::from_slice(&[place.descriptor, place.index, offset, place.scalar_offset]);
        args.extend_from_slice(data);
        let dwords = results + u32::from(transfer.status.is_some());
        if transfer.status.is_some() {
            // Only a fault writes the status word, and then nothing writes the rest.
            args.extend(std::iter::repeat_n(self.builder.int(0), dwords as usize));
        }
        let ty = match dwords {
            0 => Type::VOID,
            1 => Type::I32,
            2 => Type::I64,
            _ => Type::I32.vector(dwords),
        };
        let op =
            Op::Target(TargetOp::Buffer(BufferAccess { opcode: opcode as u16, ..place.access }));
        let result = match place.access.is_constant {
            true => self.builder.emit(op, ty, &args, Flags::NONE),
            false => self.builder.append(op, ty, &args, Flags::NONE),
        };
        if let Some(status) = &mut transfer.status {
            let word = self.builder.dword(result, results);
            *status = self.builder.or(*status, word);
        }
        Some((0..results).map(|index| self.builder.dword(result, index)).collect())
    }

    /// Moves plain bytes by the widest instructions of one column of [`PIECES`].
    pub(super) fn in_pieces(
        &mut self,
        transfer: &mut Transfer,
        ty: Type,
        column: usize,
        data: &[Value],
    ) -> Option<Parts> {
        let (size, mut done, mut loaded) = (ty.bits() / 8, 0, Parts::new());
        while done < size {
            let usable = |&(bytes, opcodes): &(u32, [Option<Opcode>; 3])| {
                let opcode = opcodes[column].filter(|&opcode| self.cx.target.supports(opcode))?;
                let works = bytes != 12 || self.cx.target.has(Feature::ThreeDwordAccess);
                (works && bytes <= size - done && done % 4 == 0).then_some((bytes, opcode))
            };
            let (bytes, opcode) = PIECES.iter().find_map(usable)?;
            let dwords = bytes.div_ceil(4);
            let stored = data.get(done as usize / 4..).and_then(|rest| rest.get(..dwords as usize));
            let results = if stored.is_some() { 0 } else { dwords };
            loaded.extend(self.buffer_instruction(
                transfer,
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
        transfer: &mut Transfer,
        ty: Type,
        table: &[[Opcode; 4]; 3],
        data: &[Value],
    ) -> Option<Parts> {
        let row = [32, 16].iter().position(|&bits| bits == ty.element_bits())?;
        let opcode = *table[row].get(ty.lanes() as usize - 1)?;
        let is_load = data.is_empty();
        if row == 0 || self.cx.target.supports(opcode) {
            let results = if is_load { ty.bits().div_ceil(32) } else { 0 };
            return self.buffer_instruction(transfer, opcode, 0, results, data);
        }
        let (opcode, results) =
            (table[2][ty.lanes() as usize - 1], if is_load { ty.lanes() } else { 0 });
        let channels: Parts =
            (0..ty.lanes() - results).map(|at| self.builder.field(data, 16 * at, 16)).collect();
        let loaded = self.buffer_instruction(transfer, opcode, 0, results, &channels)?;
        Some(if is_load {
            self.builder.join(Type::I16.vector(ty.lanes()), &loaded)
        } else {
            loaded
        })
    }
}
