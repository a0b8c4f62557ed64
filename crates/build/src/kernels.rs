//! The options, and the steps of a build.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use mlir_memref_format::error::{Result, bail};
use mlir_memref_format::table::MAX_THREADS;

use crate::cargo::{self, Cargo};
use crate::job::{Job, Settings};
use crate::prebuilt::Prebuilt;
use crate::{bindings, names};

/// One MLIR module, and how to build it. Paths are relative to the package.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `build` is called"]
pub struct Kernels {
    source: PathBuf,
    name: String,
    schedule: Option<PathBuf>,
    settings: Settings,
    prebuilt: Option<Prebuilt>,
    is_trusted: bool,
}

impl Kernels {
    /// A file of MLIR text or bytecode, to be compiled with checks on, for one thread of the
    /// target's oldest CPU.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        let source = source.into();
        Self {
            name: source.file_stem().unwrap_or_default().to_string_lossy().into(),
            source,
            schedule: None,
            settings: Settings {
                cpus: BTreeSet::new(),
                threads: 1,
                checks: true,
                exact_arithmetic: false,
            },
            prebuilt: None,
            is_trusted: false,
        }
    }

    /// Sets the name that `include_kernels!` takes. The default is the file's, less its extension.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Compiles for each of these CPUs, of which the program chooses the best that it can run.
    ///
    /// Those of other architectures are ignored, so one list serves every target. A target with
    /// none in the list gets its oldest CPU.
    pub fn cpus(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.cpus = names.into_iter().map(Into::into).collect();
        self
    }

    /// Spreads large loops over this many threads, between 1 and 1,024. If it is more than one,
    /// `LoadOptions::threads` can change it when the program runs.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads.clamp(1, MAX_THREADS);
        self
    }

    /// Whether to keep floating-point arithmetic exactly as written.
    pub fn exact_arithmetic(mut self, exact: bool) -> Self {
        self.settings.exact_arithmetic = exact;
        self
    }

    /// Whether to check sizes, indices, divisions and allocations as the kernel runs. A module
    /// without checks must be [trusted](Self::trust).
    pub fn checks(mut self, checks: bool) -> Self {
        self.settings.checks = checks;
        self
    }

    /// Applies the transform schedule in this file. The module must then be [trusted](Self::trust).
    pub fn schedule(mut self, path: impl Into<PathBuf>) -> Self {
        self.schedule = Some(path.into());
        self
    }

    /// Keeps compiled code for these target triples in a folder of the package, so that it builds
    /// with no MLIR.
    ///
    /// A build with `MLIR_MEMREF_PREBUILD` set to the package's name writes the files. Any other
    /// uses its target's file. If that is missing, or was made from another source or other options,
    /// the build fails, unless it has the `compiler` feature: then it warns, and compiles.
    pub fn prebuilt(
        mut self,
        folder: impl Into<PathBuf>,
        targets: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let targets = targets.into_iter().map(Into::into).collect();
        self.prebuilt = Some(Prebuilt { folder: folder.into(), targets });
        self
    }

    /// Vouches for a module that the compiler cannot verify, so that it too gets safe bindings.
    ///
    /// # Safety
    ///
    /// The module keeps the contract of loading, which the reference of `mlir-memref` gives.
    #[allow(unsafe_code, reason = "it is the user's promise, and does nothing unsafe itself")]
    pub unsafe fn trust(mut self) -> Self {
        self.is_trusted = true;
        self
    }

    /// Compiles for Cargo's target, writes the archive and the bindings, and tells Cargo of them.
    ///
    /// # Errors
    ///
    /// Gives MLIR's diagnostics with file and line. Also fails if the module is neither verified nor
    /// trusted, or if there is no compiler and no current prebuilt code.
    pub fn build(&self) -> Result<()> {
        static NAMES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        // Some file systems ignore case.
        let key = names::item(&self.name).to_lowercase();
        if !NAMES.lock().unwrap_or_else(PoisonError::into_inner).insert(key) {
            bail!(Compile, "two modules are called `{}`: give one another `name`", self.name);
        }
        let mut cargo = Cargo::from_environment()?;
        let outcome = self.build_for(&mut cargo);
        cargo.instructions.iter().for_each(|instruction| println!("{instruction}"));
        outcome
    }

    #[doc(hidden)]
    pub fn build_for(&self, cargo: &mut Cargo) -> Result<()> {
        let name = &self.name;
        if name.is_empty() || name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c))
        {
            bail!(
                Compile,
                "{name:?} cannot be part of a file's name: give the module another `name`"
            );
        }
        let job = Job::read(name, &self.source, self.schedule.as_deref(), &self.settings, cargo)?;
        let code = match &self.prebuilt {
            Some(prebuilt) => prebuilt.code(&job, cargo)?,
            None => job.compile(&cargo.target)?,
        };
        if let Some(reason) = code.unverified.as_ref().filter(|_| !self.is_trusted) {
            bail!(
                Unverified,
                "{reason}\nIf {} keeps the contract of loading, vouch for it with `unsafe {{ kernels.trust() }}`.",
                self.source.display()
            );
        }

        let (folder, archive) = (cargo.out_dir.join("kernels"), job.archive_name());
        let is_msvc = cargo.target.ends_with("-msvc");
        let file = if is_msvc { format!("{archive}.lib") } else { format!("lib{archive}.a") };
        cargo::write(&folder.join(file), &code.archive)?;
        let bindings = bindings::generate(&job, &code.manifests, cargo)?;
        cargo::write(&folder.join(format!("{name}.rs")), bindings.as_bytes())?;
        // The bindings name the archive, so it is linked into whichever crate includes them.
        cargo.tell("rustc-link-search", format_args!("native={}", folder.display()));
        Ok(())
    }
}
