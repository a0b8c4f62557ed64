//! The compiler's options, and its front door.
#![forbid(unsafe_code)]

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mlir_memref_format::table::MAX_THREADS;

use super::{Compiled, Isolation, OnIr, OnStage, OptLevel, Options, Pipeline};
use crate::error::{Error, Result};
use crate::signature::Signature;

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
/// let module = compiled.load_verified()?;
/// assert_eq!(module.function("twice")?.call(args![21])?[0].scalar::<i32>()?, 42);
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Compiler {
    pub(super) options: Options,
    pub(super) triple: Option<String>,
    pub(super) cpus: Option<Vec<String>>,
    pub(super) on_stage: Option<Arc<OnStage>>,
    pub(super) on_ir: Option<Arc<OnIr>>,
    pub(super) ir_after: Vec<String>,
    pub(super) isolation: Option<Isolation>,
    pub(super) cache: Option<PathBuf>,
    pub(super) cache_limit: Option<u64>,
}

impl Compiler {
    /// The fast pipeline with checks on, for one thread of this machine's CPU.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses how the module is lowered.
    pub fn pipeline(mut self, pipeline: Pipeline) -> Self {
        self.options.pipeline = pipeline;
        self
    }

    /// Applies a transform schedule, which has a `transform.named_sequence @__transform_main`.
    ///
    /// It runs once TOSA has become linalg and the checks are in, and the pipeline lowers what it
    /// leaves.
    pub fn schedule(mut self, schedule: impl Into<String>) -> Self {
        self.options.schedule = Some(schedule.into());
        self
    }

    /// Gives the signature that an `llvm.func` had before it was lowered, which is needed unless it
    /// takes and returns only scalars. It works for declarations too.
    pub fn signature(mut self, function: impl Into<String>, signature: Signature) -> Self {
        self.options.signatures.insert(function.into(), signature);
        self
    }

    /// Lets callers [`donate`](crate::donate) this tensor argument of a public function, which then
    /// receives `result`, if there is one. It overrides the module's own marks.
    pub fn donate(
        mut self,
        function: impl Into<String>,
        argument: usize,
        result: impl Into<Option<usize>>,
    ) -> Self {
        self.options.donors.insert((function.into(), argument), result.into());
        self
    }

    /// Lets this array argument of a public function have any strides that are not negative, so that
    /// a column-major or sliced array is not copied. The signature then shows a strided memref. Loops
    /// over it may be slower, since they cannot count on neighbouring elements.
    pub fn any_strides(mut self, function: impl Into<String>, argument: usize) -> Self {
        self.options.any_strides.insert((function.into(), argument));
        self
    }

    /// Makes this function callable although it is `private`, if the module defines it.
    pub fn export(mut self, function: impl Into<String>) -> Self {
        self.options.exports.insert(function.into());
        self
    }

    /// Sets how hard LLVM optimises.
    pub fn opt_level(mut self, level: OptLevel) -> Self {
        self.options.opt_level = level;
        self
    }

    /// Whether to check sizes, indices, divisions and allocations as the kernel runs. Without
    /// them, those become part of [the contract](crate#the-contract-of-loading); arguments are
    /// still matched with the signature, and the module's own assertions still fail the call.
    pub fn checks(mut self, checks: bool) -> Self {
        self.options.checks = checks;
        self
    }

    /// Whether to keep floating-point arithmetic exactly as written. By default the fast pipeline
    /// reorders the sums of linalg reductions, fuses a reduction's running sum with the product that
    /// it adds, folds constant scales into weights, and uses vector forms of the `math` functions.
    /// `docs/pipelines.md` has the whole list.
    pub fn exact_arithmetic(mut self, exact: bool) -> Self {
        self.options.exact_arithmetic = exact;
        self
    }

