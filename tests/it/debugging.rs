//! What errors, observers, gdb and perf show of the source.

use std::sync::{Arc, Mutex};

use mlir_memref::{Compiler, ErrorKind, Pipeline, args};

use crate::support::*;

const SQUARE: &str = "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
                        %y = arith.mulf %x, %x : tensor<?xf32>
                        return %y : tensor<?xf32> }";

#[test]
fn errors_keep_names_and_callers() {
    let place = r#"loc(callsite("divide"("model.py":3:1) at callsite("layer"("net.py":9:2) at "run.py":1:1)))"#;
    let words = [
        "model.py:3:1",
        r#"(in "divide", called from "layer" at net.py:9:2, called from run.py:1:1)"#,
    ];
    let dividing = |ty| {
        format!(
            "func.func @f(%x: {ty}) -> {ty} {{ %y = arith.divsi %x, %x : {ty} {place} return %y : {ty} }}"
        )
    };
    assert_fails(function(&dividing("i32")).call(args![0]), ErrorKind::CheckFailed, &words);
    let on_arrays = function(&dividing("tensor<?xi32>"));
    assert_fails(on_arrays.call(args![&[0]]), ErrorKind::CheckFailed, &words);
    assert_fails(Compiler::new().compile(dividing("f32")), ErrorKind::Compile, &words);
}

#[test]
fn the_code_can_be_seen_after_any_pass() {
    let seen = |compiler: Compiler, passes: &[&str], source: &str| {
        let all = Arc::new(Mutex::new(Vec::new()));
        let keep = all.clone();
        let compiler = passes.iter().fold(compiler, |compiler, &pass| compiler.ir_after(pass));
        let compiler =
            compiler.on_ir(move |name, ir| keep.lock().unwrap().push([name, ir].map(String::from)));
        compiler.compile(source).map(|_| all.lock().unwrap().clone())
    };
    let compiler = Compiler::new().target("x86_64-unknown-linux-gnu");
    let shown = seen(compiler, &["assembly", "generalize", "llvm-ir"], SQUARE).unwrap();
    let expected =
        [["generalize", "linalg.generic"], ["llvm-ir", "fmul <4 x float>"], ["assembly", "mulps"]];
    assert_eq!(shown.len(), 3);
    for ([name, ir], [pass, words]) in shown.iter().zip(expected) {
        assert!(name == pass && ir.contains(words), "{name}: {ir}");
    }
    assert!(seen(Compiler::new(), &["all"], SQUARE).unwrap().len() > 30);
    assert_fails(seen(Compiler::new(), &["fuze"], SQUARE), ErrorKind::Compile, &["`fuze`", "fuse"]);

    let custom = Compiler::new().pipeline(Pipeline::Custom(TO_LLVM.into()));
    let looping = "func.func @f() { affine.for %i = 0 to 9 { func.call @f() : () -> () } return }";
    let shown = seen(custom, &["lower-affine"], looping).unwrap();
    assert!(shown.len() == 1 && shown[0][1].contains("scf.for"), "{shown:?}");
}

#[test]
fn code_with_debug_information_loads_like_any_other() {
    let source = "memref.global @count : memref<i32> = dense<0>
        func.func @f(%x: f32) -> (i32, f32) {
          %m = memref.get_global @count : memref<i32>
          %old = memref.load %m[] : memref<i32>
          %one = arith.constant 1 : i32
          %new = arith.addi %old, %one : i32
          memref.store %new, %m[] : memref<i32>
          %y = math.sin %x : f32
          return %new, %y : i32, f32
        }";
    let compiled = Compiler::new().debug_info(true).compile(source).unwrap();
    // SAFETY: the module keeps the contract.
    let load = || unsafe { compiled.load() }.unwrap().function("f").unwrap();
    let [first, second] = [load(), load()].map(|f| f.typed::<f32, (i32, f32)>().unwrap());
    let results = [&first, &first, &second].map(|f| f.call(0.0).unwrap());
    assert_eq!(results, [(1, 0.0), (2, 0.0), (1, 0.0)]);
}

