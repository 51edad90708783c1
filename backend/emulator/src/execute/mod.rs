//! Executes one instruction for one wave: the checks, the effect, and then the bookkeeping.

mod address;
mod barrier;
mod block;
mod buffer;
mod control;
mod convert;
mod dpp;
mod formatted;
mod image;
mod interpolate;
mod lanes;
mod matrix;
mod operand;
mod salu;
mod smem;
mod step;
mod transfer;
mod transpose;
mod valu;

use std::collections::BTreeSet;

use wavec_target::{Counter, ExportKind, Feature, Flags, Form, Reg, Target, Unit, Waitcnt};

pub use address::flat_scratch_init;
pub use barrier::Barrier;
use barrier::Synchronize;
use control::Control;
use step::Action;
pub use step::{Step, registers};
pub use transfer::Spaces;
use valu::{Columns, Results};

use crate::check::{Budget, Traffic};
use crate::unwritten::Tracked;
use crate::wave::{self, State, Wave};

pub struct Executor<'a> {
    pub target: Target,
    pub spaces: Spaces<'a>,
    pub barrier: Barrier,
    /// By address.
    pub warnings: BTreeSet<(u64, String)>,
    /// Whether the last error was of a rule that holds whatever the data: a wait, a hazard or a count of registers.
    pub broke_rule: bool,
    budget: Budget,
    columns: Columns,
    results: [Results; 2],
}

impl<'a> Executor<'a> {
    pub fn new(target: Target, budget: Budget, spaces: Spaces<'a>) -> Self {
        let (barrier, columns, results, warnings) = Default::default();
        Executor { target, spaces, barrier, warnings, broke_rule: false, budget, columns, results }
    }

    pub fn execute(&mut self, step: &Step, wave: &mut Wave) -> Result<(), String> {
        if step.inst.form == Form::Vinterp {
            wave.clock.stall_until(
                wave.waits.wait(Waitcnt::NONE.with(Counter::Exp, step.inst.mods.offset1)),
            );
        }
        self.check(step, wave).inspect_err(|_| self.broke_rule = true)?;
        let (inst, info) = (&step.inst, step.inst.opcode.info());
        let completion = match info.mfma() {
            true => wave.clock.issue_matrix(step.cost, &step.reads),
            false => wave.clock.issue(step.cost, &step.reads),
        };
        let mut next = wave.pc + step.size;
        let mut reached_lds = false;
        if let (Some(observer), Some(memory)) = (&wave.observer, &mut self.spaces.global.seeded) {
            let is_tuple = matches!(step.action, Action::Transfer(_)) && info.bytes > 4;
            memory.store_from(
                registers(inst.srcs[2])
                    .filter(|_| is_tuple)
                    .map(|reg| observer.origins(reg, true))
                    .collect(),
            );
        }
        match &step.action {
            Action::Salu(salu) => salu.execute(wave),
            Action::Valu(halves) => {
                for (valu, results) in halves.iter().zip(&mut self.results) {
                    valu.compute(wave, &mut self.columns, results);
                }
                for (valu, results) in halves.iter().zip(&self.results) {
                    valu.commit(wave, results);
                }
                if let Some(reg) = step.spoiled {
                    let exec = wave.exec();
                    wave::lanes(exec)
                        .for_each(|lane| wave.vgpr_mut(reg).set(lane, Tracked::NEVER_WRITTEN));
                }
            }
            Action::Convert(convert) => convert.execute(inst, wave),
            Action::Matrix(matrix) => matrix.execute(inst, wave)?,
            Action::LoadScales => matrix::load_scales(inst, wave),
            Action::Lanes => lanes::execute(&self.target, inst, wave)?,
            Action::ScalarLoad => {
                let addresses = smem::load(&self.target, inst, wave, self.spaces.global)?;
                wave.waits.note_scalar_read(addresses);
            }
            Action::Transfer(transfer) => {
                reached_lds = transfer.execute(&self.target, inst, wave, &mut self.spaces)?;
                if reached_lds && info.unit == Unit::Flat {
                    self.check_flat_in_lds(step, wave)?;
                }
            }
            Action::Transfers(parts) => {
                for (transfer, inst) in parts {
                    transfer.execute(&self.target, inst, wave, &mut self.spaces)?;
                }
            }
            Action::Formatted(access) => {
                access.execute(&self.target, inst, wave, &mut self.spaces)?
            }
            Action::Transpose(load) => load.execute(&self.target, inst, wave, &mut self.spaces)?,
            Action::CountLanes => {
                transfer::count_lanes(&self.target, inst, wave, &mut self.spaces)?
            }
            Action::Barrier(action) => self.barrier.execute(*action, wave, completion)?,
            Action::Export => wave.export(inst),
            Action::Image(image) => {
                image.execute(&self.target, inst, wave, self.spaces.global.seeded.as_mut())?
            }
            Action::Interpolate(interpolate) => interpolate.execute(inst, wave)?,
            Action::Control(control) => {
                let destination = control.execute(inst, wave, next)?;
                if destination.is_some() {
                    wave.clock.stall_until(completion);
                } else if wave.state == State::Ended {
                    self.barrier.leave(wave);
                }
                next = destination.unwrap_or(next);
            }
            Action::Relative | Action::Block(_) => {
                unreachable!("it is replaced before it executes")
            }
        }
        if step.writes_exec && wave.mask(Reg::EXEC).unwritten != 0 {
            let lanes = wave.mask(Reg::EXEC).unwritten;
            return Err(format!("a never-written value reaches a branch: bits {lanes:#x} of EXEC"));
        }
        // A program may have left out the fence, so its code is not to blame.
        if std::mem::take(&mut wave.waits.has_raced) {
            let complaint =
                "it reaches LDS that another wave had not finished writing at the barrier";
            self.warnings.insert((wave.pc, complaint.into()));
        }
        self.count(step, wave, completion, reached_lds);
        wave.history.record(&self.target, step);
        let exec = wave.exec();
        wave.observer.iter_mut().for_each(|it| it.record(step, exec));
        wave.pc = next;
        Ok(())
    }

