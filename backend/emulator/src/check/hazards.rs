//! Recognizes the description's hazards in what a wave has just executed.
//!
//! The description says which hazards a processor has and how much must come between their ends.
//! One `match` gives both ends of each, so a new hazard does not compile until it is checked.

use wavec_target::{
    Extension, Feature, Flags, Form, Hazard, HazardRule, HwField, HwRegister, HwregBits, Immediate,
    Inst, MatrixClass, Modifiers, Opcode, Operand, Reg, Remedy, Target, Unit,
};

use super::clause::Clause;
use super::history::{History, RegisterHistory, Stamp, bits_of, is_lds_side, is_setreg};
use super::recent::{self, Relation};
use crate::execute::{Step, registers};

/// A hazard of which some instruction can be the second end.
#[derive(Clone, Copy)]
pub struct Watch {
    hazard: Hazard,
    rule: HazardRule,
    test: Test,
}

type Test = fn(&Moment) -> Option<Breach>;

#[derive(Clone, Copy)]
pub struct Breach {
    /// If not, it is of a rule or a part of one that LLVM does not follow, and only warns.
    pub is_fault: bool,
    /// What the remedy comes to, if it is wait states.
    wait_states: u8,
}

/// An instruction that is about to execute, under one rule.
struct Moment<'a> {
    target: &'a Target,
    history: &'a History,
    rule: &'a HazardRule,
    step: &'a Step,
}

impl Watch {
    /// The hazards that `inst` can be the second end of.
    pub fn all(target: &Target, inst: &Inst) -> Vec<Watch> {
        let watch = |(hazard, rule)| {
            let (is_second_end, test) = ends(hazard, inst);
            is_second_end.then_some(Watch { hazard, rule, test })
        };
        target.hazards().filter_map(watch).collect()
    }

    #[inline]
    pub fn breach(&self, target: &Target, history: &History, step: &Step) -> Option<Breach> {
        (self.test)(&Moment { target, history, rule: &self.rule, step })
    }

    #[cold]
    pub fn complain(&self, target: &Target, breach: Breach) -> String {
        let remedy = match self.rule.remedy {
            Remedy::WaitStates(_) | Remedy::ByPasses { .. } => {
                format!("{} wait states", breach.wait_states)
            }
            Remedy::Depctr(dependency) => {
                let mnemonic = target.mnemonic(Opcode::s_waitcnt_depctr);
                format!("`{mnemonic} {:#x}`", dependency.wait_for_zero())
            }
            Remedy::Valu => "a vector ALU instruction".into(),
            Remedy::Salu => "a scalar ALU instruction".into(),
            Remedy::StoreWait => "`s_waitcnt_vscnt null, 0`".into(),
            Remedy::OtherDistance(faulty) => format!("a distance other than {faulty:#x}"),
            Remedy::RewriteVcc => "a write of the whole of VCC".into(),
            Remedy::SeparateRegisters => "other registers".into(),
        };
        format!("unresolved hazard {:?}: it needs {remedy}", self.hazard)
    }
}

/// The result register that a hazard leaves wrong, which is harmless if nothing uses it.
pub fn spoiled(target: &Target, inst: &Inst) -> Option<Reg> {
    let hazard = Hazard::WideMadOverlap;
    let applies = target.hazard(hazard).is_some() && ends(hazard, inst).0;
    let low = inst.defs[0].register().filter(|_| applies)?;
    (registers(inst.srcs[2]).nth(1) == Some(low)).then(|| low.offset(1))
}

