//! The prologue and epilogues of a callable function.
//!
//! The preserved VGPRs that the function writes are saved at the end of its frame. Preserved SGPRs
//! go to unused SGPRs, or else to lanes after those of the spilled ones. A VGPR with such lanes is
//! saved whole, since the caller's inactive lanes may hold values. All this is addressed from the
//! stack pointer as the caller left it; only a function that calls moves it, and keeps the old one
//! as its frame pointer.

use super::{DESCRIPTOR_DWORDS, DWORD_BYTES, Lane, Stack};
use crate::allocate::Registers;
use crate::context::Context;
use crate::mir::{Function, Inst, Op, Operand, RegFile, RegSet};
use crate::spill::out_of_registers;
use wavec_ir::Error;
use wavec_target::{Feature, Opcode, Reg};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Save,
    Restore,
}

struct Saves<'a> {
    cx: &'a Context<'a>,
    stack: Stack,
    /// Registers, each with its offset in the frame.
    active_lanes: Vec<(Reg, u32)>,
    all_lanes: Vec<(Reg, u32)>,
    /// SGPRs, each with the SGPR or the lane that keeps it.
    copied: Vec<(Reg, Reg)>,
    sgprs: Vec<(Reg, Lane)>,
    /// Two SGPRs for EXEC and a third for an address, which hold nothing at entry or return.
    spare: Reg,
}

/// Adds the epilogues, and gives the prologue.
pub fn enclose(function: &mut Function, cx: &Context) -> Result<Vec<Inst>, Error> {
    let saves = Saves::plan(function, cx)?;
    super::finish_layout(function, cx)?;
    let convention = cx.plan.convention;
    let stack_pointer = Operand::physical(convention.stack_pointer, 1);

    let (mut prologue, mut epilogue) = (Vec::new(), Vec::new());
    saves.move_vgprs(&mut prologue, Direction::Save);
    prologue.extend(saves.sgprs.iter().map(|&(reg, lane)| lane.write(Operand::physical(reg, 1))));
    prologue.extend(saves.copied.iter().map(|&(reg, keeper)| move_sgpr(keeper, reg)));
    if function.frame.has_calls {
        let addends = [stack_pointer, saves.stack.distance(function.frame.size)];
        prologue.push(move_sgpr(convention.frame_pointer, convention.stack_pointer));
        prologue.push(Inst::machine(Opcode::s_add_i32, &[stack_pointer], &addends));
        epilogue.push(move_sgpr(convention.stack_pointer, convention.frame_pointer));
    }
    epilogue.extend(saves.copied.iter().map(|&(reg, keeper)| move_sgpr(reg, keeper)));
    epilogue.extend(saves.sgprs.iter().map(|&(reg, lane)| lane.read(Operand::physical(reg, 1))));
    saves.move_vgprs(&mut epilogue, Direction::Restore);

    for block in function.blocks.iter_mut() {
        if let Some(last) = block.insts.pop_if(|inst| matches!(inst.op, Op::Return(_))) {
            block.insts.extend(&epilogue);
            block.insts.push(last);
        }
    }
    Ok(prologue)
}