    /// Spreads large loops whose writes are provably disjoint over this many threads, the caller's
    /// included. Only the fast pipeline does so. The number is kept between 1 and 1,024.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = threads.clamp(1, MAX_THREADS);
        self
    }

    /// Compiles for a CPU with a name, so that a library runs on other machines: `x86-64`,
    /// `x86-64-v2`, `x86-64-v3`, `x86-64-v4` or `cascadelake`, and on AArch64 `generic`, `neoverse-n1`,
    /// `apple-m1`, `apple-m2` or `neoverse-v1`. `native` is this machine's CPU, and is the default
    /// unless a [`target`](Self::target) is given.
    pub fn cpu(self, name: impl Into<String>) -> Self {
        self.cpus([name])
    }

    /// Compiles for each of these [CPUs](Self::cpu). Loading chooses the best that the machine can
    /// run. They share their constants, unless they pack weights differently.
    pub fn cpus(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.cpus = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Compiles for a platform, by Rust's name for it: `x86_64-unknown-linux-gnu`,
    /// `aarch64-unknown-linux-gnu`, `x86_64-apple-darwin`, `aarch64-apple-darwin`,
    /// `x86_64-pc-windows-gnu` or `x86_64-pc-windows-msvc`.
    ///
    /// Unless a [`cpu`](Self::cpu) is given, the code runs on every machine of that platform.
    pub fn target(mut self, triple: impl Into<String>) -> Self {
        self.triple = Some(triple.into());
        self
    }

    /// Adds functions through which C, or any language that can call C, runs the code with no Rust.
    /// Their names start with `prefix`, in which anything but ASCII letters and digits becomes `_`.
    ///
    /// [`Compiled::c_header`] declares them, and [`Compiled::write_library`] can then also write
    /// archives, objects, LLVM IR and assembly. `docs/other-languages.md` describes the interface.
    pub fn c_interface(mut self, prefix: impl Into<String>) -> Self {
        self.options.c_prefix = Some(prefix.into());
        self
    }

    /// Whether long loops and recursion look out for a [timeout](crate::Function::with_timeout) or a
    /// [stop flag](crate::Function::with_stop_flag).
    pub fn stoppable(mut self, stoppable: bool) -> Self {
        self.options.stoppable = stoppable;
        self
    }

    /// Whether the code marks where each operation starts and ends, for
    /// [`Function::profile`](crate::Function::profile).
    pub fn profile(mut self, profile: bool) -> Self {
        self.options.profile = profile;
        self
    }

    /// Whether debuggers and profilers can see functions' names and source lines. The code is
    /// optimised all the same.
    ///
    /// Loading then links a library, as [`Compiled::write_library`] does. On Linux, it leaves a copy in
    /// the temporary folder for `perf report` to read, which a later load removes after a day.
    pub fn debug_info(mut self, debug_info: bool) -> Self {
        let here = || std::env::current_dir().unwrap_or_default().to_string_lossy().into();
        self.options.debug_folder = debug_info.then(here);
        self
    }

    /// Compiles in a worker process, so that a crash or a stall in MLIR or LLVM is an error that names
    /// the pass: [`Crashed`](crate::ErrorKind::Crashed), [`TimedOut`](crate::ErrorKind::TimedOut) or
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory). The code still runs in this process.
    ///
    /// The worker is this same program, started again and taken over before `main`, and is kept for the
    /// next compile. So it knows no pass that `main` registers. It needs Linux, and a program that links
    /// this crate itself, not through a shared library: otherwise compiling fails.
    pub fn isolated(mut self) -> Self {
        self.isolation.get_or_insert_default();
        self
    }

    /// Is [`isolated`](Self::isolated), with this long for each compile in place of five minutes.
    pub fn compile_timeout(mut self, timeout: Duration) -> Self {
        self.isolation.get_or_insert_default().timeout = timeout;
        self
    }

    /// Is [`isolated`](Self::isolated), with this many bytes of memory in place of 8 GiB. What the worker
    /// has touched is measured every 10 ms.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.isolation.get_or_insert_default().memory_limit = bytes;
        self
    }

    /// Is [`isolated`](Self::isolated). A compile that crashes or passes a limit leaves its source under
    /// `folder`, with a script that repeats it with the `memref` command. The error names the script.
    pub fn reproducers(mut self, folder: impl Into<PathBuf>) -> Self {
        self.isolation.get_or_insert_default().reproducers = Some(folder.into());
        self
    }

    /// Keeps compiled code in this folder, which any number of processes may share. An entry serves only
    /// the same source, name, options, CPU and compiler, and one that is damaged is compiled again.
    ///
    /// What is there gets run, even by [`load_verified`](Compiled::load_verified), so nobody may write
    /// to the folder who may not write to your program. Compiling fails if the folder cannot be made, but
    /// not if the disk is full. With [`on_ir`](Self::on_ir), the cache is not used.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// Keeps the [cache](Self::cache) to this many bytes in place of 1 GiB, and always to 4,096 entries,
    /// by dropping those that were used longest ago.
    pub fn cache_limit(mut self, bytes: u64) -> Self {
        self.cache_limit = Some(bytes);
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

    /// Has [`on_ir`](Self::on_ir) called after this pass, and any other that is named, in place of
    /// each stage. `llvm-ir` and `assembly` give the optimised code in those forms, and `all` stands for
    /// every name. A name that is none of ours, nor in the custom pipeline, fails the compile.
    pub fn ir_after(mut self, pass: impl Into<String>) -> Self {
        self.ir_after.push(pass.into());
        self
    }

    /// Compiles MLIR text or bytecode. Locations call it `<source>`.
    ///
    /// # Errors
    ///
    /// Gives MLIR's diagnostics, and the stage that failed.
    pub fn compile(&self, source: impl AsRef<[u8]>) -> Result<Compiled> {
        self.compile_named(source, "<source>")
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
    #[cfg(feature = "jit")]
    pub fn compile_module(&self, module: &melior::ir::Module<'_>) -> Result<Compiled> {
        self.compile(mlir_memref_ir::to_bytecode(module))
    }

    /// As [`compile`](Self::compile), with a name for the source in locations.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile).
    pub fn compile_named(&self, source: impl AsRef<[u8]>, name: &str) -> Result<Compiled> {
        self.compile_bytes(source.as_ref(), name)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("pipeline", &self.options.pipeline)
            .field("opt_level", &self.options.opt_level)
            .field("checks", &self.options.checks)
            .field("exact_arithmetic", &self.options.exact_arithmetic)
            .field("threads", &self.options.threads)
            .field("target", &self.triple)
            .field("cpus", &self.cpus)
            .field("isolation", &self.isolation)
            .field("cache", &self.cache)
            .finish_non_exhaustive()
    }
}
