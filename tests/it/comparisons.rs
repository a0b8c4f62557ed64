//! Comparing compilers, and hearing what kernels print.

use std::process::Command;
use std::sync::{Arc, Mutex};

use mlir_memref::testing::{self, Tolerance};
use mlir_memref::{Compiler, ErrorKind, args};

use crate::support::*;

const PRINTER: &str = "func.func @f(%x: f32) {
                         %v = vector.broadcast %x : f32 to vector<2xf32>
                         vector.print %v : vector<2xf32>
                         return }";

#[test]
fn two_compilers_are_compared_on_every_function() {
    let source = format!(
        "!T = tensor<?x?xf32> !S = tensor<?x?xf32, {}> {ADD_MATRICES}
         func.func @sparse(%a: !S, %b: !T) -> !T {{
           %r = linalg.matmul ins(%a, %b : !S, !T) outs(%b : !T) -> !T
           return %r : !T
         }}
         func.func @in_place(%x: memref<1000xf32>) {{
           linalg.exp ins(%x : memref<1000xf32>) outs(%x : memref<1000xf32>)
           return
         }}",
        encoding("i : dense, j : compressed")
    );
    // SAFETY: the modules keep the contract, given their checks.
    let compare = |source: &str, tolerance| unsafe {
        testing::compare_compilers(&Compiler::new(), &plain(), source, tolerance)
    };
    compare(&source, Tolerance::new()).unwrap();
    // The fast pipeline has an `exp` of its own.
    let in_place = &source[source.find("func.func @in_place").unwrap()..];
    let words = ["with seed 0: @in_place: argument 0", "of 1000 elements differ"];
    assert_fails(compare(in_place, Tolerance::new().ulps(0)), ErrorKind::Mismatch, &words);
    assert_fails(compare("module {}", Tolerance::new()), ErrorKind::UnknownFunction, &[]);
}

#[test]
fn two_modules_are_compared_with_no_unsafe() {
    let load = |operation: &str| {
        let source = format!(
            "func.func @f(%x: i32, %y: i32) -> i32 {{ %r = arith.{operation} %x, %y : i32 return %r : i32 }}"
        );
        plain().compile(source).unwrap().load_verified().unwrap()
    };
    let (sum, difference) = (load("addi"), load("subi"));
    testing::compare_modules(&sum, &sum, Tolerance::new()).unwrap();
    let outcome = testing::compare_modules(&difference, &sum, Tolerance::new());
    assert_fails(outcome, ErrorKind::Mismatch, &["@f: result 0"]);
}

#[test]
fn a_printer_gets_what_the_kernel_prints() {
    let (f, heard) = (function(PRINTER), Arc::new(Mutex::new(String::new())));
    let keep = heard.clone();
    let heard_f = f.with_printer(move |text| keep.lock().unwrap().push_str(text));
    heard_f.typed::<f32, ()>().unwrap().call(1.5).unwrap();
    f.call(args![7.0f32]).unwrap();
    assert_eq!(*heard.lock().unwrap(), "( 1.5, 1.5 )\n");

    let keep = heard.clone();
    let failing = f.with_printer(move |_| {
        keep.lock().unwrap().push('!');
        panic!("out of paper")
    });
    assert_fails(failing.call(args![1.0f32]), ErrorKind::Host, &["the printer", "out of paper"]);
    assert_eq!(*heard.lock().unwrap(), "( 1.5, 1.5 )\n!");
}

#[test]
fn the_test_harness_captures_what_kernels_print() {
    let output = |flags: &[&str]| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", "comparisons::a_printer_gets_what_the_kernel_prints"]).args(flags);
        String::from_utf8(test.env_remove("RUST_TEST_NOCAPTURE").output().unwrap().stdout).unwrap()
    };
    let (quiet, shown) = (output(&[]), output(&["--show-output"]));
    assert!(quiet.contains(" 1 passed") && !quiet.contains("( 7, 7 )"), "{quiet}");
    assert!(shown.contains("stdout ----\n( 7, 7 )\n"), "{shown}");
}
