//! Checks the description's hazard rules against what a wave has just executed.
//!
//! The description says which hazards a processor has and how much must come between their ends.
//! This file knows the two ends of each.

use wavec_target::{
    Counter, Dependency, Extension, Flags, Form, Hazard, HazardRule, HwField, HwRegister,
    HwregBits, Immediate, Inst, Modifiers, Opcode, Operand, OperandType, Reg, Remedy, Target, Unit,
};

use super::clause::Clause;
use crate::execute::{Step, registers};
use crate::wave::REGISTERS;

/// A moment, as the number of wait states or of instructions before it. Zero is long ago.
type Stamp = u64;
const LONG_AGO: Stamp = 1 << 10;

#[derive(Clone, Copy, Default)]
struct RegisterHistory {
    // In wait states: the end of the last instruction that did each thing to the register.
    written: Stamp,
    written_by_valu: Stamp,
    written_by_salu: Stamp,
    stored_wide: Stamp,
    read_by_vmem: Stamp,
    read_by_smem: Stamp,
    /// In vector ALU instructions: the last write, if one of them made it.
    valu_number: Stamp,
    /// In transcendentals: the last write, if one of them made it.
    transcendental_number: Stamp,
    /// The bits that the last write was of.
    written_bits: u32,
}

pub struct History {
    states: Stamp,
    valus: Stamp,
    transcendentals: Stamp,
    /// The vector ALU instructions up to this one have written their VGPRs.
    settled: Stamp,
    registers: Vec<RegisterHistory>,
    /// The last two `s_setreg`s.
    setregs: [Option<(HwregBits, Stamp)>; 2],
    /// Bit n: a scalar instruction wrote EXEC n vector ALU instructions ago.
    exec_writes: u64,
    stale_vccz: bool,
    after_cmpx: bool,
    smem_in_flight: bool,
    /// Whether a scalar load may have returned since VCC was written.
    smem_after_vcc: bool,
    // In wait states: the reads up to these moments are over.
    vmem_reads_done: Stamp,
    smem_reads_done: Stamp,
    exec_read: bool,
    float_atomic: Stamp,
    /// Whether the last access that was not flat was to LDS, and whether a branch has followed it.
    last_access: Option<(bool, bool)>,
    clause: Clause,
    /// The lane mask that was the last scalar to be read by the vector unit.
    last_mask: Operand,
    /// SGPRs overwritten just after they were read as a lane mask.
    rewritten_masks: Vec<(Reg, Hazard)>,
}

impl Default for History {
    fn default() -> Self {
        History {
            states: LONG_AGO,
            valus: LONG_AGO,
            transcendentals: LONG_AGO,
            settled: 0,
            registers: vec![RegisterHistory::default(); REGISTERS],
            setregs: [None; 2],
            exec_writes: 0,
            stale_vccz: false,
            after_cmpx: false,
            smem_in_flight: false,
            smem_after_vcc: false,
            vmem_reads_done: 0,
            smem_reads_done: 0,
            exec_read: false,
            float_atomic: 0,
            last_access: None,
            clause: Clause::default(),
            last_mask: Operand::None,
            rewritten_masks: Vec::new(),
        }
    }
}

fn is_dpp(inst: &Inst) -> bool {
    matches!(inst.mods.extension(), Extension::Dpp(_) | Extension::Dpp8(_))
}

/// Whether a unit's accesses are to LDS, or to other memory. A flat access is neither.
fn is_lds_side(unit: Unit) -> Option<bool> {
    matches!(unit, Unit::Lds | Unit::Buffer | Unit::Global | Unit::Scratch)
        .then_some(unit == Unit::Lds)
}

fn is_setreg(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
}

