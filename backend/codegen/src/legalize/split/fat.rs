//! Pointers into buffers. From the lowest dword, one holds an offset, an index if it is strided,
//! and a descriptor.

use super::buffer::{Place, Transfer, atomic_opcodes};
use super::layout::leaf_parts;
use super::{Parts, Result, Splitter};
use crate::edit::{Insertions, Replacements};
use wavec_ir::{Access, AtomicOp, Body, BufferAccess, Flags, Op, Ordering, Space, Type, Value};
use wavec_target::Feature;

const DESCRIPTOR_DWORDS: usize = 4;

pub fn is_fat(ty: Type) -> bool {
    matches!(ty.space(), Some(Space::BUFFER_FAT | Space::BUFFER_STRIDED))
}

/// Lets a phi carry a pointer's dwords apart, so that the descriptor stays uniform while the offset varies.
pub fn split_fat_phis(body: &mut Body) {
    let (mut insertions, mut replacements) = (Insertions::default(), Replacements::default());
    for block in body.blocks.ids() {
        let count = body.phis(block).len();
        for index in 0..count {
            let phi = body.blocks[block].insts[index];
            let ty = body[phi].ty;
            if !is_fat(ty) || ty.is_vector() {
                continue;
            }
            let dwords = Type::I32.vector(ty.bits() / 32);
            let mut incoming: Vec<_> = body.incoming(phi).collect();
            for (from, value) in &mut incoming {
                *value = insertions.at_end(body, *from, |it| it.reinterpret(*value, dwords));
            }
            let carried = body.make_phi(dwords, &incoming, body[phi].line);
            body.blocks[block].insts[index] = carried;
            let whole = insertions.before(body, (block, count), |it| it.reinterpret(carried, ty));
            replacements.set(phi, whole);
        }
    }
    insertions.apply(body);
    replacements.apply(body);
}

fn atomic_name(op: Op) -> Option<&'static str> {
    let Op::Atomic(op, _) = op else { return Some("cmpswap") };
    Some(match op {
        AtomicOp::Xchg => "swap",
        AtomicOp::Add => "add",
        AtomicOp::Sub => "sub",
        AtomicOp::And => "and",
        AtomicOp::Or => "or",
        AtomicOp::Xor => "xor",
        AtomicOp::Max => "smax",
        AtomicOp::Min => "smin",
        AtomicOp::UMax => "umax",
        AtomicOp::UMin => "umin",
        AtomicOp::UIncWrap => "inc",
        AtomicOp::UDecWrap => "dec",
        _ => return None,
    })
}

