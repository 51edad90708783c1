//! Joins two LDS accesses through one address register into a two-address instruction.
//!
//! The later of two loads moves up and the earlier of two stores moves down, and neither passes
//! anything else that could touch its bytes.

use crate::mir::{Dword, Function, Inst, Memory, Op, Operand, RegFile, Virtual};
use wavec_ir::IdMap;
use wavec_target::{Modifiers, Opcode, Target, Unit};

/// How many instructions apart the two may be.
const WINDOW: usize = 48;
/// The elements that one step of a strided form's offsets stands for.
const STRIDE: i32 = 64;

/// The plain and the strided two-address forms.
fn paired_forms(opcode: Opcode) -> Option<[Opcode; 2]> {
    use Opcode::*;
    Some(match opcode {
        ds_read_b32 => [ds_read2_b32, ds_read2st64_b32],
        ds_read_b64 => [ds_read2_b64, ds_read2st64_b64],
        ds_write_b32 => [ds_write2_b32, ds_write2st64_b32],
        ds_write_b64 => [ds_write2_b64, ds_write2st64_b64],
        _ => return None,
    })
}

fn is_candidate(inst: &Inst) -> bool {
    inst.opcode().and_then(paired_forms).is_some()
        && inst.memory != Memory::Ordered
        && inst.mods == Modifiers::offset(inst.mods.offset)
        && inst.srcs[0].as_virtual().is_some()
}

pub fn run(function: &mut Function, target: &Target) {
    let candidates =
        function.blocks.iter().flat_map(|block| &block.insts).filter(|inst| is_candidate(inst));
    if candidates.take(2).count() < 2 {
        return;
    }
    let mut definitions: IdMap<Dword, u8> = IdMap::filled(function.dwords.len(), 0);
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        for dword in inst.virtual_defs().flat_map(Virtual::dwords) {
            definitions[dword] = definitions[dword].saturating_add(1);
        }
    }
    let mut renamed: IdMap<Dword, Dword> = function.dwords.ids().collect();
    let mut is_gone = Vec::new();
    for block in function.blocks.ids() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        is_gone.clear();
        is_gone.resize(insts.len(), false);
        for first in 0..insts.len() {
            // A result that is part of a wider register, or of a carrier, would need a copy.
            let can_rename = |inst: &Inst| match inst.defs[0] {
                Operand::None => true,
                Operand::Virtual(result) => {
                    function.dwords[result.first].len == result.len
                        && result.dwords().all(|dword| definitions[dword] == 1)
                }
                _ => false,
            };
            if is_gone[first] || !is_candidate(&insts[first]) || !can_rename(&insts[first]) {
                continue;
            }
            let is_free = |at: usize| !is_gone[first + at] && can_rename(&insts[first + at]);
            let Some((at, mut pair)) = find_partner(&insts[first..], is_free, target) else {
                continue;
            };
            let (a, b) = (insts[first], insts[first + at]);
            let (kept, gone) =
                if let (Operand::Virtual(a), Operand::Virtual(b)) = (a.defs[0], b.defs[0]) {
                    let both = function.new_virtual(RegFile::Vector, a.len + b.len);
                    a.dwords()
                        .chain(b.dwords())
                        .zip(both.dwords())
                        .for_each(|(old, new)| renamed[old] = new);
                    pair.defs[0] = both.into();
                    (first, first + at)
                } else {
                    pair.srcs[2] = b.srcs[1];
                    (first + at, first)
                };
            insts[kept] = pair;
            is_gone[gone] = true;
        }
        let mut is_gone = is_gone.iter();
        insts.retain(|_| is_gone.next() == Some(&false));
        function.blocks[block].insts = insts;
    }
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        for src in &mut inst.srcs {
            if let Operand::Virtual(register) = src {
                register.first = renamed[register.first];
            }
        }
    }
}

/// The index of an access that can join `insts[0]`, and the first with the pair's opcode and offsets.
fn find_partner(
    insts: &[Inst],
    is_free: impl Fn(usize) -> bool,
    target: &Target,
) -> Option<(usize, Inst)> {
    let first = &insts[0];
    let info = first.opcode()?.info();
    for (at, other) in insts.iter().enumerate().take(WINDOW).skip(1) {
        let has_same_base =
            other.op == first.op && is_candidate(other) && other.srcs[0] == first.srcs[0];
        let is_apart =
            has_same_base && other.mods.offset.abs_diff(first.mods.offset) >= info.bytes.into();
        if is_apart
            && is_free(at)
            && let Some(pair) = join(first, other.mods.offset, target)
        {
            return Some((at, pair));
        }
        let is_obstacle = match other.op {
            Op::Machine(opcode) => {
                let passed = opcode.info();
                let reaches_lds = matches!(passed.unit, Unit::Lds | Unit::Flat);
                let is_disjoint_store = is_apart && info.store();
                passed.side_effect()
                    || passed.writes_exec()
                    || other.memory == Memory::Ordered
                    || reaches_lds && (passed.store() || info.store()) && !is_disjoint_store
            }
            Op::Copy | Op::Address(_) | Op::TableEntry(_) | Op::Absolute(_) => false,
            _ => true,
        };
        let overwrites = |def: &Operand| match *def {
            Operand::Virtual(def) => {
                first.virtual_srcs().any(|src| src.dwords().any(|a| def.dwords().any(|b| a == b)))
            }
            Operand::Physical { reg, .. } => reg != wavec_target::Reg::NULL,
            _ => false,
        };
        if is_obstacle || other.defs.iter().any(overwrites) {
            return None;
        }
    }
    None
}

fn join(first: &Inst, second_offset: i32, target: &Target) -> Option<Inst> {
    let opcode = first.opcode()?;
    let element = i32::from(opcode.info().bytes);
    let forms = paired_forms(opcode)?.into_iter().zip([element, element * STRIDE]);
    forms.filter(|form| target.supports(form.0)).find_map(|(opcode, step)| {
        let steps = |offset: i32| u8::try_from(offset / step).ok().filter(|_| offset % step == 0);
        let (offset, offset1) = (steps(first.mods.offset)?.into(), steps(second_offset)?);
        Some(Inst {
            op: Op::Machine(opcode),
            mods: Modifiers { offset, offset1, ..first.mods },
            ..*first
        })
    })
}