impl History {
    /// Whether `inst` can be the second end of `hazard`.
    pub fn can_breach(hazard: Hazard, inst: &Inst) -> bool {
        use Opcode::*;
        let (opcode, info, key) = (inst.opcode, inst.opcode.info(), inst.opcode.name());
        match hazard {
            Hazard::PartialVccThenBranch | Hazard::SmemThenVccBranch => {
                info.branch() && info.reads_vcc()
            }
            Hazard::ValuSgprThenSmem | Hazard::ReplayedScalarClause => info.unit == Unit::Smem,
            Hazard::SaluSgprThenBufferSmem => key.starts_with("s_buffer"),
            Hazard::VmemReadThenScalarWrite => !info.unit.is_vector(),
            Hazard::SmemReadThenValuWrite | Hazard::ExecReadThenValuWrite => {
                info.unit == Unit::Valu
            }
            Hazard::LdsAndVmemAcrossBranch => is_lds_side(info.unit).is_some(),
            Hazard::BranchDistance => info.immediate == Immediate::Branch,
            Hazard::FloatAtomicThenDenormMode => opcode == s_denorm_mode,
            Hazard::ValuSgprThenVmem | Hazard::ReplayedClause => info.unit.is_vmem(),
            Hazard::ValuSgprThenLaneSelect => matches!(opcode, v_readlane_b32 | v_writelane_b32),
            Hazard::ValuVccThenDivFmas => matches!(opcode, v_div_fmas_f32 | v_div_fmas_f64),
            Hazard::SetregThenGetreg => opcode == s_getreg_b32,
            Hazard::SetregThenSetreg => is_setreg(opcode),
            Hazard::SetregVskipThenVector => info.unit.is_vector(),
            Hazard::SetregTrapstsThenRfe => key.starts_with("s_rfe"),
            Hazard::VgprThenDpp | Hazard::ValuExecThenDpp => is_dpp(inst),
            Hazard::M0ThenMessage => {
                matches!(opcode, s_sendmsg | s_sendmsghalt | s_ttracedata)
                    || inst.mods.has(Flags::GDS)
            }
            Hazard::M0ThenIndex => {
                key.starts_with("s_movrel") || key.contains("addtid") || inst.mods.has(Flags::LDS)
            }
            Hazard::CmpxThenPermlane => key.starts_with("v_permlane"),
            Hazard::WideStoreThenOverwrite
            | Hazard::TranscendentalThenValu
            | Hazard::PartialForwarding => info.unit == Unit::Valu,
            Hazard::WideMadOverlap => matches!(opcode, v_mad_u64_u32 | v_mad_i64_i32),
            Hazard::MaskThenSaluWrite
            | Hazard::MaskThenValuWrite
            | Hazard::MaskThenValuWriteVcc => {
                matches!(info.unit, Unit::Salu | Unit::Valu)
            }
            // Matrix instructions have no meaning here, so the first end never executes.
            _ => false,
        }
    }

    fn of(&self, reg: Reg) -> &RegisterHistory {
        &self.registers[usize::from(reg.0)]
    }

