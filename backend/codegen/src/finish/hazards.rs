//! Resolves the dependences that the hardware does not track.
//!
//! The description says which hazards a processor has, how long each lasts and what ends it. Here
//! each has two ends: [`Resolver::opens`] gives the registers that an instruction puts at risk, and
//! [`is_hit`] says whether a later one runs into them. Open risks flow along every edge.
//!
//! No function knows another's code. A risk that common instructions run into is resolved before a
//! call or return; every other is taken to be open on entry and after a call. A driver's code, which
//! a shader with results runs on into, takes none to be open.

use super::flow::{self, State};
use super::stream::{Insertions, Item, Role, Stream, mentions, overlap, span, wait_for_stores};
use smallvec::SmallVec;
use std::ops::Range;
use wavec_target::{
    CostClass, Counter, Dependency, Extension, Flags, Form, Hazard, HazardRule, HwField,
    HwRegister, HwregBits, Immediate, Inst, Opcode, Operand, OperandType, Reg, Remedy, Target,
    Unit,
};

const ALL_REGISTERS: Range<u16> = 0..u16::MAX;
const EXEC: Range<u16> = Reg::EXEC.0..Reg::EXEC.0 + 2;
const VCC: Range<u16> = Reg::VCC.0..Reg::VCC.0 + 2;
const M0: Range<u16> = Reg::M0.0..Reg::M0.0 + 1;

/// How far a hazard of more than two steps has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Opened,
    /// A mask has been overwritten, EXEC has since a VGPR was written, or a branch has passed.
    Armed,
    /// A run of scalar or of vector memory instructions has read, or written, these registers.
    RunReads {
        is_scalar: bool,
    },
    RunWrites {
        is_scalar: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Risk {
    /// Indexes `Resolver::rules`.
    rule: u8,
    /// For a hazard on a hardware register, its id.
    registers: Range<u16>,
    phase: Phase,
    /// Wait states since it opened, or vector ALU instructions if its rule has a window.
    age: u8,
    transcendentals: u8,
}

#[derive(Clone, Debug, Default)]
struct Risks(SmallVec<[Risk; 6]>);

impl Risks {
    fn add(&mut self, risk: Risk) -> bool {
        let is_new = !self.0.contains(&risk);
        if is_new {
            self.0.push(risk);
        }
        is_new
    }
}

impl State for Risks {
    fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |changed, risk| self.add(risk.clone()) | changed)
    }
}

/// Gives an instruction whose hazard no insertion resolves, if there is one.
pub fn run(stream: &mut Stream, target: &Target, is_entry: bool) -> Result<(), Opcode> {
    let (mut has_dpp, mut overlapping) = (false, None);
    let (mut has_buffer_smem, mut has_cmpx, mut may_follow_lds) = (false, false, !is_entry);
    for Item { inst, role } in &stream.items {
        let info = inst.opcode.info();
        has_dpp |= is_dpp(inst);
        has_buffer_smem |= is_buffer_smem(inst);
        has_cmpx |= info.unit == Unit::Valu && writes_exec(inst);
        may_follow_lds |= info.unit == Unit::Lds || matches!(role, Role::Call | Role::Return);
        if info.branch() && info.reads_vcc() {
            return Err(inst.opcode);
        }
        if matches!(inst.opcode, Opcode::v_mad_u64_u32 | Opcode::v_mad_i64_i32)
            && mentions(&inst.srcs, &span(inst.defs[0]))
        {
            overlapping = Some(inst.opcode);
        }
    }
    if let Some(opcode) = overlapping.filter(|_| target.hazard(Hazard::WideMadOverlap).is_some()) {
        return Err(opcode);
    }

    // These are opened all the time, so they are followed only where their far end occurs.
    let rules = target.hazards().filter(|&(hazard, _)| match hazard {
        Hazard::VgprThenDpp => has_dpp,
        Hazard::SaluSgprThenBufferSmem => has_buffer_smem,
        Hazard::ExecReadThenValuWrite => has_cmpx,
        Hazard::LdsAndVmemAcrossBranch => may_follow_lds,
        _ => true,
    });
    let rules: SmallVec<_> = rules.collect();
    let follows_all = rules.iter().any(|(hazard, _)| {
        matches!(
            hazard,
            Hazard::VgprThenDpp
                | Hazard::PartialForwarding
                | Hazard::MaskThenSaluWrite
                | Hazard::SaluSgprThenBufferSmem
                | Hazard::ExecReadThenValuWrite
        )
    });
    let resolver = Resolver { items: &stream.items, target, rules, follows_all, is_entry };
    let mut entry = Risks::default();
    if !is_entry {
        resolver.assume_unseen_code(&mut entry);
    }
    let insertions = flow::walk(stream, entry, |index, risks, insertions| {
        resolver.step(index, risks, insertions);
    });
    stream.insert(&insertions);
    Ok(())
}

