//! Runs a dispatch: work-groups one after another, and the waves of each in turn.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use wavec_target::Reg;

use crate::check::Budget;
use crate::driver::Dispatch;
use crate::execute::{Barrier, Executor, Spaces};
use crate::memory::{Bytes, Memory};
use crate::program::Program;
use crate::unwritten::Tracked;
use crate::wave::{State, Wave, lanes};
use crate::{Error, Fault, Options, Report};

/// The instructions that a wave runs before the next has a turn, so that one may spin on another.
const TURN: u32 = 4096;

pub fn run(
    dispatch: &Dispatch,
    label: &str,
    program: &mut Program,
    memory: &mut Memory,
    options: &Options,
    report: &mut Report,
) -> Result<(), Error> {
    program.retarget(dispatch.target);
    let budget = Budget::new(dispatch.target, dispatch.declared);
    // As on hardware, a work-group finds in LDS what the one before it left there.
    let spaces = Spaces { global: memory, lds: Bytes::never_written(dispatch.lds_bytes as usize) };
    let executor = Executor::new(dispatch.target, budget, spaces);
    let mut machine = Machine { dispatch, executor, program, options, steps: 0, executed: None };
    for workgroup in dispatch.workgroups() {
        let positions = dispatch.positions(workgroup);
        let mut waves: Vec<_> = positions.iter().map(|at| dispatch.wave(at)).collect();
        machine.executor.barrier = Barrier::new(waves.len());
        while waves.iter().any(|wave| matches!(wave.state, State::Running | State::AtBarrier)) {
            for (index, wave) in waves.iter_mut().enumerate() {
                if options.trace && wave.state == State::Running {
                    eprintln!("{label}, work-group {workgroup:?}, wave {index}");
                }
                machine.take_turn(wave).map_err(|cause| {
                    let (launch, instruction) = (label.into(), machine.program.describe(wave.pc));
                    Error::Fault(Box::new(Fault {
                        launch,
                        workgroup,
                        wave: index,
                        instruction,
                        cause,
                    }))
                })?;
            }
            waves.iter_mut().for_each(|wave| machine.executor.barrier.release(wave));
        }
        for (at, wave) in positions.iter().zip(&waves) {
            dispatch.check_wave(label, at, wave).map_err(Error::Mismatch)?;
        }
        report.cycles +=
            waves.iter().map(|wave| wave.clock.cycles(dispatch.occupancy())).sum::<u64>();
    }
    report.instructions += machine.steps;
    for (address, cause) in machine.executor.warnings {
        let warning = format!("{}: {cause}", program.describe(address));
        if !report.warnings.contains(&warning) {
            report.warnings.push(warning);
        }
    }
    Ok(())
}

/// Why a lone wave did not reach its end.
pub enum Stop {
    Limit,
    Hang,
    /// It broke a rule that holds whatever the data. These two have the instruction and the cause.
    Rule(String),
    Fault(String),
}

impl Stop {
    pub fn is_code_at_fault(&self) -> bool {
        matches!(self, Stop::Rule(_) | Stop::Hang)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Limit | Stop::Hang => f.write_str("the step limit"),
            Stop::Rule(cause) | Stop::Fault(cause) => f.write_str(cause),
        }
    }
}

/// Runs a work-group of one wave. Gives its count of instructions, and the address and size of each.
pub fn run_alone(
    dispatch: &Dispatch,
    program: &mut Program,
    memory: &mut Memory,
    wave: &mut Wave,
    options: &Options,
) -> Result<(u64, BTreeMap<u64, u64>), Stop> {
    program.retarget(dispatch.target);
    let spaces = Spaces { global: memory, lds: Bytes::never_written(0) };
    let mut executor =
        Executor::new(dispatch.target, Budget::new(dispatch.target, dispatch.declared), spaces);
    executor.barrier = Barrier::new(1);
    let mut machine =
        Machine { dispatch, executor, program, options, steps: 0, executed: Some(BTreeMap::new()) };
    while matches!(wave.state, State::Running | State::AtBarrier) {
        if let Err(cause) = machine.take_turn(wave) {
            let cause = format!("{}: {cause}", machine.program.describe(wave.pc));
            return Err(match machine.executor.broke_rule {
                true => Stop::Rule(cause),
                false if machine.steps == options.step_limit => Stop::Limit,
                false => Stop::Fault(cause),
            });
        }
        machine.executor.barrier.release(wave);
    }
    Ok((machine.steps, machine.executed.unwrap_or_default()))
}

struct Machine<'a, 'object> {
    dispatch: &'a Dispatch<'a>,
    executor: Executor<'a>,
    program: &'a mut Program<'object>,
    options: &'a Options,
    steps: u64,
    /// The address and size of each instruction that has run, if that is wanted.
    executed: Option<BTreeMap<u64, u64>>,
}

impl Machine<'_, '_> {
    /// After an error, the wave is still at the instruction that caused it.
    fn take_turn(&mut self, wave: &mut Wave) -> Result<(), String> {
        for _ in 0..TURN {
            if wave.state != State::Running {
                break;
            }
            if self.dispatch.end == Some(wave.pc) {
                self.executor.barrier.leave(wave);
                return self.dispatch.leave(wave);
            }
            if self.steps == self.options.step_limit {
                return Err(format!(
                    "the launch reached the step limit of {} instructions",
                    self.steps
                ));
            }
            self.steps += 1;
            let address = wave.pc;
            let fetched = self.program.fetch(address)?;
            let indexed = fetched.indexed(&self.executor.target, wave)?;
            let step = indexed.as_deref().unwrap_or(fetched);
            // Which registers an indexed instruction reaches is up to its data.
            self.executor
                .execute(step, wave)
                .inspect_err(|_| self.executor.broke_rule &= indexed.is_none())?;
            self.executed.iter_mut().for_each(|it| _ = it.insert(address, step.size));
            if self.options.trace {
                let results = show_registers(&step.writes, wave);
                eprintln!("  {}{results}", self.program.describe(address));
            }
        }
        Ok(())
    }
}

/// The registers' values, in the active lanes, with `?` for each digit that has a never-written bit.
fn show_registers(registers: &[Reg], wave: &Wave) -> String {
    let show = |value: Tracked| -> String {
        let digit = |at: u32| {
            char::from_digit((value.bits >> at & 15) as u32, 16)
                .filter(|_| value.unwritten >> at & 15 == 0)
        };
        (0..8).rev().map(|at| digit(4 * at).unwrap_or('?')).collect()
    };
    let mut text = String::new();
    for &reg in registers {
        let mut values: Vec<_> = match reg.is_vgpr() {
            true => lanes(wave.exec()).map(|lane| show(wave.vgpr(reg).get(lane))).collect(),
            false => vec![show(wave.scalar(reg, 1))],
        };
        if values.windows(2).all(|pair| pair[0] == pair[1]) {
            values.truncate(1);
        }
        let _ = write!(text, "  {reg:?} = {}", values.join(" "));
    }
    text
}
