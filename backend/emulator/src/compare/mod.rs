//! Compares two compilers' code for the same shaders, by running both in the same seeded surroundings.

mod outcome;
mod survey;
mod tolerance;

use std::collections::BTreeMap;

use crate::driver::Dispatch;
use crate::launch::Launch;
use crate::machine::{self, Stop};
use crate::program::Program;
use crate::seeded::{ImageKey, Observer, Seed};
use crate::{Error, Options};
use outcome::Outcome;
use survey::Shader;
use wavec_object::CodeObject;

/// How many seeds are tried.
const TRIALS: u32 = 32;
/// The most instructions in one trial. A seeded count of a loop's rounds may be huge.
const STEPS: u64 = 100_000;
/// A shader that takes this many times the other's instructions, and over `STEPS`, is taken to hang.
const PATIENCE: u64 = 50;

pub const SIDES: [&str; 2] = ["the first", "the second"];

/// Whether two code objects do the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every output that was compared is the same, within the tolerance for floats.
    Agree,
    /// They differ, first in this way.
    Differ(String),
    /// They cannot be compared, for this reason.
    Unknown(String),
}

/// The result of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether they do the same.
    pub verdict: Verdict,
    /// The runs, each from its own seed, in which both reached their end and had outputs.
    pub trials: u32,
    /// The outputs that those runs compared.
    pub dwords: u64,
    /// For each object, the bytes of code that those runs executed, and the bytes of all its shaders.
    pub coverage: [(u64, u64); 2],
    /// What was left out of the verdict.
    pub warnings: Vec<String>,
}

/// `wave_size` overrides the one that the code suggests.
pub fn compare(
    objects: [&[u8]; 2],
    wave_size: Option<u32>,
    options: &Options,
) -> Result<Comparison, Error> {
    let load = |at: usize| {
        crate::load(objects[at])
            .map_err(|cause| Error::CodeObject(format!("{}: {cause}", SIDES[at])))
    };
    let objects = [load(0)?, load(1)?];
    let mut all = Comparison {
        verdict: Verdict::Agree,
        trials: 0,
        dwords: 0,
        coverage: [(0, 0); 2],
        warnings: Vec::new(),
    };
    let shaders = match survey::shaders(&objects, wave_size) {
        Ok(shaders) => shaders,
        Err(verdict) => return Ok(Comparison { verdict, ..all }),
    };
    for shader in shaders {
        match (Trials::new(&objects, &shader, options).run(&mut all), &shader.name) {
            (Verdict::Agree, _) => {}
            (Verdict::Unknown(why), name) => {
                all.verdict = Verdict::Unknown(format!("`{name}`: {why}"))
            }
            (Verdict::Differ(how), name) => {
                return Ok(Comparison {
                    verdict: Verdict::Differ(format!("`{name}`, {how}")),
                    ..all
                });
            }
        }
    }
    Ok(all)
}

struct Trials<'a> {
    objects: &'a [CodeObject; 2],
    shader: &'a Shader,
    launch: Launch,
    programs: [Program<'a>; 2],
    options: &'a Options,
}

impl<'a> Trials<'a> {
    fn new(objects: &'a [CodeObject; 2], shader: &'a Shader, options: &'a Options) -> Self {
        let size = shader.wave_size;
        let (kernel, features) = (Some(shader.name.clone()), format!("+wavefrontsize{size}"));
        let launch = Launch {
            kernel,
            features,
            flush_f32: true,
            grid: [size, 1, 1],
            block: [size as u16, 1, 1],
            ..Launch::default()
        };
        Trials { objects, shader, launch, programs: objects.each_ref().map(Program::new), options }
    }