struct Resolver<'a> {
    items: &'a [Item],
    target: &'a Target,
    rules: SmallVec<[(Hazard, HazardRule); 20]>,
    /// Whether even an ordinary ALU instruction may open a risk.
    follows_all: bool,
    is_entry: bool,
}

impl Resolver<'_> {
    fn step(&self, index: usize, risks: &mut Risks, insertions: &mut Insertions) {
        let item = &self.items[index];
        let issued = match item.role {
            Role::Label(_) | Role::DualSecond => return,
            Role::DualFirst => &self.items[index..index + 2],
            _ => std::slice::from_ref(item),
        };
        if !risks.0.is_empty() {
            while let Some(remedy) = self.remedy(issued, risks) {
                self.pass(&remedy, risks);
                insertions.push((index, Item::plain(remedy)));
            }
            self.pass(&item.inst, risks);
        }
        for Item { inst, .. } in issued {
            if self.follows_all || !is_ordinary(inst) {
                self.open(inst, risks);
            }
        }
        if item.role == Role::Call {
            self.assume_unseen_code(risks);
        }
    }

    /// An instruction that `issued` needs before it, if it needs any.
    fn remedy(&self, issued: &[Item], risks: &Risks) -> Option<Inst> {
        let leaves = matches!(issued[0].role, Role::Call | Role::Return);
        let runs_on = self.is_entry && issued[0].role == Role::Return;
        let (mut wait_states, mut dependencies) = (0, u16::MAX);
        for risk in &risks.0 {
            let (hazard, rule) = self.rules[usize::from(risk.rule)];
            let is_hit = runs_on && can_be_ended(hazard, rule.remedy)
                || issued.iter().any(|item| is_hit(hazard, risk, &item.inst, risks));
            let is_left_open = leaves && !is_assumed(hazard, risk.phase);
            match rule.remedy {
                _ if !is_hit && !is_left_open => {}
                // The call or return itself supplies one.
                Remedy::WaitStates(count) => {
                    wait_states = wait_states.max(count - risk.age - u8::from(!is_hit));
                }
                Remedy::Depctr(dependency) => dependencies &= dependency.wait_for_zero(),
                Remedy::Valu => return Some(self.harmless_valu(&issued[0].inst)),
                Remedy::Salu => return Some(harmless_salu()),
                Remedy::StoreWait => return Some(wait_for_stores()),
                // `is_hit` never holds for their hazards.
                _ => {}
            }
        }
        if dependencies != u16::MAX {
            return Some(Inst::immediate(Opcode::s_waitcnt_depctr, dependencies.into()));
        }
        let supplied = u32::from(wait_states).min(self.target.limits().nop_wait_states);
        if supplied > 0 {
            return Some(Inst::immediate(Opcode::s_nop, supplied as i32 - 1));
        }
        // LLVM's code does not take a mask to be held when it is entered.
        let holds_mask = |risk: &Risk| {
            self.rules[usize::from(risk.rule)].0 == Hazard::MaskThenSaluWrite
                && risk.phase == Phase::Opened
                && risk.registers != ALL_REGISTERS
        };
        let address = issued[0].inst.srcs[0].register();
        address.filter(|_| leaves && risks.0.iter().any(holds_mask)).map(displace_mask)
    }

    /// Copies a register that `inst` reads, and that so has no load in flight, onto itself.
    fn harmless_valu(&self, inst: &Inst) -> Inst {
        let valu = match inst.srcs[0] {
            Operand::Reg { reg, .. } if reg.is_vgpr() && !is_matrix(inst) => {
                Inst::new(Opcode::v_mov_b32, &[Operand::reg(reg, 1)], &[Operand::reg(reg, 1)])
            }
            _ => Inst::new(Opcode::v_nop, &[], &[]),
        };
        Inst { form: Form::Vop1, ..valu }
    }

    /// Ages the risks by one instruction, and drops those that it ends.
    fn pass(&self, inst: &Inst, risks: &mut Risks) {
        let info = inst.opcode.info();
        let is_valu = info.unit == Unit::Valu;
        let wait_states = if inst.opcode == Opcode::s_nop { inst.mods.offset as u8 + 1 } else { 1 };
        risks.0.retain(|risk| {
            let (hazard, HazardRule { remedy, window, .. }) = self.rules[usize::from(risk.rule)];
            match hazard {
                Hazard::VmemReadThenScalarWrite => {
                    let drains = inst.opcode == Opcode::s_waitcnt && inst.mods.offset == 0;
                    return !(is_valu || drains || waits_for(inst, Dependency::VmVsrc));
                }
                Hazard::ExecReadThenValuWrite => {
                    let writes_sgpr =
                        inst.defs.iter().any(|def| !def.is_vgpr() && !span(*def).is_empty());
                    return !(is_valu && writes_sgpr || waits_for(inst, Dependency::SaSdst));
                }
                _ => {}
            }
            match (remedy, risk.phase) {
                (_, Phase::RunReads { is_scalar } | Phase::RunWrites { is_scalar }) => {
                    run_kind(inst) == Some(is_scalar)
                }
                (Remedy::WaitStates(count), _) => {
                    risk.age = risk.age.saturating_add(wait_states);
                    risk.age < count
                }
                (Remedy::Valu, _) => {
                    !is_valu || inst.opcode == Opcode::v_nop && hazard == Hazard::CmpxThenPermlane
                }
                (Remedy::Depctr(_), Phase::Opened) if window.valu == 0 => {
                    inst.srcs[0].register().is_none_or(|reg| *inst != displace_mask(reg))
                }
                (Remedy::Depctr(dependency), _) if waits_for(inst, dependency) => false,
                (Remedy::Depctr(_), _) if window.valu == 0 => true,
                (Remedy::Depctr(_), _) => {
                    risk.age += u8::from(is_valu);
                    let limit = match hazard {
                        Hazard::PartialForwarding => window.valu_between_writes + 1 + window.valu,
                        _ => {
                            risk.transcendentals += u8::from(info.transcendental());
                            window.valu
                        }
                    };
                    risk.age <= limit
                        && risk.transcendentals <= window.transcendental
                        && (is_valu || !info.unit.is_vector())
                }
                (Remedy::Salu, _) => {
                    let drains = inst.opcode == Opcode::s_waitcnt
                        && self.target.unpack_waitcnt(inst.mods.offset as u16)[Counter::Lgkm] == 0;
                    let computes = info.unit == Unit::Salu
                        && info.cost != CostClass::Control
                        && info.def_count() + info.src_count() > 0;
                    !drains && !computes
                }
                (Remedy::StoreWait, _) => {
                    if info.branch() {
                        risk.phase = Phase::Armed;
                    }
                    memory_side(inst).is_empty() && *inst != wait_for_stores()
                }
                _ => false,
            }
        });
    }

    fn open(&self, inst: &Inst, risks: &mut Risks) {
        for (rule, &(hazard, _)) in (0..).zip(&self.rules) {
            self.opens(hazard, inst, |registers, phase| {
                if !registers.is_empty() {
                    risks.add(Risk { rule, registers, phase, age: 0, transcendentals: 0 });
                }
            });
        }
        for index in 0..if self.follows_all { risks.0.len() } else { 0 } {
            let risk = risks.0[index].clone();
            if risk.phase == Phase::Opened {
                arms(self.rules[usize::from(risk.rule)].0, &risk, inst, |registers| {
                    risks.add(Risk { registers, phase: Phase::Armed, ..risk });
                });
            }
        }
    }

    /// Calls `open` with each range of registers that `inst` puts at risk of `hazard`.
    #[inline]
    fn opens(&self, hazard: Hazard, inst: &Inst, mut open: impl FnMut(Range<u16>, Phase)) {
        let info = inst.opcode.info();
        let is_valu = info.unit == Unit::Valu;
        let scalar_results =
            || inst.defs.into_iter().filter(|def| is_valu && !def.is_vgpr()).map(span);
        let vector_result = || if inst.defs[0].is_vgpr() { span(inst.defs[0]) } else { 0..0 };
        let set = || sets_hwreg(inst);
        let mut at_risk = |registers| open(registers, Phase::Opened);
        match hazard {
            Hazard::ValuSgprThenVmem => {
                scalar_results().for_each(&mut at_risk);
                at_risk(if is_valu && info.writes_exec() { EXEC } else { 0..0 });
            }
            Hazard::ValuSgprThenLaneSelect | Hazard::ValuSgprThenSmem => {
                scalar_results().for_each(at_risk)
            }
            Hazard::SaluSgprThenBufferSmem if info.unit == Unit::Salu => {
                at_risk(span(inst.defs[0]))
            }
            Hazard::VmemReadThenScalarWrite if info.unit.is_vmem() || info.unit == Unit::Lds => {
                inst.srcs.into_iter().filter(|src| !src.is_vgpr()).map(span).for_each(&mut at_risk);
                at_risk(if info.reads_m0() || inst.mods.has(Flags::LDS | Flags::GDS) {
                    M0
                } else {
                    0..0
                });
                at_risk(EXEC);
            }
            Hazard::SmemReadThenValuWrite if info.unit == Unit::Smem => {
                inst.srcs.into_iter().map(span).for_each(at_risk)
            }
            Hazard::ExecReadThenValuWrite
                if !is_valu
                    && (info.unit.is_vector()
                        || info.reads_exec()
                        || mentions(&inst.srcs, &EXEC)) =>
            {
                at_risk(EXEC)
            }
            Hazard::LdsAndVmemAcrossBranch => at_risk(memory_side(inst)),
            Hazard::FloatAtomicThenDenormMode if info.unit.is_vmem() && info.atomic() => {
                at_risk(ALL_REGISTERS)
            }
            Hazard::ValuVccThenDivFmas => {
                scalar_results().filter(|def| overlap(def, &VCC)).for_each(at_risk)
            }
            Hazard::ValuExecThenDpp | Hazard::CmpxThenPermlane if is_valu && writes_exec(inst) => {
                at_risk(EXEC)
            }
            Hazard::SetregThenGetreg | Hazard::SetregThenSetreg => {
                set().map(hwreg_span).into_iter().for_each(at_risk)
            }
            Hazard::SetregVskipThenVector => {
                let vskip = self.target.hw_field(HwField::ModeVskip);
                let covers = |set: HwregBits, bit: HwregBits| {
                    set.id == bit.id
                        && (set.bits.low..set.bits.low + set.bits.width).contains(&bit.bits.low)
                };
                if set().zip(vskip).is_some_and(|(set, vskip)| covers(set, vskip)) {
                    at_risk(ALL_REGISTERS);
                }
            }
            Hazard::SetregTrapstsThenRfe => {
                let register = set().and_then(|set| self.target.hw_register_with_id(set.id));
                at_risk(if register == Some(HwRegister::Trapsts) { ALL_REGISTERS } else { 0..0 });
            }
            Hazard::WideStoreThenOverwrite if info.unit.is_vmem() && info.store() => {
                let data = span(inst.srcs[2]);
                let has_offset_register =
                    info.unit == Unit::Buffer && !span(inst.srcs[3]).is_empty();
                if data.len() > 2 && !has_offset_register {
                    at_risk(data);
                }
            }
            Hazard::VgprThenDpp => at_risk(vector_result()),
            Hazard::M0ThenMessage | Hazard::M0ThenIndex
                if info.unit == Unit::Salu && (info.writes_m0() || mentions(&inst.defs, &M0)) =>
            {
                at_risk(M0);
            }
            Hazard::ReplayedClause | Hazard::ReplayedScalarClause => {
                let is_scalar = hazard == Hazard::ReplayedScalarClause;
                if run_kind(inst) != Some(is_scalar) {
                    return;
                }
                inst.srcs
                    .into_iter()
                    .for_each(|src| open(span(src), Phase::RunReads { is_scalar }));
                open(span(inst.defs[0]), Phase::RunWrites { is_scalar });
            }
            Hazard::TranscendentalThenValu if info.transcendental() => at_risk(vector_result()),
            Hazard::PartialForwarding if is_valu => at_risk(vector_result()),
            Hazard::MaskThenSaluWrite
            | Hazard::MaskThenValuWrite
            | Hazard::MaskThenValuWriteVcc => {
                let masks =
                    inst.srcs.into_iter().zip(info.srcs).filter(|src| src.1 == OperandType::Mask);
                masks.for_each(|(mask, _)| at_risk(span(mask)));
            }
            Hazard::MatrixThenMatrix if is_matrix(inst) => at_risk(vector_result()),
            _ => {}
        }
    }

    fn assume_unseen_code(&self, risks: &mut Risks) {
        risks.0.clear();
        for (rule, &(hazard, HazardRule { remedy, .. })) in (0..).zip(&self.rules) {
            let age = u8::from(matches!(remedy, Remedy::WaitStates(_)));
            // The call or return is itself a wait state, a scalar instruction and a branch.
            let is_over = remedy == Remedy::WaitStates(age) || remedy == Remedy::Salu;
            if is_assumed(hazard, Phase::Opened) && !is_over {
                let phase = if remedy == Remedy::StoreWait { Phase::Armed } else { Phase::Opened };
                risks.0.push(Risk {
                    rule,
                    registers: ALL_REGISTERS,
                    phase,
                    age,
                    transcendentals: 0,
                });
            }
        }
    }
}