    /// Whether `step`, which can breach `hazard`, does so if it executes now.
    #[inline]
    pub fn is_breached(
        &self,
        target: &Target,
        hazard: Hazard,
        rule: &HazardRule,
        step: &Step,
    ) -> bool {
        let Step { inst, reads, writes, .. } = step;
        let needed = if let Remedy::WaitStates(count) = rule.remedy { count.into() } else { 0 };
        let too_soon = |stamp: Stamp| self.states - stamp < needed;
        let valu_wrote = |reg: Reg| too_soon(self.of(reg).written_by_valu);
        let after_setreg = |matches: &dyn Fn(HwregBits) -> bool| {
            self.setregs.iter().flatten().any(|&(bits, stamp)| too_soon(stamp) && matches(bits))
        };
        // The vector ALU instructions since the unsettled write of each VGPR that is read.
        let unsettled = || {
            let histories = reads.iter().filter(|reg| reg.is_vgpr()).map(|&reg| self.of(reg));
            histories
                .filter(|it| it.valu_number > self.settled)
                .map(|it| (self.valus - it.valu_number, it))
        };
        match hazard {
            Hazard::PartialVccThenBranch => self.stale_vccz,
            Hazard::SmemThenVccBranch => self.smem_after_vcc,
            Hazard::SaluSgprThenBufferSmem => {
                reads.iter().any(|&reg| too_soon(self.of(reg).written_by_salu))
            }
            Hazard::VmemReadThenScalarWrite => writes.iter().any(|&reg| self.is_read_by_vmem(reg)),
            Hazard::SmemReadThenValuWrite => {
                writes.iter().any(|&reg| self.of(reg).read_by_smem > self.smem_reads_done)
            }
            Hazard::ExecReadThenValuWrite => self.exec_read && step.writes_exec,
            Hazard::LdsAndVmemAcrossBranch => {
                self.last_access
                    == is_lds_side(inst.opcode.info().unit).map(|is_lds| (!is_lds, true))
            }
            Hazard::BranchDistance => {
                matches!(rule.remedy, Remedy::OtherDistance(faulty) if inst.mods.offset == i32::from(faulty))
            }
            Hazard::FloatAtomicThenDenormMode => too_soon(self.float_atomic),
            Hazard::ValuSgprThenSmem => reads.iter().copied().any(valu_wrote),
            Hazard::ValuSgprThenVmem => {
                let scalars = reads.iter().copied().filter(|reg| !reg.is_vgpr());
                scalars.chain(registers(target.exec())).any(valu_wrote)
            }
            Hazard::ValuSgprThenLaneSelect => registers(inst.srcs[1]).any(valu_wrote),
            Hazard::ValuVccThenDivFmas => registers(target.vcc()).any(valu_wrote),
            Hazard::ValuExecThenDpp => registers(target.exec()).any(valu_wrote),
            Hazard::SetregThenGetreg | Hazard::SetregThenSetreg => {
                after_setreg(&|bits| bits.id == HwregBits::unpack(inst.mods.offset as u16).id)
            }
            Hazard::SetregVskipThenVector => after_setreg(&|HwregBits { id, bits }| {
                let vskip = target.hw_field(HwField::ModeVskip);
                vskip.is_some_and(|it| {
                    it.id == id && (bits.low..bits.low + bits.width).contains(&it.bits.low)
                })
            }),
            Hazard::SetregTrapstsThenRfe => after_setreg(&|bits| {
                target.hw_register_with_id(bits.id) == Some(HwRegister::Trapsts)
            }),
            Hazard::WideStoreThenOverwrite => {
                writes.iter().any(|&reg| too_soon(self.of(reg).stored_wide))
            }
            Hazard::VgprThenDpp => {
                reads.iter().any(|&reg| reg.is_vgpr() && too_soon(self.of(reg).written))
            }
            Hazard::M0ThenMessage | Hazard::M0ThenIndex => {
                let m0 = self.of(Reg::M0);
                too_soon(m0.written) && m0.written != m0.written_by_valu
            }
            Hazard::ReplayedClause | Hazard::ReplayedScalarClause => {
                self.clause.is_unsafe_with(step, usize::MAX)
            }
            Hazard::CmpxThenPermlane => self.after_cmpx,
            Hazard::TranscendentalThenValu => unsettled().any(|(between, history)| {
                between <= rule.window.valu.into()
                    && self.transcendentals - history.transcendental_number
                        <= rule.window.transcendental.into()
            }),
            // An overlap with the addend's high half spoils only the result's: see `spoiled`.
            Hazard::WideMadOverlap => {
                let sources = registers(inst.srcs[0]).chain(registers(inst.srcs[1]));
                sources
                    .chain(inst.srcs[2].register())
                    .any(|reg| reg.is_vgpr() && writes.contains(&reg))
            }
            Hazard::PartialForwarding => {
                let recent = unsettled().filter(|&(since, _)| since <= rule.window.valu.into());
                recent.into_iter().any(|(second, _)| {
                    let farthest = second + 1 + u64::from(rule.window.valu_between_writes);
                    unsettled().any(|(first, _)| {
                        first <= farthest
                            && (second + 1..=first).any(|ago| self.exec_writes >> ago & 1 != 0)
                    })
                })
            }
            Hazard::MaskThenSaluWrite
            | Hazard::MaskThenValuWrite
            | Hazard::MaskThenValuWriteVcc => self
                .rewritten_masks
                .iter()
                .any(|(reg, kind)| *kind == hazard && reads.contains(reg)),
            _ => false,
        }
    }

    #[inline]
    pub fn record(&mut self, target: &Target, step: &Step) {
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        let is_valu = info.unit == Unit::Valu;
        self.states += u64::from(step.wait_states);
        if is_valu {
            self.valus += 1;
            self.transcendentals += u64::from(info.transcendental());
            self.exec_writes <<= 1;
            self.after_cmpx =
                info.writes_exec() || (self.after_cmpx && inst.opcode == Opcode::v_nop);
        } else if info.unit.is_vector() {
            self.settled = self.valus;
        }
        for &reg in &step.writes {
            let history = &mut self.registers[usize::from(reg.0)];
            history.written = self.states;
            history.written_by_valu = if is_valu { self.states } else { history.written_by_valu };
            if info.unit == Unit::Salu {
                history.written_by_salu = self.states;
            }
            history.written_bits = bits_of(info.defs[0], inst.mods.op_sel & Modifiers::RESULT_HIGH);
            history.valu_number = if is_valu { self.valus } else { 0 };
            history.transcendental_number =
                if info.transcendental() { self.transcendentals } else { 0 };
            if reg == Reg::VCC || reg == Reg::VCC.offset(1) {
                self.stale_vccz = registers(target.vcc()).any(|half| !step.writes.contains(&half));
                self.smem_after_vcc = self.smem_in_flight;
            }
            self.exec_writes |= u64::from(reg == Reg::EXEC && !is_valu);
        }
        self.record_memory(step);
        self.record_scalar_reads(target, step);
        self.record_branches(step);
        if target.hazard(Hazard::MaskThenSaluWrite).is_some() {
            self.record_masks(step);
        }
        if is_setreg(inst.opcode) {
            self.setregs =
                [Some((HwregBits::unpack(inst.mods.offset as u16), self.states)), self.setregs[0]];
        } else if inst.opcode == Opcode::s_waitcnt_depctr {
            let drains = |dependency: Dependency| dependency.count(inst.mods.offset as u16) == 0;
            if drains(Dependency::VaVdst) {
                self.settled = self.valus;
            }
            let remedy = |hazard| target.hazard(hazard).map(|rule| rule.remedy);
            self.rewritten_masks.retain(
                |&(_, hazard)| !matches!(remedy(hazard), Some(Remedy::Depctr(it)) if drains(it)),
            );
        }
    }