    fn check(&mut self, step: &Step, wave: &mut Wave) -> Result<(), String> {
        self.budget.charge(step.usage)?;
        let (target, info) = (&self.target, step.inst.opcode.info());
        let is_ordered = info.unit.is_vmem() && target.has(Feature::VectorLoadsWriteInOrder);
        let own =
            if info.unit == Unit::Image { target.image_counter(&step.inst) } else { Counter::Vm };
        wave.waits.check(&step.reads, &step.writes, is_ordered.then_some(own))?;
        for watch in &step.hazards {
            if let Some(breach) = watch.breach(target, &wave.history, step) {
                let complaint = watch.complain(target, breach);
                if breach.is_fault {
                    return Err(complaint);
                }
                self.warnings.insert((wave.pc, complaint));
            }
        }
        if target.has(Feature::ExportPriorityBug) {
            wave.priority.follow(step, &wave.waits)?;
        }
        if target.has(Feature::DrainBeforeSystemStore) && info.store() && !info.atomic() {
            self.check_system_store(step, wave);
        }
        Ok(())
    }

    /// It only warns, since LLVM does not wait before an atomic store, which looks the same.
    fn check_system_store(&mut self, step: &Step, wave: &Wave) {
        let widest = Flags::SCOPE.scope_code();
        let is_loading =
            [Counter::Vm, wave.waits.scalar].iter().any(|&it| wave.waits.is_in_flight(it));
        if is_loading && step.inst.mods.flags.scope_code() == widest {
            let complaint = "a store of system scope comes before the wait for earlier loads";
            self.warnings.insert((wave.pc, complaint.into()));
        }
    }

    fn check_flat_in_lds(&mut self, step: &Step, wave: &Wave) -> Result<(), String> {
        // llc leaves M0 unset here, against LLVM's own documentation.
        if self.target.has(Feature::LdsNeedsM0) && wave.scalar(Reg::M0, 1).unwritten != 0 {
            let complaint = "a flat access reaches LDS before M0 holds its limit";
            self.warnings.insert((wave.pc, complaint.into()));
        }
        // What comes from LDS can overtake an earlier vector load of the same register.
        wave.waits.check(&[], &step.writes, None)
    }

    /// Puts a memory operation on its counters. Any other instruction's results just take time.
    fn count(&self, step: &Step, wave: &mut Wave, completion: u64, reached_lds: bool) {
        let Wave { waits, clock, pc, .. } = wave;
        let scalar = waits.scalar;
        let mut issue = |counter, traffic, results: &[Reg]| {
            clock.stall_until(waits.issue(counter, traffic, results, *pc, completion));
        };
        let results = &step.writes[..];
        let info = step.inst.opcode.info();
        let stores = info.store() && results.is_empty()
            || matches!(step.action, Action::Control(Control::Cache { writes_back: true }));
        let separate_store = stores && self.target.has(Feature::StoreCounter);
        let vector = if separate_store { Counter::Vs } else { Counter::Vm };
        if info.store() && info.unit.is_vmem() && self.target.has(Feature::StoreDataOnExportCounter)
        {
            let data: Vec<Reg> = registers(step.inst.srcs[2]).collect();
            issue(Counter::Exp, Traffic::VectorMemory, &data);
        }
        match (&step.action, info.unit) {
            (Action::Export, _) => {
                let locked: Vec<Reg> =
                    step.reads.iter().copied().chain(registers(self.target.exec())).collect();
                // Depth and null exports take the same path as colours.
                let traffic = match self.target.export_target(step.inst.mods.offset as u32) {
                    Some((kind @ (ExportKind::Pos | ExportKind::Param), _)) => {
                        Traffic::Export(kind)
                    }
                    _ => Traffic::Export(ExportKind::Mrt),
                };
                issue(Counter::Exp, traffic, &locked)
            }
            (Action::Control(Control::Message), _) => issue(scalar, Traffic::Message, &[]),
            (Action::Control(Control::Cache { .. }), _) => {
                issue(vector, Traffic::VectorMemory, &[])
            }
            (Action::Barrier(Synchronize::SignalFirst), _) => {
                issue(scalar, Traffic::Message, results)
            }
            (Action::ScalarLoad | Action::Control(Control::ReadClock), _) => {
                issue(scalar, Traffic::Unordered, results)
            }
            (Action::Control(_), _) | (_, Unit::Salu | Unit::Valu) => {
                clock.produce(results, completion)
            }
            (_, Unit::LdsDirect) => issue(Counter::Exp, Traffic::Parameter, results),
            (_, Unit::Image) if !stores => {
                issue(self.target.image_counter(&step.inst), Traffic::VectorMemory, results)
            }
            (_, Unit::Lds) => issue(Counter::Lgkm, Traffic::Lds, results),
            // A flat access counts on both, but its results wait on LDS only if a lane went there.
            (_, Unit::Flat) if !self.target.has(Feature::FlatCountsOutOfOrder) => {
                issue(vector, Traffic::VectorMemory, results);
                issue(Counter::Lgkm, Traffic::Lds, if reached_lds { results } else { &[] });
            }
            (_, Unit::Flat) if reached_lds => {
                issue(vector, Traffic::Unordered, results);
                issue(Counter::Lgkm, Traffic::Unordered, results);
            }
            _ => issue(vector, Traffic::VectorMemory, results),
        }
    }
}