impl<'a> Saves<'a> {
    /// Chooses what to save and where, and grows the frame by it.
    fn plan(function: &mut Function, cx: &'a Context<'a>) -> Result<Self, Error> {
        let convention = cx.plan.convention;
        let registers = Registers::new(cx, function);
        let calls = function.boundaries.iter().skip(1);
        let written = calls.fold(function.written_registers(), |set, call| set | call.writes);
        let agprs = preserved_agprs(cx);
        let mut saved = (written & (registers.preserved | agprs))
            - function.frame.lane_registers
            - function.frame.strict_registers;
        cx.plan.results.iter().for_each(|&(reg, len)| saved.remove(reg, len));
        saved.remove(convention.return_address, 2);
        saved.remove(convention.stack_pointer, 1);
        if function.frame.has_calls {
            saved.insert(convention.frame_pointer, 1);
        }
        let vgprs = saved & (RegSet::file(RegFile::Vector) | agprs);

        let mut idle = idle_sgprs(function, cx, &registers);
        let is_spare = |first: &Reg| (0..3).all(|offset| idle.contains(first.offset(offset)));
        let spare = idle.iter().filter(|first| first.0 % 2 == 0).find(is_spare);
        let spare = spare.ok_or_else(|| out_of_registers(function, RegFile::Scalar))?;
        idle.remove(spare, 3);
        let keepers = (idle & registers.allocatable & registers.survivors) - written;
        let copied: Vec<_> = (saved - vgprs).iter().zip(keepers.iter()).collect();
        copied.iter().for_each(|&(reg, _)| saved.remove(reg, 1));

        let (frame, wave_size) = (function.frame, cx.target.wave_size());
        let slots = frame.sgpr_spills..frame.sgpr_spills + (saved - vgprs).count();
        let count = slots.end.div_ceil(wave_size) as usize;
        let unused = registers.fit_for_lanes - written;
        let holders: Vec<Reg> =
            frame.lane_registers.iter().chain(unused.iter()).take(count).collect();
        if holders.len() < count {
            return Err(out_of_registers(function, RegFile::Vector));
        }
        let lane =
            |slot| Lane { register: holders[(slot / wave_size) as usize], index: slot % wave_size };

        let whole = holders.iter().copied().chain(frame.strict_registers.iter());
        let frame = &mut function.frame;
        frame.sgpr_spills = slots.end;
        let mut place = |reg| {
            let offset = frame.size.next_multiple_of(DWORD_BYTES);
            frame.size = offset + DWORD_BYTES;
            frame.vgpr_spills += 1;
            (reg, offset)
        };
        Ok(Self {
            cx,
            stack: Stack::new(cx, Some(convention.stack_pointer)),
            active_lanes: vgprs.iter().map(&mut place).collect(),
            all_lanes: whole.map(&mut place).collect(),
            sgprs: (saved - vgprs).iter().zip(slots.map(lane)).collect(),
            copied,
            spare,
        })
    }

    fn move_vgprs(&self, code: &mut Vec<Inst>, direction: Direction) {
        let move_all = |code: &mut Vec<Inst>, registers: &[(Reg, u32)]| {
            for &(reg, offset) in registers {
                let slot = self.stack.reach_through(self.spare.offset(2), code, offset);
                code.push(match direction {
                    Direction::Save => slot.store(Operand::physical(reg, 1)),
                    Direction::Restore => slot.load(Operand::physical(reg, 1)),
                });
            }
        };
        move_all(code, &self.active_lanes);
        if !self.all_lanes.is_empty() {
            let len = self.cx.target.mask_dwords();
            let (old, exec) =
                (Operand::physical(self.spare, len), Operand::physical(Reg::EXEC, len));
            let (enable, restore) = match len {
                1 => (Opcode::s_or_saveexec_b32, Opcode::s_mov_b32),
                _ => (Opcode::s_or_saveexec_b64, Opcode::s_mov_b64),
            };
            code.push(Inst::machine(enable, &[old], &[Operand::integer(u32::MAX)]));
            move_all(code, &self.all_lanes);
            code.push(Inst::machine(restore, &[exec], &[old]));
        }
    }
}

/// Memory instructions reach these as they do VGPRs.
fn preserved_agprs(cx: &Context) -> RegSet {
    let first = cx.plan.convention.first_preserved_agpr;
    let end = if cx.target.has(Feature::UnifiedVgprs) { cx.target.limits().vgprs } else { 0 };
    RegSet::run(Reg::agpr(first), end.saturating_sub(first.into()))
}

fn move_sgpr(to: Reg, from: Reg) -> Inst {
    Inst::machine(Opcode::s_mov_b32, &[Operand::physical(to, 1)], &[Operand::physical(from, 1)])
}

/// The SGPRs that no caller or callee relies on.
fn idle_sgprs(function: &Function, cx: &Context, registers: &Registers) -> RegSet {
    let mut idle = RegSet::run(Reg::sgpr(0), cx.target.limits().sgprs) - registers.preserved;
    idle.remove(cx.plan.convention.scratch_descriptor, DESCRIPTOR_DWORDS);
    function.boundaries.iter().fold(idle, |idle, it| idle - it.reads - it.writes)
}