    #[inline]
    fn record_memory(&mut self, step: &Step) {
        let (inst, unit) = (&step.inst, step.inst.opcode.info().unit);
        self.clause.record(step);
        if unit.is_vmem()
            && inst.srcs[3].register().is_none()
            && registers(inst.srcs[2]).count() > 2
        {
            for reg in registers(inst.srcs[2]) {
                self.registers[usize::from(reg.0)].stored_wide = self.states;
            }
        }
    }

    fn is_read_by_vmem(&self, reg: Reg) -> bool {
        self.of(reg).read_by_vmem > self.vmem_reads_done
    }

    /// Notes the reads of scalar registers that go on after their instruction, and what ends them.
    #[inline]
    fn record_scalar_reads(&mut self, target: &Target, step: &Step) {
        let (inst, info, now) = (&step.inst, step.inst.opcode.info(), self.states);
        let immediate = inst.mods.offset as u16;
        let scalar_reads = step.reads.iter().copied().filter(|reg| !reg.is_vgpr());
        match (info.unit, inst.opcode) {
            (Unit::Valu, _) => {
                (self.vmem_reads_done, self.float_atomic) = (now, 0);
                self.exec_read &= inst.defs.iter().all(|def| def.is_none() || def.is_vgpr());
            }
            (_, Opcode::s_waitcnt) => {
                self.float_atomic = 0;
                if target.unpack_waitcnt(immediate)[Counter::Lgkm] == 0 {
                    (self.smem_reads_done, self.smem_in_flight) = (now, false);
                }
                if immediate == 0 {
                    self.vmem_reads_done = now;
                }
            }
            (_, Opcode::s_waitcnt_vscnt | Opcode::s_waitcnt_vmcnt | Opcode::s_waitcnt_expcnt) => {
                self.float_atomic = 0
            }
            (_, Opcode::s_waitcnt_lgkmcnt) => {
                self.float_atomic = 0;
                if immediate == 0 {
                    self.smem_reads_done = now;
                }
            }
            (_, Opcode::s_waitcnt_depctr) => {
                if Dependency::VmVsrc.count(immediate) == 0 {
                    self.vmem_reads_done = now;
                }
                self.exec_read &= Dependency::SaSdst.count(immediate) != 0;
            }
            (Unit::Salu, _) => {
                if inst.form != Form::Sopp && inst.opcode != Opcode::s_version {
                    self.smem_reads_done = now;
                }
                self.exec_read |= info.reads_exec()
                    || registers(target.exec()).any(|half| step.reads.contains(&half));
            }
            (Unit::Smem, _) => {
                scalar_reads.for_each(|reg| self.registers[usize::from(reg.0)].read_by_smem = now);
                (self.smem_in_flight, self.smem_after_vcc) = (true, true);
            }
            (Unit::Export, _) => self.exec_read = true,
            (_, opcode) => {
                for reg in scalar_reads.chain(registers(target.exec())) {
                    self.registers[usize::from(reg.0)].read_by_vmem = now;
                }
                self.exec_read = true;
                if info.atomic()
                    && ["atomic_f", "atomic_add_f"].iter().any(|it| opcode.name().contains(it))
                {
                    self.float_atomic = now;
                }
            }
        }
    }

    #[inline]
    fn record_branches(&mut self, step: &Step) {
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        if let Some(is_lds) = is_lds_side(info.unit) {
            self.last_access = Some((is_lds, false));
        } else if info.immediate == Immediate::Branch {
            self.last_access = self.last_access.map(|(is_lds, _)| (is_lds, true));
        } else if info.branch() || inst.opcode == Opcode::s_waitcnt_vscnt && inst.mods.offset == 0 {
            // LLVM does not follow this hazard across calls and returns.
            self.last_access = None;
        }
    }