/// Whether `inst` can be the second end of `hazard`, and the test for the first.
fn ends(hazard: Hazard, inst: &Inst) -> (bool, Test) {
    use Opcode::*;
    let (opcode, info, key) = (inst.opcode, inst.opcode.info(), inst.opcode.name());
    let is_valu = info.unit == Unit::Valu;
    let is_alu = is_valu || info.unit == Unit::Salu;
    let is_memory = info.unit.is_vector() && !is_valu;
    let is_dpp = matches!(inst.mods.extension(), Extension::Dpp(_) | Extension::Dpp8(_));
    let branches_on_vcc = info.branch() && info.reads_vcc();
    let is_permlane = key.starts_with("v_permlane");
    // A vector instruction that the matrix unit does not run.
    let is_ordinary = info.unit.is_vector() && !info.mfma();
    match hazard {
        // Scalar registers that the ALUs write.
        Hazard::ValuSgprThenSmem => {
            (info.unit == Unit::Smem, |at| at.after_valu_write(at.scalar_reads()))
        }
        Hazard::SaluSgprThenBufferSmem => {
            (key.starts_with("s_buffer"), |at| at.after(at.scalar_reads(), |it| it.written_by_salu))
        }
        Hazard::SmemThenVccBranch => (branches_on_vcc, |at| at.when(at.history.smem_after_vcc)),
        Hazard::PartialVccThenBranch => (branches_on_vcc, |at| at.when(at.history.stale_vccz)),
        Hazard::ValuSgprThenVmem => (info.unit.is_vmem(), |at| {
            at.after_valu_write(at.scalar_reads().chain(registers(at.target.exec())))
        }),
        Hazard::ValuSgprThenLaneSelect => {
            (matches!(opcode, v_readlane_b32 | v_writelane_b32), |at| {
                at.after_valu_write(registers(at.step.inst.srcs[1]))
            })
        }
        Hazard::ValuVccThenDivFmas => (matches!(opcode, v_div_fmas_f32 | v_div_fmas_f64), |at| {
            at.after_valu_write(registers(at.target.vcc()))
        }),
        Hazard::ValuSgprThenValu => (is_valu, |at| at.after_valu_write(at.scalar_reads())),
        Hazard::ValuExecThenDpp => (is_dpp, after_valu_exec),
        Hazard::ValuExecThenLaneMove => {
            let moves = matches!(opcode, v_readlane_b32 | v_readfirstlane_b32 | v_writelane_b32);
            (moves, after_valu_exec)
        }
        Hazard::CmpxThenPermlane => (is_permlane, |at| match at.rule.remedy == Remedy::Valu {
            true => at.when(at.history.after_cmpx),
            false => at.after_ordinary(|first, _| first.opcode.info().writes_exec()),
        }),
        Hazard::M0ThenMessage => {
            let sends = matches!(opcode, s_sendmsg | s_sendmsghalt | s_ttracedata);
            (sends || inst.mods.has(Flags::GDS), after_scalar_m0)
        }
        Hazard::M0ThenIndex => {
            let indexes = key.starts_with("s_movrel") || key.contains("addtid") || info.attribute();
            (indexes || inst.mods.has(Flags::LDS), after_scalar_m0)
        }
        Hazard::MaskThenSaluWrite => (is_alu, |at| at.reads_mask(Hazard::MaskThenSaluWrite)),
        Hazard::MaskThenValuWrite => (is_alu, |at| at.reads_mask(Hazard::MaskThenValuWrite)),
        Hazard::MaskThenValuWriteVcc => (is_alu, |at| at.reads_mask(Hazard::MaskThenValuWriteVcc)),
        Hazard::ReadPairThenSaluWrite => {
            (is_alu, |at| at.when(at.history.pairs.reads_salu_write(at.step)))
        }
        Hazard::ReadPairThenValuWrite => {
            (is_valu, |at| at.when(at.history.pairs.reads_valu_write(at.step)))
        }
        Hazard::ReadVccThenValuWrite => {
            (is_valu, |at| at.when(at.history.pairs.reads_valu_vcc(at.step)))
        }

        // Hardware registers.
        Hazard::SetregThenGetreg => (opcode == s_getreg_b32, after_same_setreg),
        Hazard::SetregThenSetreg => (is_setreg(opcode), after_same_setreg),
        Hazard::SetregVskipThenVector => (info.unit.is_vector(), |at| {
            at.after_setreg(|HwregBits { id, bits }| {
                at.target.hw_field(HwField::ModeVskip).is_some_and(|it| {
                    it.id == id && (bits.low..bits.low + bits.width).contains(&it.bits.low)
                })
            })
        }),
        Hazard::SetregTrapstsThenRfe => (key.starts_with("s_rfe"), |at| {
            at.after_setreg(|it| at.target.hw_register_with_id(it.id) == Some(HwRegister::Trapsts))
        }),
        Hazard::FloatAtomicThenDenormMode => {
            (opcode == s_denorm_mode, |at| at.when(at.is_recent(at.history.float_atomic)))
        }

        // Sources that memory instructions read late.
        Hazard::WideStoreThenOverwrite => {
            (is_valu, |at| at.after(at.writes(), |it| it.stored_wide))
        }
        Hazard::WideBufferStoreThenOverwrite => {
            (is_valu, |at| at.after(at.writes(), |it| it.stored_wide_with_offset))
        }
        Hazard::ReplayedClause => (info.unit.is_vmem(), in_unsafe_clause),
        Hazard::ReplayedScalarClause => (info.unit == Unit::Smem, in_unsafe_clause),
        Hazard::VmemReadThenScalarWrite => (!info.unit.is_vector(), |at| {
            let is_read = |reg| at.history.of(reg).read_by_vmem > at.history.vmem_reads_done;
            // LLVM looks only at the results that an instruction names.
            let breach = at.when(at.writes().any(is_read))?;
            breach.fault_if(registers(at.step.inst.defs[0]).any(is_read))
        }),
        Hazard::SmemReadThenValuWrite => (is_valu, |at| {
            let history = at.history;
            at.when(at.writes().any(|reg| history.of(reg).read_by_smem > history.smem_reads_done))
        }),
        Hazard::ExecReadThenValuWrite => {
            (is_valu, |at| at.when(at.history.exec_read && at.step.writes_exec))
        }

        // Branches.
        Hazard::LdsAndVmemAcrossBranch => (is_lds_side(info.unit).is_some(), |at| {
            let is_lds = is_lds_side(at.step.inst.opcode.info().unit)?;
            at.when(at.history.last_access == Some((!is_lds, true)))
        }),
        Hazard::BranchDistance => (info.immediate == Immediate::Branch, |at| {
            let distance = u8::try_from(at.step.inst.mods.offset).ok()?;
            at.when(at.rule.remedy == Remedy::OtherDistance(distance))
        }),

        // VGPRs.
        Hazard::VgprThenDpp => (is_dpp, |at| at.after(at.vector_reads(), |it| it.written)),
        Hazard::TranscendentalThenValu => (is_valu, after_unsettled_transcendental),
        Hazard::PartialForwarding => (is_valu, after_partial_forwarding),
        // An overlap with the addend's high half spoils only the result's: see `spoiled`.
        Hazard::WideMadOverlap => (matches!(opcode, v_mad_u64_u32 | v_mad_i64_i32), |at| {
            let [a, b, addend, _] = at.step.inst.srcs;
            let mut sources = registers(a).chain(registers(b)).chain(addend.register());
            at.when(sources.any(|reg| reg.is_vgpr() && at.step.writes.contains(&reg)))
        }),
        Hazard::WideShiftAmount => {
            (matches!(opcode, v_lshlrev_b64 | v_lshrrev_b64 | v_ashrrev_i64), |at| {
                let amount = at.step.inst.srcs[0].register().filter(|reg| reg.is_vgpr())?;
                at.when(u32::from(amount.index()) + 1 == at.history.allocated)
            })
        }
        Hazard::DotThenOtherUse => (info.unit.is_vector(), |at| {
            let breach = at.after_ordinary(|first, second| {
                first.opcode.info().dot()
                    && match first.opcode == second.inst.opcode {
                        true => is_factor(first, second),
                        false => is_read(first, second) || is_overwritten(first, second),
                    }
            })?;
            breach.fault_if(!at.step.inst.opcode.info().mfma())
        }),
        Hazard::TranscendentalThenOtherValu => (is_valu && !info.transcendental(), |at| {
            at.after_ordinary(|first, second| {
                first.opcode.info().transcendental() && is_read(first, second)
            })
        }),
        Hazard::PartialWriteThenValu => (is_valu, |at| {
            let (breach, first) = at.ordinary_end(|first, second| {
                first.writes_part_of_vgpr()
                    && (is_read(first, second) || is_overwritten(first, second))
            })?;
            // LLVM sees only the parts that SDWA picks, or that `op_sel` moves from the bottom.
            let is_moved = first.mods.op_sel >> 2 != 0 && first.form != Form::Vop3p;
            breach.fault_if(is_moved || matches!(first.mods.extension(), Extension::Sdwa(_)))
        }),
        Hazard::ValuVgprThenLaneRead => {
            (matches!(opcode, v_readlane_b32 | v_readfirstlane_b32), |at| {
                at.after_ordinary(is_read)
            })
        }
        Hazard::InterpolationThenLaneRead => {
            (matches!(opcode, v_readlane_b32 | v_readfirstlane_b32), |at| {
                at.after_ordinary(|first, second| {
                    first.opcode.info().attribute() && is_read(first, second)
                })
            })
        }
        Hazard::ValuThenParameterLoad => (info.unit == Unit::LdsDirect, |at| {
            let (History { settled, valus, .. }, most) =
                (at.history, at.step.inst.mods.direct_waits().valu);
            let mut uses = at.writes().map(|reg| at.history.of(reg).used_by_valu);
            at.when(uses.any(|number| number > *settled && valus - number < most.into()))
        }),
        Hazard::VmemThenParameterLoad => (info.unit == Unit::LdsDirect, |at| {
            let waits = at.target.longest_direct_waits().skips_vmem
                && !at.step.inst.mods.direct_waits().skips_vmem;
            at.when(
                !waits
                    && at.writes().any(|reg| {
                        at.history.of(reg).read_by_vmem > at.history.vmem_vgpr_reads_done
                    }),
            )
        }),
        Hazard::ValuVgprThenPermlane => (is_permlane, |at| at.after_ordinary(is_read)),

        // Matrix instructions.
        Hazard::MatrixThenMatrix => (info.defs[0].is_tile() && is_valu, |at| {
            let first = at.history.recent.last()?;
            at.when(first.opcode.info().defs[0].is_tile() && is_factor(first, at.step))
        }),
        Hazard::ValuVgprThenMatrix => (info.mfma(), |at| {
            let (breach, first) = match at.target.has(Feature::UnifiedVgprs) {
                true => at.ordinary_end(is_read),
                false => at.ordinary_end(|it, second| !it.defs[0].is_agpr() && is_read(it, second)),
            }?;
            // Where dot products have a rule of their own, LLVM leaves them out of both.
            let has_own_rule = at.target.hazard(Hazard::DotThenOtherUse).is_some();
            breach.fault_if(!(has_own_rule && first.opcode.info().dot()))
        }),
        Hazard::ValuExecThenMatrix => (info.mfma(), after_valu_exec),
        Hazard::MatrixResultThenFactor => (info.mfma(), |at| at.after_matrix(is_factor)),
        Hazard::MatrixResultThenValu => (is_valu && is_ordinary, |at| at.after_matrix(is_read)),
        Hazard::MatrixResultThenMemory => (is_memory, |at| at.after_matrix(is_read)),
        Hazard::MatrixResultThenOverwrite => (is_ordinary, |at| at.after_matrix(is_overwritten)),
        Hazard::MatrixResultThenAccumulator => (info.mfma(), |at| {
            at.after_matrix(|first, second| first.defs[0] == accumulator(&second.inst))
        }),
        Hazard::MatrixResultThenOverlap => (info.mfma(), |at| {
            let (breach, first) = at.matrix_end(is_part_of_accumulator)?;
            let [first, second] = [first, &at.step.inst].map(|it| it.opcode.info().matrix_class());
            breach.fault_if(first == second || !at.target.has(Feature::UnifiedVgprs))
        }),
        Hazard::MatrixResultThenDoubleOverlap => {
            (is_double(inst), |at| at.after_matrix(is_part_of_accumulator))
        }
        Hazard::MatrixAccumulatorThenOverwrite => (is_ordinary, |at| {
            at.after_matrix(|first, second| {
                second.inst.defs.iter().any(|&result| overlap(result, accumulator(first)))
            })
        }),
        Hazard::DoubleMatrixThenFma => (matches!(opcode, v_fma_f64 | v_fmac_f64), |at| {
            at.after_matrix(|first, _| is_double(first))
        }),
        Hazard::DoubleMatrixThenMemory => {
            (is_memory, |at| at.hiding_a_result(at.after_matrix(|first, _| is_double(first))?))
        }

        // Accumulation registers that are a file apart.
        Hazard::ValuVgprThenAgprWrite => {
            (opcode == v_accvgpr_write_b32, |at| at.after_ordinary(is_read))
        }
        Hazard::ValuExecThenAgprWrite => (opcode == v_accvgpr_write_b32, after_valu_exec),
        Hazard::AgprWriteThenRead => (info.mfma() || opcode == v_accvgpr_read_b32, |at| {
            at.after_ordinary(|first, second| first.defs[0].is_agpr() && is_factor(first, second))
        }),
        Hazard::AgprWriteThenAccumulator => (info.mfma(), |at| {
            at.after_ordinary(|first, second| overlap(first.defs[0], accumulator(&second.inst)))
        }),
        Hazard::AgprReadThenMemory => (is_memory && info.unit != Unit::Export, |at| {
            at.after_ordinary(|it, second| it.opcode == v_accvgpr_read_b32 && is_read(it, second))
        }),
        Hazard::AgprMoveThenMemory => (is_memory && info.unit != Unit::Export, |at| {
            at.hiding_a_result(at.after_ordinary(|first, _| {
                matches!(first.opcode, v_accvgpr_read_b32 | v_accvgpr_write_b32)
            })?)
        }),
    }
}

