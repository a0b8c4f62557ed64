//! The command line.

use std::num::ParseIntError;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

/// Runs, times, inspects and builds MLIR modules.
///
/// Exits with 1 for a bad module, a bad input, a failed check, a difference or a timeout, with 2 for
/// bad usage, and with 3 if MLIR or the kernel crashed.
#[derive(Parser)]
#[command(name = "memref", version)]
pub struct Options {
    #[command(subcommand)]
    pub command: Command,
    /// Give up if compiling, or any one call, takes longer than this
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Calls a function and prints its results
    Run {
        #[command(flatten)]
        call: Call,
        /// Write resultN.npy, resultN.npz and argN.npy into this folder, instead of printing
        #[arg(long, short, value_name = "DIR")]
        output: Option<PathBuf>,
        #[command(flatten)]
        expected: Expected,
    },
    /// Times the checked call for about a second
    Bench {
        #[command(flatten)]
        call: Call,
        #[command(flatten)]
        options: Timing,
    },
    /// Shows each function's signature, and what a caller in any language must pass
    Inspect {
        #[command(flatten)]
        module: ModuleOptions,
        /// Show each operation's kernel, or why it stayed as loops, instead
        #[arg(long, conflicts_with_all = ["function", "pipeline"])]
        plans: bool,
    },
    /// Compiles a module into a library that needs no MLIR or LLVM
    Build {
        #[command(flatten)]
        module: ModuleOptions,
        /// The file to write: an archive (.a), an object (.o), LLVM IR (.ll), assembly (.s), or else a shared library (.so, .dylib or .dll)
        #[arg(long, short, value_name = "LIBRARY.so")]
        output: PathBuf,
        /// Also write a C header, and export its functions. Their names start with the output's
        #[arg(long, value_name = "FILE")]
        header: Option<PathBuf>,
        #[command(flatten)]
        machine: Machine,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Comparing")]
pub struct Expected {
    /// What a result should be, in the form of an INPUT. Give one for each result, in order, and
    /// then if you like one for each argument that may be written
    #[arg(long = "expect", value_name = "FILE", allow_hyphen_values = true)]
    pub values: Vec<String>,
    /// Allow this fraction of each expected element [default: by type, or 0 with --atol]
    #[arg(long, value_name = "X", requires = "values", value_parser = parse_tolerance)]
    pub rtol: Option<f64>,
    /// Allow this difference in each element [default: by type, or 0 with --rtol]
    #[arg(long, value_name = "X", requires = "values", value_parser = parse_tolerance)]
    pub atol: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Timing")]
pub struct Timing {
    /// Print one JSON object with compile_s, min_s, median_s, calls, allocated_bytes and any profile
    #[arg(long)]
    pub json: bool,
    /// Call with an arena, reuse the results' buffers, and give up each donor
    #[arg(long)]
    pub reuse: bool,
    /// Also show the time of each operation
    #[arg(long)]
    pub profile: bool,
    /// Profile, and write one call as a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Machine {
    /// Another platform, by Rust's name for it, such as aarch64-apple-darwin
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// native; x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or cascadelake;
    /// generic, neoverse-n1, apple-m1, apple-m2
    /// or neoverse-v1. Of several, the best is chosen at load
    /// [default: native, or with --target its baseline]
    #[arg(long)]
    pub cpu: Vec<String>,
}

#[derive(Args)]
pub struct Call {
    #[command(flatten)]
    pub module: ModuleOptions,
    /// A .npy, .npz or .mtx file; a literal such as 2.5, true or [[1,2],[3,4]]; random, or
    /// random:64x128 if the shape is dynamic; or - for a file on standard input
    #[arg(value_name = "INPUT", allow_negative_numbers = true)]
    pub inputs: Vec<String>,
}

#[derive(Args)]
pub struct ModuleOptions {
    /// MLIR text, MLIR bytecode, or a shared library; or - for source on standard input
    #[arg(value_name = "MODULE")]
    pub path: PathBuf,
    /// The function [default: main, or the only public one]
    #[arg(long, short, value_name = "NAME")]
    pub function: Option<String>,
    /// Spread large loops over this many threads [default: 1, or what a library was built for]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// A shared library that defines functions which the module declares
    #[arg(long = "library", short, value_name = "FILE")]
    pub libraries: Vec<PathBuf>,
    /// A safetensors file with the values of globals that the module declares without one
    #[arg(long, value_name = "FILE")]
    pub weights: Vec<PathBuf>,
    /// The function's MLIR type, if it is already lowered or is in a foreign library
    #[arg(long, value_name = "TYPE")]
    pub signature: Option<String>,
    /// How a foreign library's function takes its arguments [default: c-interface]
    #[arg(long, requires = "signature")]
    pub convention: Option<ConventionName>,
    /// The most entries in a sparse result of assembler-copy-out
    #[arg(long, value_name = "N", required_if_eq("convention", "assembler-copy-out"))]
    pub capacity: Option<usize>,
    /// Keep compiled code in this folder, and use it again
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    #[command(flatten)]
    pub compile: CompileOptions,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Compiling")]
pub struct CompileOptions {
    /// fast, plain, or passes in mlir-opt's syntax [default: fast]
    #[arg(long)]
    pub pipeline: Option<String>,
    /// A transform schedule to apply
    #[arg(long, value_name = "FILE")]
    pub schedule: Option<PathBuf>,
    /// How hard LLVM optimises [default: 3]
    #[arg(long, short = 'O', value_name = "0-3", value_parser = value_parser!(u8).range(..=3))]
    pub opt_level: Option<u8>,
    /// Leave out the checks of sizes, indices and divisions
    #[arg(long)]
    pub no_checks: bool,
    /// Keep floating-point arithmetic exactly as written
    #[arg(long)]
    pub exact_arithmetic: bool,
    /// Let callers give up this tensor argument of the function, and have it receive this result
    #[arg(long, value_name = "ARGUMENT[:RESULT]", value_parser = parse_donor)]
    pub donate: Vec<(usize, Option<usize>)>,
    /// Let this array argument of the function have any strides
    #[arg(long, value_name = "ARGUMENT")]
    pub any_strides: Vec<usize>,
    /// Add function names and source lines, for gdb and perf
    #[arg(long)]
    pub debug: bool,
    /// Let a program that loads the code stop its calls
    #[arg(long)]
    pub stoppable: bool,
    /// Print the IR after this pass to standard error; or llvm-ir, assembly or all
    #[arg(long, value_name = "PASS", conflicts_with = "print_ir")]
    pub print_ir_after: Vec<String>,
    /// Print the IR after each stage to standard error
    #[arg(long)]
    pub print_ir: bool,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.filter(|seconds| !seconds.is_zero()).ok_or("expected a number of seconds above 0")
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let is_valid = |number: &f64| (0.0..f64::INFINITY).contains(number);
    text.parse().ok().filter(is_valid).ok_or("expected a finite number that is not negative")
}

fn parse_donor(text: &str) -> Result<(usize, Option<usize>), ParseIntError> {
    Ok(match text.split_once(':') {
        Some((argument, result)) => (argument.parse()?, Some(result.parse()?)),
        None => (text.parse()?, None),
    })
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ConventionName {
    /// _mlir_ciface_NAME
    CInterface,
    /// The same, after sparse-assembler{direct-out=true}
    AssemblerDirectOut,
    /// The same, after sparse-assembler{direct-out=false}
    AssemblerCopyOut,
    /// A C function of pointers and scalars
    BarePointers,
}
