//! Compiling in a worker process.
#![cfg(target_os = "linux")]

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mlir_memref::{Compiler, ErrorKind, OptLevel, Pipeline, args};

use crate::child::{PATIENCE, in_child};
use crate::support::*;

const TWICE: &str = "func.func @f(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 return %y : i32 }";

/// `tests/compiler/upstream/faults/repair.mlir` shows that upstream's pass crashes on this.
const EXPANDING: &str = "
    func.func @f(%x: memref<?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
      %r = memref.expand_shape %x [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
      return %r : memref<?x?xf32>
    }";

fn custom(passes: &str) -> Compiler {
    Compiler::new().isolated().pipeline(Pipeline::Custom(passes.into()))
}

#[track_caller]
fn still_compiles() {
    let f = function_with(&Compiler::new().isolated(), TWICE);
    assert_eq!(scalar::<i32>(f.call(args![21])), 42);
}

/// The processes that this one has started and not yet waited for.
fn children() -> Vec<String> {
    let parent = format!("PPid:\t{}\n", std::process::id());
    let is_child = |id: &String| {
        std::fs::read_to_string(format!("/proc/{id}/status")).is_ok_and(|own| own.contains(&parent))
    };
    let names = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
    names.filter_map(|name| name.into_string().ok()).filter(is_child).collect()
}

#[test]
fn a_crashing_pass_is_an_error_that_names_it_and_leaves_a_reproducer() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = custom("cse, expand-strided-metadata, sccp").export("it's $(odd)");
    let outcome = compiler.reproducers(folder.path()).compile(EXPANDING);
    let words = ["in the pass `expand-strided-metadata` of stage `custom pipeline`", "signal"];
    let script = outcome.as_ref().unwrap_err().to_string();
    assert_fails(outcome, ErrorKind::Crashed, &words);
    still_compiles();

    let script = script.lines().last().unwrap().strip_suffix(" repeats it").unwrap();
    assert!(std::fs::read_to_string(script).unwrap().contains(words[0]));
    #[cfg(feature = "cli")]
    {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_memref")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let output = std::process::Command::new(script).env("PATH", path).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(errors.starts_with("error: crashed in stage `custom pipeline`"), "{errors}");
    }
}

#[test]
fn a_worker_too_refuses_to_show_an_unknown_pass() {
    let outcome = Compiler::new().isolated().ir_after("fuze").compile(TWICE);
    assert_fails(outcome, ErrorKind::Compile, &["no pass `fuze`"]);
}

#[test]
fn a_stalled_or_greedy_compile_is_an_error_and_its_process_is_gone() {
    in_child(|| {
        let (source, passes) = UNROLLED_FOR_EVER;
        let is_there =
            |error: &mlir_memref::Error| error.to_string().contains("affine-loop-unroll");
        // A busy machine may not reach the pass in time.
        let attempt =
            |seconds| custom(passes).compile_timeout(Duration::from_secs(seconds)).compile(source);
        let stalled =
            [1, 4, 16].into_iter().map(attempt).find(|own| own.as_ref().is_err_and(is_there));
        assert_fails(stalled.unwrap(), ErrorKind::TimedOut, &["time limit of"]);
        let greedy = custom(passes).memory_limit(100 << 20).compile(source);
        assert_fails(greedy, ErrorKind::OutOfMemory, &["104857600 bytes", "affine-loop-unroll"]);
        assert_eq!(children(), [""; 0]);
        still_compiles();
    });
}

#[test]
fn a_worker_is_reused_and_replaced_if_it_has_died() {
    in_child(|| {
        still_compiles();
        let first = children();
        assert_fails(Compiler::new().isolated().compile("nonsense"), ErrorKind::Compile, &[]);
        still_compiles();
        assert!(first.len() == 1 && children() == first);

        // SAFETY: it is our own child, which has not been waited for.
        unsafe { libc::kill(first[0].parse().unwrap(), libc::SIGKILL) };
        let is_alive = || std::fs::read(format!("/proc/{}/cmdline", first[0])).unwrap() != b"";
        let give_up = Instant::now() + PATIENCE;
        while is_alive() && Instant::now() < give_up {
            std::thread::yield_now();
        }
        still_compiles();
        assert!(children().len() == 1 && children() != first);
    });
}

#[test]
fn damaged_bytecode_never_takes_the_caller_down() {
    let source = format!("!T = tensor<?x?xf32> {ADD_MATRICES}");
    let bytecode = tool("mlir-opt", &["--emit-bytecode"], source);
    let compiler =
        Compiler::new().opt_level(OptLevel::O0).memory_limit(1 << 30).compile_timeout(PATIENCE);
    compiler.compile(&bytecode).unwrap();
    let refused = (4..bytecode.len()).step_by(11).filter(|&place| {
        let mut damaged = bytecode.clone();
        damaged[place] ^= 0x55;
        compiler.compile(damaged).is_err()
    });
    assert!(refused.count() > 10);
}

#[test]
fn a_worker_gives_what_this_process_would() {
    let source =
        format!("!T = tensor<?x?xf32> {ADD_MATRICES} func.func private @hidden() {{ return }}");
    let configured = [
        Compiler::new().threads(2).stoppable(true).profile(true).export("hidden").donate("f", 0, 0),
        plain().checks(false).opt_level(OptLevel::O1).any_strides("f", 1).c_interface("own"),
        Compiler::new()
            .target("x86_64-unknown-linux-gnu")
            .cpus(["x86-64", "x86-64-v3"])
            .debug_info(true),
    ];
    for compiler in configured {
        let [here, there] = [compiler.clone(), compiler.isolated()].map(|compiler| {
            let heard = Arc::new(Mutex::new(Vec::<String>::new()));
            let (stages, code) = (heard.clone(), heard.clone());
            let compiler =
                compiler.on_stage(move |stage| stages.lock().unwrap().push(stage.into()));
            let compiler = compiler.on_ir(move |_, ir| code.lock().unwrap().push(ir.into()));
            let compiled = compiler.ir_after("assembly").compile(&source).unwrap();
            let error = compiler_error(compiled.unverified());
            let library = tempfile::NamedTempFile::new().unwrap();
            compiled.write_library(library.path()).unwrap();
            let facts = (compiled.c_header(), compiled.plans().collect::<Vec<_>>(), error);
            (format!("{facts:?} {compiled:?} {heard:?}"), std::fs::read(library.path()).unwrap())
        });
        assert_eq!(here.0, there.0);
        assert!(here.1 == there.1);
    }
    let [here, there] = [Compiler::new(), Compiler::new().isolated()]
        .map(|compiler| compiler_error(compiler.compile("\n  func.what").err().as_ref()));
    assert_eq!(here, there);
}

fn compiler_error(error: Option<&mlir_memref::Error>) -> Option<String> {
    error.map(|error| format!("{error:?} at {:?}", error.location()))
}

#[test]
fn threads_compile_side_by_side() {
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(still_compiles))));
}