impl Breach {
    /// Only a part of the rule is one that LLVM follows.
    fn fault_if(self, llvm_sees_it: bool) -> Option<Breach> {
        Some(Breach { is_fault: self.is_fault && llvm_sees_it, ..self })
    }
}

impl Moment<'_> {
    fn scalar_reads(&self) -> impl Iterator<Item = Reg> {
        self.step.reads.iter().copied().filter(|reg| !reg.is_vgpr())
    }

    fn vector_reads(&self) -> impl Iterator<Item = Reg> + Clone {
        self.step.reads.iter().copied().filter(|reg| reg.is_vgpr())
    }

    fn writes(&self) -> impl Iterator<Item = Reg> {
        self.step.writes.iter().copied()
    }

    fn wait_states(&self) -> u8 {
        if let Remedy::WaitStates(count) = self.rule.remedy { count } else { 0 }
    }

    fn when(&self, is_breached: bool) -> Option<Breach> {
        is_breached
            .then(|| Breach { is_fault: self.rule.llvm_follows, wait_states: self.wait_states() })
    }

    fn is_recent(&self, stamp: Stamp) -> bool {
        self.history.states - stamp < self.wait_states().into()
    }

    fn after(
        &self,
        mut registers: impl Iterator<Item = Reg>,
        event: impl Fn(&RegisterHistory) -> Stamp,
    ) -> Option<Breach> {
        self.when(registers.any(|reg| self.is_recent(event(self.history.of(reg)))))
    }

    fn after_valu_write(&self, registers: impl Iterator<Item = Reg>) -> Option<Breach> {
        self.after(registers, |it| it.written_by_valu)
    }

    fn after_setreg(&self, matches: impl Fn(HwregBits) -> bool) -> Option<Breach> {
        let mut setregs = self.history.setregs.iter().flatten();
        self.when(setregs.any(|&(bits, stamp)| self.is_recent(stamp) && matches(bits)))
    }

    fn reads_mask(&self, hazard: Hazard) -> Option<Breach> {
        let mut masks = self.history.rewritten_masks.iter();
        self.when(masks.any(|(reg, kind)| *kind == hazard && self.step.reads.contains(reg)))
    }

    /// The first end, if it is a vector ALU instruction that the matrix unit does not run.
    fn ordinary_end(&self, related: Relation) -> Option<(Breach, &Inst)> {
        let mut near = self.history.recent.ordinary().take_while(|it| self.is_recent(it.0));
        let (_, first) = near.find(|it| related(&it.1, self.step))?;
        Some((self.when(true)?, first))
    }

    fn after_ordinary(&self, related: Relation) -> Option<Breach> {
        self.ordinary_end(related).map(|it| it.0)
    }

    fn matrix_end(&self, related: Relation) -> Option<(Breach, &Inst)> {
        let firsts = self.history.recent.matrices().filter(|it| related(&it.1, self.step));
        firsts.enumerate().find_map(|(nearer, (end, first))| {
            let wait_states = recent::wait_states(self.target, self.rule.remedy, first);
            // LLVM stops at the nearest, although a slower one before it may end later.
            let is_fault = self.rule.llvm_follows && nearer == 0;
            let is_near = self.history.states - end < wait_states.into();
            is_near.then_some((Breach { is_fault, wait_states }, first))
        })
    }

    fn after_matrix(&self, related: Relation) -> Option<Breach> {
        self.matrix_end(related).map(|it| it.0)
    }

    /// Keeps a breach only if a source was written just before its first end. Only then does it do
    /// harm, and then LLVM waits too.
    fn hiding_a_result(&self, breach: Breach) -> Option<Breach> {
        let History { states, recent, .. } = self.history;
        let (_, before) = recent.ordinary().find(|it| states - it.0 == 1)?;
        is_read(before, self.step).then_some(Breach { is_fault: true, ..breach })
    }

    /// For each VGPR that is read and whose write may be unfinished, the vector ALU instructions since.
    fn unsettled(&self) -> impl Iterator<Item = (Stamp, &RegisterHistory)> + Clone {
        let History { settled, valus, .. } = *self.history;
        let histories = self.vector_reads().map(|reg| self.history.of(reg));
        histories
            .filter(move |it| it.valu_number > settled)
            .map(move |it| (valus - it.valu_number, it))
    }
}

