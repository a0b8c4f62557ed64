//! What the tests of the JIT share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use mlir_memref::melior::{Context, dialect::DialectRegistry, utility};
use mlir_memref::{Compiler, Function, LoadOptions, Module, Pipeline, Result};

pub use crate::common::*;

pub const TO_LLVM: &str = "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts";

pub fn try_load(compiler: &Compiler, source: &str, options: &LoadOptions) -> Result<Module> {
    // SAFETY: the tests' modules keep the contract, given their checks.
    unsafe { compiler.compile(source)?.load_with(options) }
}

#[track_caller]
pub fn load(source: &str) -> Module {
    try_load(&Compiler::new(), source, &LoadOptions::new()).unwrap()
}

/// The module's function `@f`.
#[track_caller]
pub fn function(source: &str) -> Function {
    function_with(&Compiler::new(), source)
}

#[track_caller]
pub fn function_with(compiler: &Compiler, source: &str) -> Function {
    try_load(compiler, source, &LoadOptions::new()).unwrap().function("f").unwrap()
}

pub fn ir_after(stage: &'static str, compiler: Compiler, source: &str) -> String {
    let seen = Arc::new(Mutex::new(String::new()));
    let keep = seen.clone();
    compiler
        .on_ir(move |name, ir| {
            if name == stage {
                *keep.lock().unwrap() = ir.into()
            }
        })
        .compile(source)
        .unwrap();
    seen.lock().unwrap().clone()
}

/// A melior context that knows every dialect, and how to translate it.
pub fn melior_context() -> Context {
    let (context, registry) = (Context::new(), DialectRegistry::new());
    utility::register_all_dialects(&registry);
    context.append_dialect_registry(&registry);
    utility::register_all_llvm_translations(&context);
    context
}

pub fn plain() -> Compiler {
    Compiler::new().pipeline(Pipeline::Plain)
}

/// Pipes `input` through one of the programs that came with MLIR.
#[track_caller]
pub fn tool(name: &str, arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let program = Path::new(env!("MLIR_MEMREF_LIBRARY_DIR")).join("../bin").join(name);
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{name} failed");
    output.stdout
}

/// Runs `mlir-opt`.
#[track_caller]
pub fn lower(source: &str, passes: &str) -> String {
    String::from_utf8(tool(
        "mlir-opt",
        &[&format!("--pass-pipeline=builtin.module({passes})")],
        source,
    ))
    .unwrap()
}

/// Builds a library the way that people do by hand.
#[track_caller]
pub fn build_by_hand(folder: &Path, name: &str, source: &str, passes: &str) -> PathBuf {
    let llvm_ir = tool("mlir-translate", &["--mlir-to-llvmir"], lower(source, passes));
    link(
        folder,
        &format!("{name}.o"),
        tool("llc", &["--filetype=obj", "--relocation-model=pic"], llvm_ir),
        &[],
    )
}

/// `@f` adds two matrices of type `!T`, which the caller defines.
pub const ADD_MATRICES: &str = "
    func.func @f(%a: !T, %b: !T) -> !T {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = tensor.dim %a, %c0 : !T
      %columns = tensor.dim %a, %c1 : !T
      %empty = tensor.empty(%rows, %columns) : !T
      %sum = linalg.add ins(%a, %b : !T, !T) outs(%empty : !T) -> !T
      return %sum : !T
    }";

/// A module, and a pipeline that would take hours and terabytes over it.
pub const UNROLLED_FOR_EVER: (&str, &str) = (
    "func.func @f() { affine.for %i = 0 to 2000000000 { func.call @f() : () -> () } return }",
    "func.func(affine-loop-unroll{unroll-factor=1000000000})",
);
