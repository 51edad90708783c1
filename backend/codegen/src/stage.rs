//! The stages of a compilation, and the means to watch them.

use std::time::{Duration, Instant};

macro_rules! stages {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A step of the compiler.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Stage { $($(#[$doc])* $variant,)* }

        impl Stage {
            /// Every stage, in the order in which they run.
            pub const ALL: &[Stage] = &[$(Stage::$variant),*];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Stage::$variant => $name,)* }
            }
        }
    };
}

stages! {
    /// Reads and verifies the text.
    Read = "read",
    /// Inlines, promotes allocas, infers address spaces and lays out LDS.
    Prepare = "prepare",
    /// Plans where inputs, arguments and results are, and rewrites each function to its plan.
    Abi = "abi",
    /// Leaves only the types and operations that the processor has.
    Legalize = "legalize",
    /// Makes the control flow one that a wave can follow.
    Reconverge = "reconverge",
    /// Finds which values differ by lane, and each one's register file.
    Classify = "classify",
    /// Chooses instructions, and adds the code that switches lanes on and off.
    Select = "select",
    /// Folds instructions together.
    Combine = "combine",
    /// Orders the instructions of each block.
    Schedule = "schedule",
    /// Brings the registers in use under the budget.
    Spill = "spill",
    /// Assigns registers.
    Allocate = "allocate",
    /// Adds the prologue and the epilogues.
    Frame = "frame",
    /// Adds waits, resolves hazards and branches, and encodes.
    Finish = "finish",
    /// Writes the file.
    Emit = "emit",
}

/// Watches a compilation. With several threads, calls for different functions interleave.
pub trait Observer: Sync {
    /// Whether [`Observer::printed`] is to be given what `stage` leaves.
    fn prints(&self, _stage: Stage) -> bool {
        false
    }

    /// Takes the text of the module, or of one function, after `stage`.
    fn printed(&self, _stage: Stage, _text: &str) {}

    /// Takes the time of one run of `stage`. Most stages run once for each function.
    fn timed(&self, _stage: Stage, _time: Duration) {}
}

/// Watches nothing.
impl Observer for () {}

/// Reports stages that follow one another.
pub struct Stopwatch<'a> {
    observer: &'a dyn Observer,
    start: Instant,
}

impl<'a> Stopwatch<'a> {
    pub fn start(observer: &'a dyn Observer) -> Self {
        Self { observer, start: Instant::now() }
    }

    /// Counts the time since the last call for `stage`.
    pub fn count(&mut self, stage: Stage) {
        let now = Instant::now();
        self.observer.timed(stage, now - std::mem::replace(&mut self.start, now));
    }

    /// Ends `stage` and starts the next. Printing counts for neither.
    pub fn lap(&mut self, stage: Stage, text: impl FnOnce() -> String) {
        self.count(stage);
        if self.observer.prints(stage) {
            self.observer.printed(stage, &text());
            self.start = Instant::now();
        }
    }
}
