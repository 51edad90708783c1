//! A module with its launches, compiled and run on each of the [`processors`].

use crate::{Processor, processors};
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// A number that a buffer can hold.
pub trait Element: Copy {
    /// Its name in a launch file.
    const NAME: &str;
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! elements {
    ($($ty:ident)*) => {$(
        impl Element for $ty {
            const NAME: &str = stringify!($ty);

            fn bytes(self) -> impl IntoIterator<Item = u8> {
                self.to_le_bytes()
            }
        }
    )*};
}

elements!(u8 u16 u32 u64 i32 f32 f64);

fn bytes<T: Element>(elements: &[T]) -> Vec<u8> {
    elements.iter().flat_map(|element| element.bytes()).collect()
}

/// One argument of a launch.
#[derive(Clone)]
pub struct Arg(Value);

impl Arg {
    /// These elements themselves.
    pub fn value<T: Element>(elements: &[T]) -> Self {
        Self(json!({ "value": hex::encode(bytes(elements)) }))
    }

    /// A buffer of these elements.
    pub fn input<T: Element>(elements: &[T]) -> Self {
        Self(json!({ "buffer": size_of_val(elements), "init": hex::encode(bytes(elements)) }))
    }

    /// A buffer of this many zero bytes.
    pub fn zeros(bytes: usize) -> Self {
        Self(json!({ "buffer": bytes }))
    }

    /// A buffer of junk, which the kernel must fill with these elements.
    pub fn output<T: Element>(wanted: &[T]) -> Self {
        Self::output_bytes(T::NAME, &bytes(wanted), 0)
    }

    pub(crate) fn output_bytes(ty: &str, wanted: &[u8], ulp: u32) -> Self {
        let expect = json!({ "type": ty, "data": hex::encode(wanted), "ulp": ulp });
        Self(json!({ "buffer": wanted.len(), "init": "cd", "expect": expect }))
    }

    /// A buffer that the kernel must change from `before` to `after`.
    pub fn updated<T: Element>(before: &[T], after: &[T]) -> Self {
        let mut arg = Self::input(before);
        arg.0["expect"] = json!({ "type": T::NAME, "data": hex::encode(bytes(after)) });
        arg
    }

    /// This many bytes of LDS.
    pub fn local(bytes: usize) -> Self {
        Self(json!({ "local": bytes }))
    }
}

/// One run of a kernel. `grid` and `group` count work-items.
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub group: [u32; 3],
    pub args: Vec<Arg>,
}

impl Launch {
    /// One work-group of `items` work-items.
    pub fn new(kernel: &str, items: u32, args: impl Into<Vec<Arg>>) -> Self {
        Self { kernel: kernel.into(), grid: [items, 1, 1], group: [items, 1, 1], args: args.into() }
    }
}

pub struct Program {
    source: String,
    launches: Vec<Value>,
    processors: Vec<Processor>,
}

impl Program {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), launches: Vec::new(), processors: processors() }
    }

    /// Runs on these, in place of the test's [`processors`].
    #[must_use]
    pub fn on(self, processors: Vec<Processor>) -> Self {
        Self { processors, ..self }
    }

    #[must_use]
    pub fn launch(mut self, Launch { kernel, grid, group, args }: Launch) -> Self {
        let args: Vec<_> = args.into_iter().map(|arg| arg.0).collect();
        self.launches.push(
            json!({ "name": kernel, "kernel": kernel, "grid": grid, "block": group, "args": args }),
        );
        self
    }

    /// Panics unless every launch passes on every processor, with and without optimization.
    #[track_caller]
    pub fn check(&self) {
        if let Err(failure) = self.run(true).and_then(|()| self.run(false)) {
            panic!("{failure}");
        }
    }

    /// What the compiler makes of the module for each processor.
    pub fn assemblies(&self) -> impl Iterator<Item = String> {
        self.processors.iter().map(|processor| {
            let mut options = processor.options();
            options.file_type = wavec::FileType::Assembly;
            String::from_utf8(wavec::compile(&self.source, &options).unwrap()).unwrap()
        })
    }

    pub(crate) fn run(&self, optimize: bool) -> Result<(), String> {
        let launches = json!({ "launches": self.launches }).to_string();
        if let Some(folder) = std::env::var_os("WAVEC_SAVE") {
            self.save(folder.into(), &launches);
        }
        for processor in &self.processors {
            let mut options = processor.options();
            options.optimize = optimize;
            let attempt = || {
                let code = wavec::compile(&self.source, &options)?;
                wavec::run(&code, &launches, &wavec::RunOptions::default())
            };
            let fault = match std::panic::catch_unwind(attempt) {
                Ok(Ok(report)) if report.warnings.is_empty() => continue,
                Ok(Ok(report)) => report.warnings.join("\n"),
                Ok(Err(error)) => error.to_string(),
                Err(_) => "wavec panicked".into(),
            };
            let saved = self.save(std::env::temp_dir().join("wavec-tests"), &launches);
            let level = if optimize { "" } else { " -O0" };
            return Err(format!("{} {processor}{level}: {fault}", saved.display()));
        }
        Ok(())
    }

    fn save(&self, folder: PathBuf, launches: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (&self.source, launches).hash(&mut hasher);
        let test = std::thread::current().name().unwrap_or("test").replace("::", "-");
        let path = folder.join(format!("{test}-{:08x}.ll", hasher.finish() as u32));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(&path, &self.source).unwrap();
        std::fs::write(path.with_extension("json"), launches).unwrap();
        path
    }
}
