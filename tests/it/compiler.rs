//! The compiler's inputs, options and errors.

use std::sync::{Arc, Mutex};

use mlir_memref::melior::ir;
use mlir_memref::{Compiler, ErrorKind, LoadOptions, args};

use crate::support::*;

const DOUBLE: &str = "func.func @f(%m: memref<8xi32>) {
  linalg.add ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}";

#[track_caller]
fn assert_doubles(compiled: mlir_memref::Result<mlir_memref::Compiled>) {
    let mut data = [1, 2, 3, 4, 5, 6, 7, 8];
    // SAFETY: the module stays within its argument.
    unsafe { compiled.unwrap().load() }
        .unwrap()
        .function("f")
        .unwrap()
        .call(args![&mut data])
        .unwrap();
    assert_eq!(data, [2, 4, 6, 8, 10, 12, 14, 16]);
}

#[test]
fn text_is_read_however_it_was_saved() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{DOUBLE}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let windows = format!("\u{feff}{}", DOUBLE.replace('\n', "\r\n")).into_bytes();
    for bytes in [
        windows,
        [b"// caf\xe9 \0 ((((\n", DOUBLE.as_bytes()].concat(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_doubles(Compiler::new().compile(bytes));
    }
}

#[test]
fn an_error_quotes_no_control_characters_from_bytecode() {
    let error = Compiler::new().compile(b"ML\xefR\x0dmaker\x1b[2J\0\x61").unwrap_err().to_string();
    assert!(error.contains("maker\u{fffd}[2J"), "{error:?}");
}

#[test]
fn bytecode_compiles_and_no_prefix_of_it_does() {
    let bytecode = tool("mlir-opt", &["--emit-bytecode"], DOUBLE);
    assert_doubles(Compiler::new().compile(&bytecode));
    for length in (4..bytecode.len()).step_by(23) {
        assert_fails(Compiler::new().compile(&bytecode[..length]), ErrorKind::Compile, &["parse"]);
    }
}

#[test]
fn a_melior_module_is_left_unchanged() {
    let context = melior_context();
    let module = ir::Module::parse(&context, DOUBLE).unwrap();
    let before = module.as_operation().to_string();
    assert_doubles(Compiler::new().compile_module(&module));
    assert_eq!(module.as_operation().to_string(), before);
}

#[test]
fn a_schedule_is_applied_and_each_stage_can_be_seen() {
    let schedule = r#"module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %add = transform.structured.match ops{["linalg.add"]} in %root : (!transform.any_op) -> !transform.any_op
        %tile, %loop = transform.structured.tile_using_for %add tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
        transform.structured.vectorize %tile : !transform.any_op
        transform.yield
      }
    }"#;
    let (started, seen) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::new())));
    let (on_stage, on_ir) = (started.clone(), seen.clone());
    let compiler = Compiler::new()
        .schedule(schedule)
        .on_stage(move |stage| on_stage.lock().unwrap().push(stage.to_string()))
        .on_ir(move |stage, ir| on_ir.lock().unwrap().push((stage.to_string(), ir.to_string())));
    assert_doubles(compiler.compile(DOUBLE));
    let (started, seen) = (started.lock().unwrap(), seen.lock().unwrap());
    let ended = seen.iter().map(|(stage, _)| stage.as_str());
    assert_eq!(*started, Vec::from_iter(ended.chain(["machine code"])));
    assert_eq!(started[..4], ["parse", "linalg", "checks", "schedule"]);
    assert_eq!(seen.iter().find(|(_, ir)| ir.contains("vector<4xi32>")).unwrap().0, "schedule");
    assert_fails(
        Compiler::new().schedule("\n nonsense").compile(DOUBLE),
        ErrorKind::Compile,
        &["schedule:2:"],
    );
}