impl Splitter<'_> {
    /// Makes `value` a pointer to the start of a buffer, or else the descriptor itself.
    pub(super) fn define_at_start(&mut self, value: Value, descriptor: &[Value]) -> Result {
        let zeros = self.old[value].ty.bits() as usize / 32 - DESCRIPTOR_DWORDS;
        let mut dwords = Parts::from_elem(self.builder.int(0), zeros);
        dwords.extend_from_slice(descriptor);
        self.define_from_dwords(value, &dwords)
    }

    /// An addition of bytes, or a cast from a descriptor.
    pub(super) fn fat_pointer(&mut self, value: Value) -> Result {
        let (inst, args) = (self.old[value], self.old.args(value));
        let mut dwords = self.dwords(args[0]);
        match (inst.op, self.old[args[0]].ty.space()) {
            _ if inst.ty.is_vector() => Err(self.unsupported(value)),
            (Op::AddrSpaceCast, Some(Space::BUFFER_RESOURCE)) => {
                self.define_at_start(value, &dwords)
            }
            (Op::PtrAdd, _) => {
                dwords[0] = self.builder.add(dwords[0], self.part(args[1]));
                self.define_from_dwords(value, &dwords)
            }
            _ => Err(self.unsupported(value)),
        }
    }

    /// An atomic load or store passes the caches as a volatile one does, and fences give any order.
    pub(super) fn fat_access(&mut self, value: Value, access: Access) -> Result {
        let (inst, args) = (self.old[value], self.old.args(value));
        let fence = |this: &mut Self, ordering, is_needed: bool| {
            let op = Op::Fence(Access { ordering, volatile: false, ..access });
            is_needed.then(|| this.builder.append(op, Type::VOID, &[], Flags::NONE));
        };
        let mut dwords = self.dwords(args[0]);
        let descriptor = self.builder.tuple(&dwords[dwords.len() - DESCRIPTOR_DWORDS..]);
        dwords.truncate(dwords.len() - DESCRIPTOR_DWORDS);
        let (zero, volatile) = (self.builder.int(0), !access.is_simple());
        let indexed = dwords.len() > 1;
        let buffer =
            BufferAccess { opcode: 0, indexed, cache: 0, volatile, is_constant: false, format: 0 };
        let index = dwords.get(1).copied().unwrap_or(zero);
        let place =
            Place { access: buffer, descriptor, index, offset: dwords[0], scalar_offset: zero };
        let transfer = &mut Transfer { place, status: None };

        fence(self, Ordering::Release, access.ordering.releases());
        let parts = match inst.op {
            Op::Load(_) => self.fat_leaves(transfer, inst.ty, access, None)?,
            Op::Store(_) => {
                self.fat_leaves(transfer, self.old[args[1]].ty, access, Some(args[1]))?
            }
            op => {
                let data: Parts =
                    args[1..].iter().rev().flat_map(|&arg| self.dwords(arg)).collect();
                let (opcodes, results) =
                    (atomic_name(op).and_then(atomic_opcodes), inst.ty.bits() / 32);
                let opcode = opcodes.and_then(|it| it.get(results as usize - 1).copied());
                let old =
                    opcode.and_then(|it| self.buffer_instruction(transfer, it, 0, results, &data));
                old.map(|old| self.builder.separate(inst.ty, &old))
            }
        };
        fence(self, Ordering::Acquire, access.ordering.acquires());
        self.define(value, &parts.ok_or_else(|| self.unsupported(value))?)
    }

    /// Stores `stored`, or else loads a `ty` and gives its parts.
    fn fat_leaves(
        &mut self,
        transfer: &mut Transfer,
        ty: Type,
        access: Access,
        stored: Option<Value>,
    ) -> Result<Option<Parts>> {
        let (target, start) = (self.cx.target, transfer.place.offset);
        let any_address =
            target.has(Feature::UnalignedAccessMode) && target.has(Feature::UnalignedGlobalAccess);
        let (all, mut loaded) = (stored.map(|it| self.parts(it)).unwrap_or_default(), Parts::new());
        let mut rest = &all[..];
        for (leaf, offset) in self.leaves(ty)? {
            let data =
                rest.split_off(..leaf_parts(leaf)).map(|parts| self.builder.join(leaf, parts));
            let size = leaf.bits().div_ceil(8);
            let align =
                if any_address { 4 } else { access.at_offset(offset).align().min(4) as u32 };
            let (mut bytes, mut done) = (Vec::new(), 0);
            while done < size {
                let piece = match size - done {
                    left @ 4.. if align == 4 => left.min(16) / 4 * 4,
                    left => 1 << left.min(align).ilog2(),
                };
                let field = |at| {
                    data.as_ref()
                        .map(|it| self.builder.field(it, 8 * (done + at), 8 * piece.min(4)))
                };
                let fields: Parts = (0..piece).step_by(4).filter_map(field).collect();
                transfer.place.offset = self.builder.add(start, offset + u64::from(done));
                let column = usize::from(stored.is_some());
                let Some(dwords) = self.in_pieces(transfer, Type::int(8 * piece), column, &fields)
                else {
                    return Ok(None);
                };
                for dword in dwords {
                    bytes.extend((0..piece.min(4) as u8).map(|at| self.builder.byte(dword, at)));
                }
                done += piece;
            }
            if stored.is_none() {
                let dwords = self.builder.gather_all(&bytes);
                loaded.extend(self.builder.separate(leaf, &dwords));
            }
        }
        Ok(Some(loaded))
    }
}