/// Calls `arm` with the registers for which `inst` is the middle step of a three-step hazard.
fn arms(hazard: Hazard, risk: &Risk, inst: &Inst, mut arm: impl FnMut(Range<u16>)) {
    let unit = inst.opcode.info().unit;
    let overwritten = inst.defs.into_iter().filter(|def| !def.is_vgpr()).map(span);
    let overwritten = overwritten.filter(|def| overlap(def, &risk.registers));
    match (hazard, unit) {
        (Hazard::PartialForwarding, Unit::Salu) if writes_exec(inst) => arm(risk.registers.clone()),
        (Hazard::MaskThenSaluWrite, Unit::Salu) => overwritten.for_each(arm),
        (Hazard::MaskThenValuWrite, Unit::Valu) => {
            overwritten.filter(|def| !overlap(def, &VCC)).for_each(arm)
        }
        (Hazard::MaskThenValuWriteVcc, Unit::Valu) => {
            overwritten.filter(|def| overlap(def, &VCC)).for_each(arm)
        }
        _ => {}
    }
}

/// Whether `inst` is the far end of `risk`, which is one of `risks`.
fn is_hit(hazard: Hazard, risk: &Risk, inst: &Inst, risks: &Risks) -> bool {
    use Opcode::*;
    let info = inst.opcode.info();
    let is_valu = info.unit == Unit::Valu;
    let reads = || mentions(&inst.srcs, &risk.registers);
    let writes = || mentions(&inst.defs, &risk.registers);
    let is_message = || {
        inst.mods.has(Flags::GDS) && !is_valu
            || matches!(inst.opcode, s_sendmsg | s_sendmsghalt | s_ttracedata)
    };
    match hazard {
        Hazard::ValuSgprThenVmem => {
            let reads_m0 = || inst.mods.has(Flags::LDS) && overlap(&risk.registers, &M0);
            info.unit.is_vmem() && (reads() || overlap(&risk.registers, &EXEC) || reads_m0())
        }
        Hazard::ValuSgprThenSmem => info.unit == Unit::Smem && reads(),
        Hazard::SaluSgprThenBufferSmem => is_buffer_smem(inst) && reads(),
        Hazard::VmemReadThenScalarWrite => {
            let implicitly = info.writes_exec() && overlap(&risk.registers, &EXEC)
                || info.writes_m0() && overlap(&risk.registers, &M0);
            !info.unit.is_vector() && (writes() || implicitly)
        }
        Hazard::SmemReadThenValuWrite => is_valu && writes(),
        Hazard::ExecReadThenValuWrite => is_valu && writes_exec(inst),
        Hazard::LdsAndVmemAcrossBranch => {
            let side = memory_side(inst);
            risk.phase == Phase::Armed && !side.is_empty() && side != risk.registers
        }
        Hazard::FloatAtomicThenDenormMode => inst.opcode == s_denorm_mode,
        Hazard::ValuSgprThenLaneSelect => {
            matches!(inst.opcode, v_readlane_b32 | v_writelane_b32)
                && mentions(&inst.srcs[1..2], &risk.registers)
        }
        Hazard::ValuVccThenDivFmas => matches!(inst.opcode, v_div_fmas_f32 | v_div_fmas_f64),
        Hazard::SetregThenGetreg | Hazard::SetregThenSetreg => {
            info.immediate == Immediate::Hwreg
                && sets_hwreg(inst).is_some() == (hazard == Hazard::SetregThenSetreg)
                && overlap(&hwreg_span(HwregBits::unpack(inst.mods.offset as u16)), &risk.registers)
        }
        Hazard::SetregVskipThenVector => info.unit.is_vector(),
        Hazard::SetregTrapstsThenRfe => matches!(inst.opcode, s_rfe_b64 | s_rfe_restore_b64),
        Hazard::WideStoreThenOverwrite => is_valu && writes(),
        Hazard::VgprThenDpp => is_dpp(inst) && (reads() || writes()),
        Hazard::ValuExecThenDpp => is_dpp(inst),
        Hazard::M0ThenMessage => is_message(),
        Hazard::M0ThenIndex => {
            let lds_direct = Reg::LDS_DIRECT.0..Reg::LDS_DIRECT.0 + 1;
            info.reads_m0() && !is_message()
                || inst.mods.has(Flags::LDS)
                || mentions(&inst.srcs, &lds_direct)
        }
        Hazard::ReplayedClause | Hazard::ReplayedScalarClause => match risk.phase {
            Phase::RunReads { is_scalar } => {
                // Nothing may join a run that has already overwritten what it reads.
                let mut written =
                    risks.0.iter().filter(|other| other.phase == Phase::RunWrites { is_scalar });
                let joins = run_kind(inst) == Some(is_scalar);
                joins
                    && if writes() {
                        written.next().is_some()
                    } else {
                        written.any(|other| overlap(&other.registers, &risk.registers))
                    }
            }
            Phase::RunWrites { is_scalar } => {
                run_kind(inst) == Some(is_scalar)
                    && (info.store() || reads() || mentions(&inst.srcs, &span(inst.defs[0])))
            }
            _ => false,
        },
        Hazard::CmpxThenPermlane => {
            matches!(inst.opcode, v_permlane16_b32 | v_permlanex16_b32 | v_permlane64_b32)
        }
        Hazard::TranscendentalThenValu => is_valu && reads(),
        Hazard::PartialForwarding => {
            let is_later_write = |other: &Risk| {
                other.rule == risk.rule
                    && other.age < risk.age
                    && mentions(&inst.srcs, &other.registers)
            };
            risk.phase == Phase::Armed && is_valu && reads() && risks.0.iter().any(is_later_write)
        }
        Hazard::MaskThenSaluWrite | Hazard::MaskThenValuWrite | Hazard::MaskThenValuWriteVcc => {
            risk.phase == Phase::Armed && reads()
        }
        Hazard::MatrixThenMatrix => is_matrix(inst) && mentions(&inst.srcs[..2], &risk.registers),
        // `run` refuses a branch on VCC and a wide multiply that overlaps.
        Hazard::PartialVccThenBranch | Hazard::SmemThenVccBranch | Hazard::WideMadOverlap => false,
        // Distances are known only once nothing more is inserted: see `range`.
        _ => false,
    }
}

