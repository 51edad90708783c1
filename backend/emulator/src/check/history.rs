//! What a wave has done lately, as far as the first ends of hazards go.

use wavec_target::{
    Counter, Dependency, Form, Hazard, HwregBits, Immediate, Modifiers, Opcode, Operand,
    OperandType, Reg, Remedy, Target, Unit,
};

use super::clause::Clause;
use super::pairs::ReadPairs;
use super::recent::Recent;
use crate::execute::{Step, registers};
use crate::wave::REGISTERS;

/// A moment, as the number of wait states or of instructions before it. Zero is long ago.
pub type Stamp = u64;
const LONG_AGO: Stamp = 1 << 10;

#[derive(Clone, Copy, Default)]
pub struct RegisterHistory {
    // In wait states: the end of the last instruction that did each thing to the register.
    pub(super) written: Stamp,
    pub(super) written_by_valu: Stamp,
    pub(super) written_by_salu: Stamp,
    pub(super) stored_wide: Stamp,
    pub(super) stored_wide_with_offset: Stamp,
    pub(super) read_by_vmem: Stamp,
    pub(super) read_by_smem: Stamp,
    /// In vector ALU instructions: the last write, if one of them made it.
    pub(super) valu_number: Stamp,
    /// In vector ALU instructions: the last that read or wrote it.
    pub(super) used_by_valu: Stamp,
    /// In transcendentals: the last write, if one of them made it.
    pub(super) transcendental_number: Stamp,
    /// The bits that the last write was of.
    pub(super) written_bits: u32,
}

pub struct History {
    pub(super) states: Stamp,
    pub(super) valus: Stamp,
    pub(super) transcendentals: Stamp,
    /// The vector ALU instructions up to this one have written their VGPRs.
    pub(super) settled: Stamp,
    registers: Vec<RegisterHistory>,
    /// The last two `s_setreg`s.
    pub(super) setregs: [Option<(HwregBits, Stamp)>; 2],
    /// Bit n: a scalar instruction wrote EXEC n vector ALU instructions ago.
    pub(super) exec_writes: u64,
    pub(super) stale_vccz: bool,
    pub(super) after_cmpx: bool,
    smem_in_flight: bool,
    /// Whether a scalar load may have returned since VCC was written.
    pub(super) smem_after_vcc: bool,
    // In wait states: the reads up to these moments are over.
    pub(super) vmem_reads_done: Stamp,
    pub(super) vmem_vgpr_reads_done: Stamp,
    pub(super) smem_reads_done: Stamp,
    pub(super) exec_read: bool,
    pub(super) float_atomic: Stamp,
    /// Whether the last access that was not flat was to LDS, and whether a branch has followed it.
    pub(super) last_access: Option<(bool, bool)>,
    pub(super) clause: Clause,
    /// The lane mask that was the last scalar to be read by the vector unit.
    last_mask: Operand,
    /// SGPRs overwritten just after they were read as a lane mask.
    pub(super) rewritten_masks: Vec<(Reg, Hazard)>,
    pub(super) recent: Recent,
    pub(super) pairs: ReadPairs,
    /// The size of the wave's share of the vector file.
    pub(super) allocated: u32,
}

impl History {
    pub fn new(target: &Target, allocated: u32) -> Self {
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
            vmem_vgpr_reads_done: 0,
            smem_reads_done: 0,
            exec_read: false,
            float_atomic: 0,
            last_access: None,
            clause: Clause::default(),
            last_mask: Operand::None,
            rewritten_masks: Vec::new(),
            recent: Recent::new(target),
            pairs: ReadPairs::default(),
            allocated,
        }
    }
}

/// Whether a unit's accesses are to LDS, or to other memory. A flat access is neither.
pub fn is_lds_side(unit: Unit) -> Option<bool> {
    matches!(unit, Unit::Lds | Unit::Buffer | Unit::Global | Unit::Scratch)
        .then_some(unit == Unit::Lds)
}

pub fn is_setreg(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
}

impl History {
    #[inline]
    pub fn of(&self, reg: Reg) -> &RegisterHistory {
        &self.registers[usize::from(reg.0)]
    }

