//! Resolves the dependences that the hardware does not track.
//!
//! The description says which hazards a processor has, how long each lasts and what ends it. Here
//! each has two ends: [`opens`] gives the registers that an instruction puts at risk, and
//! [`is_hit`] says whether a later one runs into them. Open risks flow along every edge.
//!
//! No function knows another's code. A risk that common instructions run into is resolved before a
//! call or return; every other is taken to be open on entry and after a call. A driver's code, which
//! a shader with results runs on into, takes none to be open.

mod ends;
mod kinds;
mod matrix;
mod risk;

use super::flow;
use super::stream::{Insertions, Item, Role, Stream, mentions, span, wait_for_stores};
use ends::{arms, can_be_ended, follows_all, is_assumed, is_hit, opens};
use kinds::*;
use risk::{ALL_REGISTERS, Phase, Risk, Risks};
use smallvec::SmallVec;
use wavec_target::{
    CostClass, Counter, Dependency, Form, Hazard, HazardRule, Inst, Opcode, Operand, Reg, Remedy,
    Target, Unit,
};

type Rules = SmallVec<[(Hazard, HazardRule); 24]>;

/// The target's rules, less those that are opened all the time and have no far end in `items`, and
/// those that nothing there opens.
fn rules_for(items: &[Item], target: &Target, is_entry: bool) -> Rules {
    let has = |is_end: fn(&Inst) -> bool| items.iter().any(|item| is_end(&item.inst));
    let has_matrix_code = target.has(wavec_target::Feature::AccumulationRegisters)
        && has(|inst| inst.opcode.info().mfma() || moves_agpr(inst));
    let is_followed = |&(hazard, _): &(Hazard, HazardRule)| match hazard {
        Hazard::VgprThenDpp => has(is_dpp),
        Hazard::SaluSgprThenBufferSmem => has(is_buffer_smem),
        Hazard::ExecReadThenValuWrite => {
            has(|inst| inst.opcode.info().unit == Unit::Valu && writes_exec(inst))
        }
        Hazard::LdsAndVmemAcrossBranch => {
            let may_follow_lds = |Item { inst, role, .. }: &Item| {
                inst.opcode.info().unit == Unit::Lds || matches!(role, Role::Call | Role::Return)
            };
            !is_entry || items.iter().any(may_follow_lds)
        }
        Hazard::ValuThenParameterLoad | Hazard::VmemThenParameterLoad => false,
        Hazard::ValuVgprThenLaneRead | Hazard::InterpolationThenLaneRead => has(reads_lane),
        Hazard::ValuVgprThenPermlane => has(permutes_lanes),
        Hazard::ValuVgprThenMatrix | Hazard::ValuVgprThenAgprWrite => has_matrix_code,
        _ => has_matrix_code || !matrix::is_opened_by_matrix_code(hazard),
    };
    target.hazards().filter(is_followed).collect()
}

/// An instruction with a hazard that no insertion resolves.
pub fn unresolvable<'a>(stream: &'a Stream, target: &Target) -> Option<&'a Inst> {
    target.hazard(Hazard::WideMadOverlap)?;
    stream.items.iter().map(|item| &item.inst).find(|inst| {
        matches!(inst.opcode, Opcode::v_mad_u64_u32 | Opcode::v_mad_i64_i32)
            && mentions(&inst.srcs, &span(inst.defs[0]))
    })
}

pub fn run(stream: &mut Stream, target: &Target, is_entry: bool) {
    let mut rules = rules_for(&stream.items, target, is_entry);
    rules.sort_by_key(|&(hazard, _)| !follows_all(hazard));
    let following_all = rules.partition_point(|&(hazard, _)| follows_all(hazard));
    let resolver = Resolver { items: &stream.items, target, rules, following_all, is_entry };
    let mut entry = Risks::default();
    if !is_entry {
        resolver.assume_unseen_code(&mut entry);
    }
    let insertions = flow::walk(stream, entry, |index, risks, insertions| {
        resolver.step(index, risks, insertions);
    });
    stream.insert(&insertions);
}

struct Resolver<'a> {
    items: &'a [Item],
    target: &'a Target,
    rules: Rules,
    /// How many of the rules, which come first, even an ordinary ALU instruction may open.
    following_all: usize,
    is_entry: bool,
}

impl Resolver<'_> {
    fn step(&self, index: usize, risks: &mut Risks, insertions: &mut Insertions) {
        let item = &self.items[index];
        let issued = match item.role {
            Role::Label(_) | Role::Comment(_) | Role::DualSecond => return,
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
            match is_ordinary(inst) {
                true if self.following_all == 0 => {}
                true => self.open(&self.rules[..self.following_all], inst, risks),
                false => self.open(&self.rules, inst, risks),
            }
        }
        if matches!(item.role, Role::Call | Role::Opaque { .. }) {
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
                Remedy::WaitStates(_) | Remedy::ByPasses { .. } => {
                    wait_states = wait_states.max(risk.lasts - risk.age - u8::from(!is_hit));
                }
                Remedy::Depctr(dependency) => dependencies &= dependency.wait_for_zero(),
                Remedy::Valu => return Some(self.harmless_valu(&issued[0].inst)),
                Remedy::Salu => return Some(harmless_salu()),
                Remedy::StoreWait => return Some(wait_for_stores()),
                // `is_hit` never holds for their hazards.
                Remedy::OtherDistance(_) | Remedy::RewriteVcc | Remedy::SeparateRegisters => {}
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
        let wait_states =
            if inst.opcode == Opcode::s_nop { self.target.nop_wait_states(inst) } else { 1 };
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
                (Remedy::WaitStates(_) | Remedy::ByPasses { .. }, _) => {
                    risk.age = risk.age.saturating_add(wait_states);
                    risk.age < risk.lasts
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

    fn open(&self, rules: &[(Hazard, HazardRule)], inst: &Inst, risks: &mut Risks) {
        for (rule, &(hazard, HazardRule { remedy, .. })) in (0..).zip(rules) {
            opens(self.target, hazard, inst, |registers, phase| {
                let lasts = self.target.wait_states(remedy, inst);
                if !registers.is_empty()
                    && (lasts > 0 || !matches!(remedy, Remedy::ByPasses { .. }))
                {
                    let dot = (hazard == Hazard::DotThenOtherUse).then_some(inst.opcode);
                    risks.add(Risk {
                        rule,
                        registers,
                        phase,
                        age: 0,
                        transcendentals: 0,
                        lasts,
                        dot,
                    });
                }
            });
        }
        for index in 0..if self.following_all > 0 { risks.0.len() } else { 0 } {
            let risk = risks.0[index].clone();
            if risk.phase == Phase::Opened {
                arms(self.rules[usize::from(risk.rule)].0, &risk, inst, |registers| {
                    risks.add(Risk { registers, phase: Phase::Armed, ..risk });
                });
            }
        }
    }

    fn assume_unseen_code(&self, risks: &mut Risks) {
        risks.0.clear();
        for (rule, &(hazard, HazardRule { remedy, .. })) in (0..).zip(&self.rules) {
            let (age, lasts) =
                if let Remedy::WaitStates(count) = remedy { (1, count) } else { (0, 0) };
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
                    lasts,
                    dot: None,
                });
            }
        }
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