/// Whether a risk is taken to be open after unseen code, and so may be left open before it.
fn is_assumed(hazard: Hazard, phase: Phase) -> bool {
    match hazard {
        Hazard::ValuSgprThenVmem
        | Hazard::SetregVskipThenVector
        | Hazard::WideStoreThenOverwrite
        | Hazard::ValuSgprThenSmem
        | Hazard::ReplayedClause
        | Hazard::ReplayedScalarClause
        | Hazard::TranscendentalThenValu
        | Hazard::PartialForwarding => false,
        Hazard::LdsAndVmemAcrossBranch => true,
        _ => phase == Phase::Opened,
    }
}

/// Whether a remedy ends the risk with no far end in sight.
fn can_be_ended(hazard: Hazard, remedy: Remedy) -> bool {
    matches!(remedy, Remedy::WaitStates(_) | Remedy::Salu | Remedy::StoreWait)
        || matches!(hazard, Hazard::VmemReadThenScalarWrite | Hazard::ExecReadThenValuWrite)
}

/// Whether it can open no risk but those that follow every VGPR or mask.
#[inline]
fn is_ordinary(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    match info.unit {
        Unit::Valu => {
            inst.defs[0].is_vgpr()
                && inst.defs[1].is_none()
                && !info.transcendental()
                && !is_matrix(inst)
        }
        Unit::Salu => {
            info.immediate != Immediate::Hwreg && !info.writes_m0() && !mentions(&inst.defs, &M0)
        }
        _ => false,
    }
}