#[test]
fn debug_information_needs_no_locations() {
    let source = "func.func @f(%x: i32 loc(unknown)) -> i32 {
          %one = arith.divsi %x, %x : i32 loc(\"divide\")
          return %one : i32 loc(unknown)
        } loc(unknown)";
    for source in [source.into(), format!("module {{ {source} }} loc(unknown)")] {
        let f = function_with(&Compiler::new().debug_info(true), &source);
        assert_eq!(scalar::<i32>(f.call(args![7])), 1);
        assert_fails(f.call(args![0]), ErrorKind::CheckFailed, &["divide"]);
    }
}

/// These run the command, with its temporary files in a folder of their own.
#[cfg(all(feature = "cli", target_os = "linux"))]
mod tools {
    use std::process::Command;

    use tempfile::TempDir;

    const MEMREF: &str = env!("CARGO_BIN_EXE_memref");
    /// Nearly all of its time is on line 6.
    const SLOW: &str = "func.func @churn(%n: index, %start: f64) -> f64 {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %three = arith.constant 3.0 : f64
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %start) -> f64 {
          %y = arith.divf %three, %x : f64
          scf.yield %y : f64
        }
        return %r : f64
      }";

    fn with_modules() -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("slow.mlir"), SLOW).unwrap();
        run(&folder, MEMREF, &["build", "slow.mlir", "--debug", "-o", "slow.so"]);
        folder
    }

    const MODULES: [&[&str]; 2] = [&["slow.mlir", "--debug"], &["slow.so"]];

    #[track_caller]
    fn run(folder: &TempDir, program: &str, arguments: &[&str]) -> String {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder).env("TMPDIR", folder.path());
        let output = command.env("DEBUGINFOD_URLS", "").output();
        let output = output.unwrap_or_else(|cause| panic!("cannot run {program}: {cause}"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// What gdb prints as `memref run` reaches a breakpoint.
    fn gdb(folder: &TempDir, breakpoint: &str, call: &[&str]) -> String {
        // Demangling LLVM's names would take half of the time.
        let start = ["-nx", "-batch", "-iex", "set demangle-style none"];
        let script = ["set breakpoint pending on", breakpoint, "run", "backtrace 1", "kill"];
        let script = script.map(|line| ["-ex", line]).concat();
        run(folder, "gdb", &[&start, &script[..], &["--args", MEMREF, "run"], call].concat())
    }

    #[test]
    fn gdb_stops_at_a_line_and_names_its_function() {
        let folder = with_modules();
        for module in MODULES {
            let shown = gdb(&folder, "break slow.mlir:6", &[module, &["100", "2"]].concat());
            let frame = shown.lines().find(|line| line.starts_with("#0")).unwrap_or_default();
            assert!(frame.contains("churn") && frame.ends_with("slow.mlir:6"), "{shown}");
            assert!(shown.contains("%y = arith.divf"), "{shown}");
        }
    }

    #[test]
    fn perf_names_the_hottest_function_and_line() {
        let folder = with_modules();
        let record = [
            "record",
            "--no-buildid-cache",
            "--freq=200",
            "--event=cpu-clock:u",
            "--output=perf.data",
            "--",
        ];
        // Many kernels and containers allow no sampling at all.
        let trial = Command::new("perf").args(record).arg("true").current_dir(&folder).output();
        if !trial.expect("cannot run perf").status.success() {
            return eprintln!("skipped: this system does not let perf sample");
        }
        for module in MODULES {
            run(
                &folder,
                "perf",
                &[&record[..], &[MEMREF, "run"], module, &["100000000", "2"]].concat(),
            );
            let names = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
            let ours: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
            let only = format!("--dsos={}", ours.join(","));
            let shown = run(
                &folder,
                "perf",
                &["report", "--input=perf.data", "--stdio", &only, "--sort=sym,srcline"],
            );
            let hottest = shown.lines().find(|line| line.contains("[.]")).unwrap_or_default();
            assert!(hottest.contains("churn") && hottest.contains("slow.mlir:6"), "{shown}");
        }
    }

    #[test]
    fn symbols_are_named_after_the_source_with_no_debug_information() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("m.mlir"), super::SQUARE).unwrap();
        run(&folder, MEMREF, &["build", "m.mlir", "--threads=2", "-o", "m.so"]);
        let symbols = run(&folder, "nm", &["m.so"]);
        assert!(symbols.contains(" f.entry\n") && symbols.contains(" f.mulf.line2"), "{symbols}");
        let shown = gdb(&folder, "break f.entry", &["m.mlir", "[1]"]);
        assert!(shown.contains(" in f.entry ()"), "{shown}");
    }
}
