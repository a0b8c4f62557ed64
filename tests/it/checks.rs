//! Failures and guarantees that the files under `tests/compiler/checks` cannot show.

use mlir_memref::{Compiler, ErrorKind, LoadOptions, Pipeline, args};
use ndarray::{Array2, array};

use crate::support::*;

const NESTED_ASSERTION: &str = "func.func private @inner(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi sgt, %x, %zero : i32
  cf.assert %ok, \"x must be positive, not {a}\"
  return %x : i32
}
func.func @f(%x: i32, %progress: memref<i32>) {
  %y = call @inner(%x) : (i32) -> i32
  %one = arith.constant 1 : i32
  memref.store %one, %progress[] : memref<i32>
  return
}";

#[test]
fn an_assertion_in_a_callee_stops_the_caller_under_every_pipeline() {
    let custom = Compiler::new().pipeline(Pipeline::Custom(TO_LLVM.into()));
    for compiler in [Compiler::new(), Compiler::new().checks(false), custom] {
        let (f, mut progress) = (function_with(&compiler, NESTED_ASSERTION), ndarray::arr0(0));
        let error = f.call(args![-1, &mut progress]).unwrap_err();
        assert_eq!(error.to_string(), "@f: <source>:4:3: x must be positive, not {a}");
        assert_eq!((error.location().unwrap().line(), progress[()]), (4, 0));
        f.call(args![1, &mut progress]).unwrap();
        assert_eq!(progress[()], 1);
    }
}

#[test]
fn an_assertion_that_someone_else_lowered_to_abort_is_an_error_too() {
    let compiler = Compiler::new().signature("f", "(i32, memref<i32>) -> ()".parse().unwrap());
    let f = function_with(&compiler, &lower(NESTED_ASSERTION, TO_LLVM));
    assert_fails(
        f.call(args![-1, &mut ndarray::arr0(0)]),
        ErrorKind::CheckFailed,
        &["x must be positive"],
    );
}

#[test]
fn checks_can_be_turned_off() {
    let source = "func.func @f(%m: memref<?xi32>, %i: index) -> i32 { %x = memref.load %m[%i] : memref<?xi32> return %x : i32 }";
    // The element past the end of the argument is still within `data`.
    let data = [1, 2, 3];
    assert_eq!(
        scalar::<i32>(
            function_with(&Compiler::new().checks(false), source).call(args![&data[..2], 2usize])
        ),
        3
    );
    assert!(function(source).call(args![&data[..2], 2usize]).is_err());
}

#[test]
fn results_never_show_uninitialised_memory() {
    let f = function(
        "func.func @f(%n: index) -> (tensor<?x?xi32>, memref<4xi32>) {
           %c0 = arith.constant 0 : index
           %one = arith.constant 1 : i32
           %empty = tensor.empty(%n, %n) : tensor<?x?xi32>
           %corner = tensor.insert %one into %empty[%c0, %c0] : tensor<?x?xi32>
           %stack = memref.alloca() : memref<4xi32>
           %heap = memref.alloc() : memref<4xi32>
           memref.copy %stack, %heap : memref<4xi32> to memref<4xi32>
           return %corner, %heap : tensor<?x?xi32>, memref<4xi32>
         }",
    );
    for size in 1..20usize {
        drop(std::hint::black_box(
            (0..8).map(|spare| vec![-1; size * size + spare * 4]).collect::<Vec<_>>(),
        ));
        let results = f.call(args![size]).unwrap();
        assert_eq!(
            results[0].view::<i32, _>().unwrap(),
            Array2::from_shape_fn((size, size), |index| i32::from(index == (0, 0)))
        );
        assert_eq!(results[1].view::<i32, _>().unwrap(), array![0, 0, 0, 0]);
    }
}

#[test]
fn booleans_are_only_ever_zero_or_one() {
    let f = function(
        "func.func @f(%out: memref<2xi1>) -> memref<2xi1> {
           %bytes = memref.alloc() : memref<2xi8>
           %pattern = arith.constant dense<[254, 255]> : vector<2xi8>
           %c0 = arith.constant 0 : index
           vector.store %pattern, %bytes[%c0] : memref<2xi8>, vector<2xi8>
           %bits = memref.view %bytes[%c0][] : memref<2xi8> to memref<2xi1>
           memref.copy %bits, %out : memref<2xi1> to memref<2xi1>
           return %bits : memref<2xi1>
         }",
    );
    let mut written = [true, false];
    let returned = elements::<bool>(f.call(args![&mut written]));
    // SAFETY: a `bool` is one initialised byte.
    let bytes = |flags: &[bool]| unsafe { flags.as_ptr().cast::<[u8; 2]>().read_volatile() };
    assert_eq!((bytes(&returned), bytes(&written)), ([0, 1], [0, 1]));
}

#[test]
fn a_failing_constructor_fails_the_load() {
    let source = "llvm.func @abort() llvm.func @start() { llvm.call @abort() : () -> () llvm.return }
                  llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]";
    assert_fails(
        try_load(&Compiler::new(), source, &LoadOptions::new()),
        ErrorKind::CheckFailed,
        &["constructor", "abort"],
    );
}