#[inline]
fn is_dpp(inst: &Inst) -> bool {
    inst.mods.has_extension()
        && matches!(inst.mods.extension(), Extension::Dpp(_) | Extension::Dpp8(_))
}

fn is_buffer_smem(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.unit == Unit::Smem && info.srcs[0] == OperandType::B128
}

/// What stands for the registers of a hazard between LDS and other memory. A flat access is on neither side.
fn memory_side(inst: &Inst) -> Range<u16> {
    match inst.opcode.info().unit {
        Unit::Lds => 0..1,
        Unit::Buffer | Unit::Global | Unit::Scratch => 1..2,
        _ => 0..0,
    }
}

fn harmless_salu() -> Inst {
    let zero = Operand::inline_integer(0).expect("zero is an inline constant");
    Inst {
        form: Form::Sop1,
        ..Inst::new(Opcode::s_mov_b32, &[Operand::reg(Reg::NULL, 1)], &[zero])
    }
}

/// Any other SGPR that the vector unit reads takes the place of the last lane mask.
fn displace_mask(sgpr: Reg) -> Inst {
    let (nowhere, source) = (Operand::reg(Reg::NULL, 2), Operand::reg(sgpr, 1));
    Inst { form: Form::Vop3, ..Inst::new(Opcode::v_cmp_eq_u32, &[nowhere], &[source, source]) }
}

fn is_matrix(inst: &Inst) -> bool {
    inst.opcode.info().cost == CostClass::Matrix
}

fn writes_exec(inst: &Inst) -> bool {
    inst.opcode.info().writes_exec() || mentions(&inst.defs, &EXEC)
}

/// For an instruction that can be part of a run, whether that is a run of scalar memory.
fn run_kind(inst: &Inst) -> Option<bool> {
    let unit = inst.opcode.info().unit;
    (unit == Unit::Smem || unit.is_vmem()).then_some(unit == Unit::Smem)
}

fn sets_hwreg(inst: &Inst) -> Option<HwregBits> {
    matches!(inst.opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
        .then(|| HwregBits::unpack(inst.mods.offset as u16))
}

fn hwreg_span(bits: HwregBits) -> Range<u16> {
    u16::from(bits.id)..u16::from(bits.id) + 1
}

fn waits_for(inst: &Inst, dependency: Dependency) -> bool {
    inst.opcode == Opcode::s_waitcnt_depctr && dependency.count(inst.mods.offset as u16) == 0
}