fn after_valu_exec(at: &Moment) -> Option<Breach> {
    at.after_valu_write(registers(at.target.exec()))
}

fn after_scalar_m0(at: &Moment) -> Option<Breach> {
    let m0 = at.history.of(Reg::M0);
    at.when(at.is_recent(m0.written) && m0.written != m0.written_by_valu)
}

fn after_same_setreg(at: &Moment) -> Option<Breach> {
    at.after_setreg(|bits| bits.id == HwregBits::unpack(at.step.inst.mods.offset as u16).id)
}

fn in_unsafe_clause(at: &Moment) -> Option<Breach> {
    let is_unsafe = |reach| at.history.clause.is_unsafe_with(at.step, reach);
    at.when(is_unsafe(usize::MAX))?.fault_if(is_unsafe(Clause::LLVM_REACH))
}

fn after_unsettled_transcendental(at: &Moment) -> Option<Breach> {
    let (window, history) = (at.rule.window, at.history);
    let breach = at.when(at.unsettled().any(|(between, it)| {
        between <= window.valu.into()
            && history.transcendentals - it.transcendental_number <= window.transcendental.into()
    }))?;
    // LLVM takes the halves of a VGPR to be separate registers.
    let Inst { opcode, srcs, mods: Modifiers { op_sel, .. }, .. } = at.step.inst;
    breach.fault_if((0..).zip(srcs).zip(opcode.info().srcs).any(|((index, src), ty)| {
        registers(src).map(|reg| history.of(reg)).any(|it| {
            it.transcendental_number != 0 && it.written_bits & bits_of(ty, op_sel >> index & 1) != 0
        })
    }))
}

