//! The compiler's options, and its front door.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Compiled, ir, pipeline};
use crate::error::{Error, Result, error};
use crate::runtime::MAX_THREADS;
use crate::signature::Signature;

/// MLIR's parser and passes recurse. Only the pages that they touch cost memory.
const STACK_SIZE: usize = 512 << 20;

/// How a module is lowered to the LLVM dialect.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pipeline {
    /// Picks passes from the module's contents, and fuses, tiles, packs and vectorises.
    #[default]
    Fast,
    /// Picks passes from the module's contents, and leaves every operation as plain loops on one
    /// thread, with its arithmetic as written.
    Plain,
    /// These passes, in the syntax of `mlir-opt --pass-pipeline`. They must end in the LLVM dialect
    /// with MLIR's default calling convention.
    Custom(String),
}

/// How hard LLVM optimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// No optimisation.
    O0,
    /// Quick optimisations only.
    O1,
    /// Most optimisations, vectorised loops included.
    O2,
    /// All optimisations.
    #[default]
    O3,
}

type OnStage = dyn Fn(&str) + Send + Sync;
type OnIr = dyn Fn(&str, &str) + Send + Sync;

/// Compiles MLIR to machine code. Nothing in the module runs until it is loaded.
///
/// ```
/// use mlir_memref::{Compiler, args};
///
/// let compiled = Compiler::new().compile(
///     "func.func @twice(%x: i32) -> i32 {
///        %y = arith.addi %x, %x : i32
///        return %y : i32
///      }",
/// )?;
/// // SAFETY: the module is ours, and touches no memory.
/// let module = unsafe { compiled.load()? };
/// assert_eq!(module.function("twice")?.call(args![21])?[0].scalar::<i32>()?, 42);
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Compiler {
    pub(super) pipeline: Pipeline,
    pub(super) schedule: Option<String>,
    pub(super) signatures: BTreeMap<String, Signature>,
    pub(super) opt_level: OptLevel,
    pub(super) checks: bool,
    pub(super) exact_arithmetic: bool,
    pub(super) threads: usize,
    pub(super) cpu: String,
    pub(super) on_stage: Option<Arc<OnStage>>,
    pub(super) on_ir: Option<Arc<OnIr>>,
}

impl Compiler {
    /// The fast pipeline with checks on, for one thread of this machine's CPU.
    pub fn new() -> Self {
        Self {
            pipeline: Pipeline::default(),
            schedule: None,
            signatures: BTreeMap::new(),
            opt_level: OptLevel::default(),
            checks: true,
            exact_arithmetic: false,
            threads: 1,
            cpu: "native".into(),
            on_stage: None,
            on_ir: None,
        }
    }

    /// Chooses how the module is lowered.
    pub fn pipeline(mut self, pipeline: Pipeline) -> Self {
        self.pipeline = pipeline;
        self
    }

    /// Applies a transform schedule, which has a `transform.named_sequence @__transform_main`.
    ///
    /// It runs once TOSA has become linalg and the checks are in, and the pipeline lowers what it
    /// leaves.
    pub fn schedule(mut self, schedule: impl Into<String>) -> Self {
        self.schedule = Some(schedule.into());
        self
    }

    /// Gives the signature that an `llvm.func` had before it was lowered, which is needed unless it
    /// takes and returns only scalars. It works for declarations too.
    pub fn signature(mut self, function: impl Into<String>, signature: Signature) -> Self {
        self.signatures.insert(function.into(), signature);
        self
    }

    /// Sets how hard LLVM optimises.
    pub fn opt_level(mut self, level: OptLevel) -> Self {
        self.opt_level = level;
        self
    }

    /// Whether to check sizes, indices, divisions and allocations as the kernel runs. Without
    /// them, those become part of [the contract](crate#the-contract-of-loading); arguments are
    /// still matched with the signature, and the module's own assertions still fail the call.
    pub fn checks(mut self, checks: bool) -> Self {
        self.checks = checks;
        self
    }

    /// Whether to keep floating-point arithmetic exactly as written. By default the fast pipeline
    /// reorders the sums of linalg reductions, fuses multiplies with adds, and uses vector forms
    /// of `exp`, `log`, `tanh` and `erf`.
    pub fn exact_arithmetic(mut self, exact: bool) -> Self {
        self.exact_arithmetic = exact;
        self
    }

    /// Spreads large loops whose writes are provably disjoint over this many threads, the caller's
    /// included. Only the fast pipeline does so. The number is kept between 1 and 1,024.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads.clamp(1, MAX_THREADS);
        self
    }

    /// Compiles for `x86-64`, `x86-64-v2`, `x86-64-v3` or `x86-64-v4`, so that a library runs on
    /// other machines. The default, `native`, is this machine's CPU.
    pub fn cpu(mut self, name: impl Into<String>) -> Self {
        self.cpu = name.into();
        self
    }

    /// Calls `observer` with each stage's name as the stage starts.
    pub fn on_stage(mut self, observer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.on_stage = Some(Arc::new(observer));
        self
    }

    /// Calls `observer` with each stage's name and the IR after it, with large constants left out.
    pub fn on_ir(mut self, observer: impl Fn(&str, &str) + Send + Sync + 'static) -> Self {
        self.on_ir = Some(Arc::new(observer));
        self
    }

    /// Compiles MLIR text or bytecode. Locations call it `<source>`.
    ///
    /// # Errors
    ///
    /// Gives MLIR's diagnostics, and the stage that failed.
    pub fn compile(&self, source: impl AsRef<[u8]>) -> Result<Compiled> {
        self.compile_named(source.as_ref(), "<source>")
    }

    /// Compiles a file of MLIR text or bytecode.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile), and if the file cannot be read.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Compiled> {
        let path = path.as_ref();
        let source = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
        self.compile_named(&source, &path.to_string_lossy())
    }

    /// Compiles a copy of a melior module, which is left unchanged.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn compile_module(&self, module: &melior::ir::Module<'_>) -> Result<Compiled> {
        self.compile(ir::to_bytecode(module))
    }

    fn compile_named(&self, source: &[u8], name: &str) -> Result<Compiled> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .name("mlir-memref compiler".into())
                .stack_size(STACK_SIZE);
            let running = thread.spawn_scoped(scope, || pipeline::compile(self, source, name));
            let finished = running
                .map_err(|cause| error!(Compile, "cannot start the compiler's thread: {cause}"))?
                .join();
            finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("pipeline", &self.pipeline)
            .field("opt_level", &self.opt_level)
            .field("checks", &self.checks)
            .field("exact_arithmetic", &self.exact_arithmetic)
            .field("threads", &self.threads)
            .field("cpu", &self.cpu)
            .finish_non_exhaustive()
    }
}