    fn run(mut self, all: &mut Comparison) -> Verdict {
        let (mut judged, mut stops) = (0, [None, None]);
        let (mut unjudged, mut executed) = (None, [BTreeMap::new(), BTreeMap::new()]);
        for seed in (0..TRIALS).map(Seed) {
            let differ = |how| Verdict::Differ(format!("seed {}: {how}", seed.0));
            match self.trial(seed) {
                [Ok(mut first), Ok(mut second)] => match outcome::compare(
                    [&mut first, &mut second],
                    self.shader,
                    &mut all.warnings,
                ) {
                    Err(how) => return differ(how),
                    Ok(0) if first.executed.values().sum::<u64>() < self.shader.bytes[0] => {}
                    Ok(dwords) => {
                        (judged, all.dwords) = (judged + 1, all.dwords + dwords);
                        executed
                            .iter_mut()
                            .zip([first, second])
                            .for_each(|(all, it)| all.extend(it.executed));
                    }
                },
                [Err(stop), Err(_)] => unjudged = Some(stop.to_string()),
                [Err(stop), Ok(_)] if stop.is_code_at_fault() => {
                    return differ(format!("{} stops at {stop}", SIDES[0]));
                }
                [Ok(_), Err(stop)] if stop.is_code_at_fault() => {
                    return differ(format!("{} stops at {stop}", SIDES[1]));
                }
                [Err(stop), Ok(_)] => {
                    stops[0] = Some(format!("seed {}: only {} stops, at {stop}", seed.0, SIDES[0]))
                }
                [Ok(_), Err(stop)] => {
                    stops[1] = Some(format!("seed {}: only {} stops, at {stop}", seed.0, SIDES[1]))
                }
            }
        }
        all.trials += judged;
        for ((executed, size), total) in
            executed.iter().zip(self.shader.bytes).zip(&mut all.coverage)
        {
            *total = (total.0 + executed.values().sum::<u64>(), total.1 + size);
        }
        match (judged, stops) {
            (0, [Some(how), None] | [None, Some(how)]) => Verdict::Differ(how),
            (0, _) => Verdict::Unknown(unjudged.map_or("it has no outputs".into(), |stop| {
                format!("both stop, the first at {stop}")
            })),
            (_, stops) => {
                all.warnings.extend(stops.into_iter().flatten());
                Verdict::Agree
            }
        }
    }

    /// Runs both. Where the lengths of images' addresses are not known, a first run finds those that both show.
    fn trial(&mut self, seed: Seed) -> [Result<Outcome, Stop>; 2] {
        let outcomes = self.both(seed, &BTreeMap::new());
        let [Ok(first), Ok(second)] = &outcomes else { return outcomes };
        let (mut shared, other) =
            (first.observer.apparent_image_dwords(), second.observer.apparent_image_dwords());
        shared
            .iter_mut()
            .for_each(|(key, dwords)| *dwords = other.get(key).map_or(1, |&it| it.min(*dwords)));
        if shared.values().all(|&it| it <= 1) { outcomes } else { self.both(seed, &shared) }
    }

    fn both(
        &mut self,
        seed: Seed,
        image_dwords: &BTreeMap<ImageKey, u8>,
    ) -> [Result<Outcome, Stop>; 2] {
        let limit = STEPS.min(self.options.step_limit);
        let mut outcomes = [0, 1].map(|side| self.one(side, seed, image_dwords, limit));
        for side in 0..2 {
            if let (Err(Stop::Limit), Ok(other)) = (&outcomes[side], &outcomes[1 - side]) {
                let outcome = self.one(side, seed, image_dwords, limit.max(PATIENCE * other.steps));
                outcomes[side] = outcome
                    .map_err(|stop| if matches!(stop, Stop::Limit) { Stop::Hang } else { stop });
            }
        }
        outcomes
    }

    fn one(
        &mut self,
        side: usize,
        seed: Seed,
        image_dwords: &BTreeMap<ImageKey, u8>,
        step_limit: u64,
    ) -> Result<Outcome, Stop> {
        let (object, Shader { role, rules, .. }) = (&self.objects[side], self.shader);
        let unfit = |cause: String| Stop::Fault(format!("its start: {cause}"));
        let reports =
            object.reports.as_ref().ok_or_else(|| unfit("it describes no shader".into()))?;
        let (dispatch, mut memory) =
            Dispatch::seeded(object, reports, &self.launch, role, seed).map_err(unfit)?;
        let mut wave = dispatch.seeded_wave(&dispatch.positions([0; 3])[0], rules, seed);
        wave.observer = Some(Box::new(Observer::new(seed, wave.exec(), image_dwords.clone())));
        let options = Options { step_limit, ..self.options.clone() };
        if options.trace {
            eprintln!("seed {}, {}", seed.0, SIDES[side]);
        }
        let (steps, executed) = machine::run_alone(
            &dispatch,
            &mut self.programs[side],
            &mut memory,
            &mut wave,
            &options,
        )?;
        let (Some(observer), Some(memory)) = (wave.observer.take(), memory.seeded) else {
            unreachable!("both were set")
        };
        Ok(Outcome { target: dispatch.target, wave, observer, memory, steps, executed })
    }
}