fn after_partial_forwarding(at: &Moment) -> Option<Breach> {
    let (window, ages) = (at.rule.window, at.unsettled().map(|it| it.0));
    let straddles = |second: Stamp| {
        let farthest = second + 1 + u64::from(window.valu_between_writes);
        ages.clone().any(|first| {
            first <= farthest
                && (second + 1..=first).any(|ago| at.history.exec_writes >> ago & 1 != 0)
        })
    };
    at.when(ages.clone().filter(|&since| since <= window.valu.into()).any(straddles))
}

fn is_double(inst: &Inst) -> bool {
    inst.opcode.info().matrix_class() == Some(MatrixClass::Double)
}

/// Whether two operands share a register of a vector file.
fn overlap(a: Operand, b: Operand) -> bool {
    let (Operand::Reg { reg: a, dwords: m }, Operand::Reg { reg: b, dwords: n }) = (a, b) else {
        return false;
    };
    a.is_vgpr() && a < b.offset(n.into()) && b < a.offset(m.into())
}

/// The place among its sources of what a product is added to. The others are before it.
fn accumulator_index(inst: &Inst) -> usize {
    2 + usize::from(inst.opcode.info().sparse())
}

fn accumulator(inst: &Inst) -> Operand {
    inst.srcs[accumulator_index(inst)]
}

fn meets(first: &Inst, operands: &[Operand]) -> bool {
    first.defs.iter().any(|&result| operands.iter().any(|&operand| overlap(result, operand)))
}

fn is_read(first: &Inst, second: &Step) -> bool {
    meets(first, &second.inst.srcs)
}

fn is_overwritten(first: &Inst, second: &Step) -> bool {
    meets(first, &second.inst.defs)
}

fn is_factor(first: &Inst, second: &Step) -> bool {
    meets(first, &second.inst.srcs[..accumulator_index(&second.inst)])
}

fn is_part_of_accumulator(first: &Inst, second: &Step) -> bool {
    let accumulator = accumulator(&second.inst);
    first.defs[0] != accumulator && overlap(first.defs[0], accumulator)
}