#[test]
fn a_lowered_module_needs_a_true_signature() {
    let (lowered, with) = (lower(DOUBLE, TO_LLVM), |name, text: &str| {
        Compiler::new().signature(name, text.parse().unwrap())
    });
    assert_doubles(with("f", "(memref<8xi32>) -> ()").compile(&lowered));
    assert_fails(load(&lowered).function("f"), ErrorKind::Signature, &["already lowered"]);
    assert_fails(
        with("f", "(memref<2x4xi32>) -> ()").compile(&lowered),
        ErrorKind::Compile,
        &["@f takes", "memref<2x4xi32>"],
    );
    assert_fails(with("g", "() -> ()").compile(&lowered), ErrorKind::Compile, &["@g"]);
}

#[test]
fn errors_give_the_stage_and_the_place() {
    let error =
        Compiler::new().compile("func.func @f() -> i32 {\n  return %nothing : i32\n}").unwrap_err();
    assert_eq!(
        error.location().map(|place| (place.file(), place.line(), place.column())),
        Some(("<source>", 2, 10))
    );
    assert_fails(Err::<(), _>(error), ErrorKind::Compile, &["`parse`", "undeclared"]);
    assert_fails(
        Compiler::new().cpu("pentium").compile(DOUBLE),
        ErrorKind::Compile,
        &["pentium", "native"],
    );
    assert_fails(Compiler::new().compile_file("/no/such.mlir"), ErrorKind::Io, &["/no/such.mlir"]);
}

#[test]
fn input_that_would_crash_or_stall_is_refused() {
    for (source, word) in [
        (" \n".into(), "empty"),
        ("\u{1}\u{2}".into(), "0x01"),
        ("func.func\0".into(), "0x00"),
        (DOUBLE[..60].into(), "parse"),
        ("module {".repeat(100_000), "nested"),
        (format!("#a = {}", "[".repeat(100_000)), "nested"),
        (format!("func.func @f(%t: tensor<{}f32>) {{ return }}", "1x".repeat(65)), "rank 65"),
    ] {
        assert_fails(Compiler::new().compile(source), ErrorKind::Compile, &[word]);
    }
}

#[test]
fn a_deep_module_compiles_from_a_thread_with_a_small_stack() {
    let source = format!(
        "func.func @f(%c: i1, %m: memref<i1>) {{ {} memref.store %c, %m[] : memref<i1> {} return }}",
        "scf.if %c {".repeat(300),
        "}".repeat(300)
    );
    let run = move || {
        let mut flag = ndarray::arr0(false);
        function(&source).call(args![true, &mut flag]).unwrap();
        flag[()]
    };
    assert!(std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap());
}

#[test]
fn declared_functions_come_from_shared_libraries() {
    let folder = tempfile::tempdir().unwrap();
    let c = "int triple(int x) { return 3 * x; } struct M { int *a, *b; long o, n, s; }; int _mlir_ciface_last(struct M *m) { return m->b[m->n - 1]; }";
    let source = "
        func.func private @triple(i32) -> i32
        func.func private @last(memref<?xi32> {bufferization.access = \"read\"}) -> i32 attributes {llvm.emit_c_interface}
        func.func @f(%m: memref<?xi32>) -> i32 {
          %x = call @last(%m) : (memref<?xi32>) -> i32
          %y = call @triple(%x) : (i32) -> i32
          return %y : i32
        }";
    let module = try_load(
        &Compiler::new(),
        source,
        &LoadOptions::new().library(link(folder.path(), "extra.c", c, &[])),
    )
    .unwrap();
    assert_eq!(scalar::<i32>(module.function("f").unwrap().call(args![&[1, 7]])), 21);
    assert_fails(
        try_load(&Compiler::new(), source, &LoadOptions::new()),
        ErrorKind::Load,
        &["`triple`", "`_mlir_ciface_last`"],
    );
    assert_fails(
        try_load(&Compiler::new(), source, &LoadOptions::new().library("/no/such.so")),
        ErrorKind::Load,
        &["/no/such.so"],
    );
}