    #[inline]
    pub fn record(&mut self, target: &Target, step: &Step) {
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        let is_valu = info.unit == Unit::Valu;
        self.states += u64::from(step.wait_states);
        if is_valu {
            self.recent.record(self.states, inst);
            self.valus += 1;
            self.transcendentals += u64::from(info.transcendental());
            self.exec_writes <<= 1;
            self.after_cmpx =
                info.writes_exec() || (self.after_cmpx && inst.opcode == Opcode::v_nop);
            for reg in step.reads.iter().chain(&step.writes) {
                self.registers[usize::from(reg.0)].used_by_valu = self.valus;
            }
        } else if info.unit == Unit::LdsDirect {
            self.settled = self.settled.max(self.valus - u64::from(inst.mods.direct_waits().valu));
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
        self.vmem_vgpr_reads_done = self.vmem_vgpr_reads_done.max(self.vmem_reads_done);
        self.record_branches(step);
        if target.hazard(Hazard::MaskThenSaluWrite).is_some() {
            self.record_masks(step);
        }
        if target.hazard(Hazard::ReadPairThenSaluWrite).is_some() {
            self.pairs.record(step);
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
        if unit.is_vmem() && registers(inst.srcs[2]).count() > 2 {
            for reg in registers(inst.srcs[2]) {
                let history = &mut self.registers[usize::from(reg.0)];
                match inst.srcs[3].register() {
                    Some(_) => history.stored_wide_with_offset = self.states,
                    None => history.stored_wide = self.states,
                }
            }
        }
    }

    /// Notes the reads of scalar registers that go on after their instruction, and what ends them.
    #[inline]
    fn record_scalar_reads(&mut self, target: &Target, step: &Step) {
        let (inst, info, now) = (&step.inst, step.inst.opcode.info(), self.states);
        let immediate = inst.mods.offset as u16;
        let scalar_reads = step.reads.iter().copied().filter(|reg| !reg.is_vgpr());
        match info.unit {
            Unit::Valu => {
                (self.vmem_reads_done, self.float_atomic) = (now, 0);
                self.exec_read &= inst.defs.iter().all(|def| def.is_none() || def.is_vgpr());
            }
            Unit::Salu if inst.opcode == Opcode::s_waitcnt_depctr => {
                if Dependency::VmVsrc.count(immediate) == 0 {
                    self.vmem_reads_done = now;
                }
                self.exec_read &= Dependency::SaSdst.count(immediate) != 0;
            }
            Unit::Salu => match target.waits_of(inst) {
                Some(counts) => {
                    self.float_atomic = 0;
                    if counts[Counter::Lgkm] == 0 {
                        (self.smem_reads_done, self.smem_in_flight) = (now, false);
                    }
                    if inst.opcode == Opcode::s_waitcnt && immediate == 0 {
                        self.vmem_reads_done = now;
                    }
                }
                None => {
                    if inst.form != Form::Sopp && inst.opcode != Opcode::s_version {
                        self.smem_reads_done = now;
                    }
                    self.exec_read |= info.reads_exec()
                        || registers(target.exec()).any(|half| step.reads.contains(&half));
                }
            },
            Unit::Smem => {
                scalar_reads.for_each(|reg| self.registers[usize::from(reg.0)].read_by_smem = now);
                (self.smem_in_flight, self.smem_after_vcc) = (true, true);
            }
            Unit::Export => (self.exec_read, self.vmem_vgpr_reads_done) = (true, now),
            Unit::LdsDirect => {}
            Unit::Lds | Unit::Buffer | Unit::Image | Unit::Flat | Unit::Global | Unit::Scratch => {
                for reg in step.reads.iter().copied().chain(registers(target.exec())) {
                    self.registers[usize::from(reg.0)].read_by_vmem = now;
                }
                self.exec_read = true;
                if info.adds_floats() || info.atomic() && inst.opcode.name().contains("atomic_f") {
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
        let is_scalar = |operand: &Operand| {
            matches!(operand, Operand::Literal(_))
                || operand.register().is_some_and(|it| !it.is_vgpr())
        };
        // Any other scalar that the vector unit reads takes the mask's place.
        let replaces = info.unit == Unit::Valu && inst.srcs.iter().any(is_scalar);
        if replaces {
            self.last_mask = Operand::None;
        }
        self.rewritten_masks.retain(|(reg, _)| !step.writes.contains(reg));
        for reg in registers(self.last_mask).filter(|reg| step.writes.contains(reg)) {
            let hazard = match (info.unit == Unit::Valu, reg.is_sgpr()) {
                (true, true) => Hazard::MaskThenValuWrite,
                (true, false) => Hazard::MaskThenValuWriteVcc,
                (false, _) if info.unit == Unit::Salu => Hazard::MaskThenSaluWrite,
                (false, _) => continue,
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
}

/// The bits of each register that an operand takes, given its bit of `op_sel`.
pub fn bits_of(ty: OperandType, op_sel: u8) -> u32 {
    match ty.is_16_bit() {
        true => 0xffff << if op_sel == 0 { 0 } else { 16 },
        false => u32::MAX,
    }
}
