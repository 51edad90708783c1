//! Loads from global memory that write LDS and no register.

use super::{Result, Splitter};
use wavec_ir::{Flags, Op, Space, TargetOp, Type, Value};
use wavec_target::Feature;
use wavec_target::Opcode::{self, *};

/// By bytes: the buffer load, the global load that takes the `lds` flag, and the one that needs none.
const LOADS: [(u64, [Opcode; 3]); 5] = [
    (1, [buffer_load_ubyte, global_load_ubyte, global_load_lds_ubyte]),
    (2, [buffer_load_ushort, global_load_ushort, global_load_lds_ushort]),
    (4, [buffer_load_dword, global_load_dword, global_load_lds_dword]),
    (12, [buffer_load_dwordx3, global_load_dwordx3, global_load_lds_dwordx3]),
    (16, [buffer_load_dwordx4, global_load_dwordx4, global_load_lds_dwordx4]),
];

impl Splitter<'_> {
    /// The row of [`LOADS`] for the call `value`, which moves `bytes` a lane to `lds`.
    pub(super) fn loads_into_lds(
        &self,
        value: Value,
        lds: Value,
        bytes: Value,
    ) -> Result<[Opcode; 3]> {
        let target = self.cx.target;
        if !target.has(Feature::LoadsIntoLds)
            || self.old[lds].ty != Type::pointer(Space::LOCAL)
            || self.old[value].ty != Type::VOID
        {
            return Err(self.unsupported(value));
        }
        let (bytes, is_wide) =
            (self.buffer_constant(bytes)?, target.has(Feature::WideLoadsIntoLds));
        let row = LOADS.iter().find(|row| row.0 == bytes && (bytes <= 4 || is_wide));
        row.map(|row| row.1).ok_or_else(|| {
            let sizes = if is_wide { "1, 2, 4, 12 or 16" } else { "1, 2 or 4" };
            self.error(format!("a load into LDS is of {sizes} bytes, not of {bytes}"))
        })
    }

    /// The arguments are the two pointers, the bytes to load, an offset for both pointers and the
    /// cache policy.
    pub(super) fn global_load_into_lds(&mut self, value: Value) -> Result {
        let (target, args) = (self.cx.target, self.old.args(value));
        let [_, flagged, own] = self.loads_into_lds(value, args[1], args[2])?;
        let opcode = if target.supports(own) { own } else { flagged };
        if self.old[args[0]].ty != Type::pointer(Space::GLOBAL) {
            return Err(self.unsupported(value));
        }
        let offset = self.buffer_constant(args[3])? as i32;
        let cache = self.buffer_constant(args[4])? as u8;
        let held =
            if offset >= 0 && target.holds_offset(opcode, offset.into()) { offset } else { 0 };
        let excess = i64::from(offset - held) as u64;
        let (mut pointer, lds) = (self.part(args[0]), self.dwords(args[1])[0]);
        if excess != 0 {
            let (ty, excess) = (self.builder.ty(pointer), self.builder.constant(Type::I64, excess));
            pointer = self.builder.emit(Op::PtrAdd, ty, &[pointer, excess], Flags::NONE);
        }
        let args = [pointer, self.builder.add(lds, excess), self.builder.int(held as u32)];
        let op = TargetOp::LoadIntoLds { opcode: opcode as u16, cache };
        self.builder.append(Op::Target(op), Type::VOID, &args, Flags::NONE);
        Ok(())
    }
}
