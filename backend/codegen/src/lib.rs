//! The passes that turn IR into machine code.
//!
//! [`compile`] and `compile_function` list them in order. Each decision is made once: no pass
//! repairs another's work, and none runs the others again. Once the module is prepared and every
//! function has its plan, functions are compiled apart from one another, callees first, and each
//! body is freed as soon as it has become machine code.

pub mod abi;
mod allocate;
mod classify;
mod combine;
mod context;
mod edit;
pub mod emit;
mod finish;
mod frame;
mod legalize;
mod lists;
mod mir;
mod modes;
mod parallel;
mod prepare;
mod prove;
mod reconverge;
mod schedule;
mod select;
mod simplify;
mod spill;
pub mod stage;

use allocate::clobbers::{self, Untouched};
use context::Context;
use emit::{Compiled, FileType};
use stage::{Observer, Stage, Stopwatch};
use wavec_ir::{Body, Error, FunctionId, Linkage, Module};

/// What to make of a module, and how.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub abi: abi::Abi,
    pub file_type: FileType,
    pub optimize: bool,
    pub threads: usize,
    /// Whether an object has a section that lists its code.
    pub dumps_code: bool,
    /// Whether each stage's result is checked.
    pub verify: bool,
    pub observer: &'a dyn Observer,
}

/// Prepares a verified module, and gives the plans that its code will follow.
pub fn plan(module: &mut Module, job: &Job) -> Result<abi::Plans, Error> {
    let mut watch = Stopwatch::start(job.observer);
    let prepared = prepare::run(module, &job.abi, job.optimize)?;
    watch.lap(Stage::Prepare, || wavec_ir::print(module));
    if job.verify {
        wavec_ir::verify(module)?;
    }
    // Such a body was there only to be inlined.
    for function in module.functions.iter_mut() {
        function.body.take_if(|_| function.symbol.linkage == Linkage::AvailableExternally);
    }
    abi::declare_scratch_symbols(module, &job.abi);
    let mut plans = abi::plan_module(module, job.abi, &prepared.lds_bytes)?;
    plans.loader_lds = prepared.loader_lds;
    watch.count(Stage::Abi);
    Ok(plans)
}

/// Compiles a verified module to the bytes of a file.
pub fn compile(mut module: Module, job: &Job) -> Result<emit::Emitted, Error> {
    let plans = plan(&mut module, job)?;

    let mut functions: emit::Functions = module.functions.ids().map(|_| None).collect();
    let mut untouched: Untouched = module.functions.ids().map(|_| Default::default()).collect();
    for round in clobbers::rounds(&module) {
        let take_body = |&id: &FunctionId| Some((id, module.functions[id].body.take()?));
        let bodies = round.iter().filter_map(take_body).collect();
        let compiled = parallel::map(bodies, job.threads, |_, (id, body)| {
            compile_function(
                body,
                &Context::new(&module, &plans, id, job.optimize),
                job,
                &untouched,
            )
        })?;
        for (id, (function, left_alone)) in round.into_iter().zip(compiled) {
            (functions[id], untouched[id]) = (Some(function), left_alone);
        }
    }

    let mut watch = Stopwatch::start(job.observer);
    let emitted = emit::run(&module, &plans, &functions, job)?;
    watch.count(Stage::Emit);
    Ok(emitted)
}

/// Gives the function's code, and the registers that a call to it leaves alone.
fn compile_function(
    mut body: Body,
    cx: &Context,
    job: &Job,
    untouched: &Untouched,
) -> Result<(Compiled, mir::RegSet), Error> {
    let mut watch = Watch { clock: Stopwatch::start(job.observer), cx, verify: job.verify };

    abi::bind(&mut body, cx)?;
    watch.ir(Stage::Abi, &body)?;
    if cx.optimize {
        simplify::with_plan(&mut body, cx);
    }
    legalize::blocks::run(&mut body, &cx.target)?;
    body = legalize::run(&body, cx)?;
    if cx.optimize {
        legalize::memory::merge(&mut body, &cx.target, &cx.plan.entry);
        simplify::hoist(&mut body);
    }
    watch.ir(Stage::Legalize, &body)?;
    watch.check(Stage::Legalize, || legalize::check(&body))?;
    modes::run(&mut body, cx)?;
    let layout = reconverge::run(&mut body);
    watch.ir(Stage::Reconverge, &body)?;
    let classes = classify::run(&mut body, &layout, cx);
    watch.ir(Stage::Classify, &body)?;

    let mut function = select::run(&body, &layout, &classes, cx)?;
    drop((body, layout, classes));
    watch.mir(Stage::Select, &function)?;
    combine::run(&mut function, cx)?;
    watch.mir(Stage::Combine, &function)?;
    let liveness = schedule::run(&mut function, cx);
    watch.mir(Stage::Schedule, &function)?;
    clobbers::narrow(&mut function, untouched);
    let unallocated = job.verify.then(|| function.clone());
    let liveness = spill::run(&mut function, cx, liveness)?;
    watch.mir(Stage::Spill, &function)?;
    allocate::run(&mut function, cx, liveness)?;
    watch.mir(Stage::Allocate, &function)?;
    if let Some(unallocated) = unallocated {
        watch.check(Stage::Allocate, || prove::run(&unallocated, &function, cx))?;
    }
    frame::run(&mut function, cx)?;
    watch.mir(Stage::Frame, &function)?;

    let listing = match job.file_type {
        FileType::Assembly => Some(finish::Listing::Assembly),
        _ if job.dumps_code => Some(finish::Listing::WithWords),
        _ => job.observer.prints(Stage::Finish).then_some(finish::Listing::Assembly),
    };
    let code = finish::run(&function, cx, listing)?;
    watch.clock.lap(Stage::Finish, || format!("{}:\n{}", name(cx), code.listing));
    Ok((Compiled { code, frame: function.frame }, clobbers::untouched(&function, cx)))
}

fn name<'a>(cx: &Context<'a>) -> &'a str {
    &cx.module.functions[cx.function].symbol.name
}

/// Times, prints and checks one function after each stage.
struct Watch<'a> {
    clock: Stopwatch<'a>,
    cx: &'a Context<'a>,
    verify: bool,
}

impl Watch<'_> {
    fn ir(&mut self, stage: Stage, body: &Body) -> Result<(), Error> {
        let cx = self.cx;
        self.clock.lap(stage, || wavec_ir::print_body(cx.module, cx.function, body));
        self.check(stage, || wavec_ir::verify_structure(body))
    }

    fn mir(&mut self, stage: Stage, function: &mir::Function) -> Result<(), Error> {
        use mir::verify::Registers;
        let cx = self.cx;
        self.clock.lap(stage, || format!("{}:\n{function}", name(cx)));
        let registers =
            if stage < Stage::Allocate { Registers::Virtual } else { Registers::Physical };
        self.check(stage, || mir::verify::run(function, &cx.target, registers))
    }

    fn check(&self, stage: Stage, verify: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let Some(Err(Error { cause, .. })) = self.verify.then(verify) else { return Ok(()) };
        let (stage, name) = (stage.name(), name(self.cx));
        Err(Error::at(
            self.cx.line(),
            format!("internal error in `@{name}` after {stage}: {cause}"),
        ))
    }
}