    fn record_masks(&mut self, step: &Step) {
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        let is_scalar = |operand: &Operand| match *operand {
            Operand::Reg { reg, .. } => !reg.is_vgpr(),
            other => matches!(other, Operand::Literal(_)),
        };
        // Any other scalar that the vector unit reads takes the mask's place.
        let replaces = info.unit == Unit::Valu && inst.srcs.iter().any(is_scalar);
        if replaces {
            self.last_mask = Operand::None;
        }
        self.rewritten_masks.retain(|(reg, _)| !step.writes.contains(reg));
        for reg in registers(self.last_mask).filter(|reg| step.writes.contains(reg)) {
            let hazard = match info.unit {
                Unit::Salu => Hazard::MaskThenSaluWrite,
                Unit::Valu if reg.is_sgpr() => Hazard::MaskThenValuWrite,
                Unit::Valu => Hazard::MaskThenValuWriteVcc,
                _ => continue,
            };
            self.rewritten_masks.push((reg, hazard));
        }
        if registers(self.last_mask).any(|reg| step.writes.contains(&reg)) {
            self.last_mask = Operand::None;
        }
        if let Some(at) = info.srcs.iter().position(|&ty| ty == OperandType::Mask) {
            self.last_mask = Some(inst.srcs[at])
                .filter(|mask| mask.register() != Some(Reg::EXEC))
                .unwrap_or_default();
        }
    }

    /// Whether a breach is of the part of its rule that LLVM follows too, and so is a fault.
    pub fn is_fault(&self, hazard: Hazard, rule: &HazardRule, step: &Step) -> bool {
        rule.llvm_follows
            && match hazard {
                Hazard::ReplayedClause | Hazard::ReplayedScalarClause => {
                    self.clause.is_unsafe_with(step, Clause::LLVM_REACH)
                }
                // LLVM takes the halves of a VGPR to be separate registers.
                Hazard::TranscendentalThenValu => {
                    let Inst { opcode, srcs, mods, .. } = step.inst;
                    (0..).zip(srcs).zip(opcode.info().srcs).any(|((at, src), ty)| {
                        registers(src).map(|reg| self.of(reg)).any(|history| {
                            history.transcendental_number != 0
                                && history.written_bits & bits_of(ty, mods.op_sel >> at & 1) != 0
                        })
                    })
                }
                // LLVM looks only at the results that an instruction names.
                Hazard::VmemReadThenScalarWrite => {
                    registers(step.inst.defs[0]).any(|reg| self.is_read_by_vmem(reg))
                }
                _ => true,
            }
    }

    /// The result register that a hazard leaves wrong, which is harmless if nothing uses it.
    pub fn spoiled(target: &Target, inst: &Inst) -> Option<Reg> {
        let hazard = Hazard::WideMadOverlap;
        let applies = target.hazard(hazard).is_some() && History::can_breach(hazard, inst);
        let low = inst.defs[0].register().filter(|_| applies)?;
        (registers(inst.srcs[2]).nth(1) == Some(low)).then(|| low.offset(1))
    }

    #[cold]
    pub fn complain(hazard: Hazard, rule: &HazardRule) -> String {
        let remedy = match rule.remedy {
            Remedy::WaitStates(count) => format!("{count} wait states"),
            Remedy::Depctr(dependency) => {
                format!("`s_waitcnt_depctr {:#x}`", dependency.wait_for_zero())
            }
            Remedy::ByPasses { .. } => "wait states".into(),
            Remedy::Valu => "a vector ALU instruction".into(),
            Remedy::Salu => "a scalar ALU instruction".into(),
            Remedy::StoreWait => "`s_waitcnt_vscnt null, 0`".into(),
            Remedy::OtherDistance(faulty) => format!("a distance other than {faulty:#x}"),
            Remedy::RewriteVcc => "a write of the whole of VCC".into(),
            Remedy::SeparateRegisters => "a result apart from the sources".into(),
        };
        format!("unresolved hazard {hazard:?}: it needs {remedy}")
    }
}

/// The bits of each register that an operand takes, given its bit of `op_sel`.
fn bits_of(ty: OperandType, op_sel: u8) -> u32 {
    match op_sel {
        _ if !ty.is_16_bit() => u32::MAX,
        0 => 0xffff,
        _ => 0xffff << 16,
    }
}
