//! What the compiler takes and gives, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use mlir_memref_format::error::{Error, Result};
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::options::{OptLevel, Pipeline};
use mlir_memref_format::signature::Signature;
use mlir_memref_format::target::{Platform, Target};
use mlir_memref_ir::{digest, llvm};

/// All that decides the code.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// MLIR text or bytecode.
    pub source: &'a [u8],
    /// What locations call the source.
    pub name: &'a str,
    /// The machine that will run the code.
    pub target: Target,
    /// How to compile it.
    pub options: &'a Options,
}

impl Request<'_> {
    /// A hash of the request and of the compiler. There is none if the code also depends on files that
    /// a custom pipeline reads.
    pub fn fingerprint(&self) -> Option<[u8; 32]> {
        const READS_FILES: &str = "transform-preload-library";
        const COMPILER: [&str; 2] = [env!("CARGO_PKG_VERSION"), env!("SOURCES_HASH")];
        let Self { source, name, target, options } = self;
        if matches!(&options.pipeline, Pipeline::Custom(passes) if passes.contains(READS_FILES)) {
            return None;
        }
        // A field that is added later cannot be forgotten here.
        let settings = format!("{:?}", (COMPILER, llvm::version(), name, target, options));
        Some(digest([settings.as_bytes(), source]))
    }
}

/// The choices that `Compiler` offers, where they are described.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each is a method of `Compiler`")]
pub struct Options {
    pub pipeline: Pipeline,
    pub schedule: Option<String>,
    pub signatures: BTreeMap<String, Signature>,
    /// By function and argument, the result that it receives.
    pub donors: BTreeMap<(String, usize), Option<usize>>,
    pub any_strides: BTreeSet<(String, usize)>,
    pub opt_level: OptLevel,
    pub checks: bool,
    pub exact_arithmetic: bool,
    pub threads: usize,
    pub exports: BTreeSet<String>,
    pub stoppable: bool,
    pub profile: bool,
    /// With this, the code has debug information, in which files are relative to this folder.
    pub debug_folder: Option<String>,
    /// More CPUs of the target's platform, in rising order. The object has code for each.
    pub higher_levels: Vec<Target>,
    /// For code that is linked into a program, beside other modules. It is part of each symbol.
    pub namespace: Option<String>,
    /// With this, the code also has functions for C to call, whose names start with it.
    pub c_prefix: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pipeline: Pipeline::default(),
            schedule: None,
            signatures: BTreeMap::new(),
            donors: BTreeMap::new(),
            any_strides: BTreeSet::new(),
            opt_level: OptLevel::default(),
            checks: true,
            exact_arithmetic: false,
            threads: 1,
            exports: BTreeSet::new(),
            stoppable: false,
            profile: false,
            debug_folder: None,
            higher_levels: Vec::new(),
            namespace: None,
            c_prefix: None,
        }
    }
}

/// Compiled code.
#[derive(Debug)]
pub struct Artifact {
    /// What the code says about itself.
    pub manifest: Manifest,
    /// The same for each of [`Options::higher_levels`].
    pub higher_levels: Vec<Manifest>,
    /// What the code is for.
    pub platform: &'static Platform,
    /// A relocatable object file.
    pub object: Vec<u8>,
    /// For people: the kernel of each operation that the fast pipeline did not fuse away.
    pub plans: Vec<String>,
    /// The first thing that stops the code from keeping the contract of loading by construction.
    /// With none, it does so once each import that is not known is bound to a host function.
    pub unverified: Option<Error>,
    /// Present with [`Options::c_prefix`].
    pub for_c: Option<ForC>,
}

/// What a program in another language needs of compiled code.
#[derive(Debug)]
pub struct ForC {
    /// A C header.
    pub header: String,
    /// The optimised code, from which each [`Form`] is made.
    pub bitcode: Vec<u8>,
    /// The lowest CPU level.
    pub target: Target,
    /// How hard LLVM works at machine code.
    pub opt_level: OptLevel,
}

/// A kind of file that [`render`](crate::render) makes.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "their names say what they are")]
pub enum Form {
    Archive,
    Object,
    LlvmIr,
    Assembly,
}

/// Hears how a compile goes. It cannot change the outcome.
#[derive(Clone, Copy, Default)]
#[allow(missing_debug_implementations, reason = "it holds only closures")]
pub struct Observer<'a> {
    /// Gets each stage's name as it starts.
    pub on_stage: Option<&'a OnStage>,
    /// Gets each stage's name, and the IR after it.
    pub on_ir: Option<&'a OnIr>,
    /// The passes after which `on_ir` is called instead, as `Compiler::ir_after` takes them.
    pub ir_after: &'a [String],
    /// Gets each pass's stage and name as it starts.
    pub on_pass: Option<&'a OnPass>,
}

impl Observer<'_> {
    /// Stands for every pass.
    pub(crate) const ALL: &'static str = "all";
    /// The forms of the code that come after the last pass.
    pub(crate) const LLVM_IR: &'static str = "llvm-ir";
    pub(crate) const ASSEMBLY: &'static str = "assembly";

    pub(crate) fn start_pass(&self, stage: &str, name: &str) {
        self.on_pass.into_iter().for_each(|hear| hear(stage, name));
    }

    /// The names in a step of a custom pipeline, such as `func.func(cse,sccp)`.
    pub(crate) fn names_in(step: &str) -> impl Iterator<Item = &str> {
        step.split(|character: char| character.is_whitespace() || "(){},".contains(character))
    }

    /// Gives `on_ir` the code, if it was asked for after this pass or step.
    pub(crate) fn show(&self, name: &str, code: impl FnOnce() -> Result<String>) -> Result<()> {
        let is_named = |own: &String| Self::names_in(name).any(|name| name == own);
        let is_wanted = self.ir_after.iter().any(|own| is_named(own) || own == Self::ALL);
        match self.on_ir.filter(|_| is_wanted) {
            Some(hear) => code().map(|code| hear(name, &code)),
            None => Ok(()),
        }
    }
}

/// See [`Observer::on_stage`].
pub type OnStage = dyn Fn(&str) + Send + Sync;
/// See [`Observer::on_ir`].
pub type OnIr = dyn Fn(&str, &str) + Send + Sync;
/// See [`Observer::on_pass`].
pub type OnPass = dyn Fn(&str, &str) + Send + Sync;
