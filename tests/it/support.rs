//! What the tests share.

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use mlir_memref::melior::{Context, dialect::DialectRegistry, utility};
use mlir_memref::{
    Compiler, Element, ErrorKind, Function, LoadOptions, Module, Pipeline, Result, Value,
};
use ndarray::{ArrayD, IxDyn};
use proptest::test_runner::{Config, RngSeed};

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

/// The first result, as an array.
#[track_caller]
pub fn array<T: Element>(results: Result<Vec<Value>>) -> ArrayD<T> {
    results.unwrap()[0].view::<T, IxDyn>().unwrap().to_owned()
}

/// The elements of the first result, in row-major order.
#[track_caller]
pub fn elements<T: Element>(results: Result<Vec<Value>>) -> Vec<T> {
    array(results).iter().copied().collect()
}

#[track_caller]
pub fn scalar<T: Element>(results: Result<Vec<Value>>) -> T {
    results.unwrap()[0].scalar().unwrap()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::with_cases(cases)
    }
}

/// Small whole numbers in no order, so that sums of their products are exact.
pub fn noise<T: From<i8>>(shape: &[usize], seed: u64) -> ArrayD<T> {
    let mut state = seed;
    ArrayD::from_shape_simple_fn(shape, || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        T::from(((state >> 33) % 9) as i8 - 4)
    })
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

/// Builds `folder/libNAME.so` from one file of C or object code.
#[track_caller]
pub fn link(folder: &Path, file: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> PathBuf {
    let (input, output) =
        (folder.join(file), folder.join(format!("lib{file}")).with_extension("so"));
    std::fs::write(&input, contents).unwrap();
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-O1", "-o"])
            .args([&output, &input])
            .args(flags)
            .status()
            .unwrap()
            .success()
    );
    output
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

pub fn encoding(levels: &str) -> String {
    format!("#sparse_tensor.encoding<{{ map = (i, j) -> ({levels}) }}>")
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
