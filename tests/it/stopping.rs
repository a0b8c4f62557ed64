//! Timeouts and stop flags.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mlir_memref::ndarray::Array2;
use mlir_memref::{Arena, Compiler, ErrorKind, LoadOptions, Module, Pipeline, Value, args};

use crate::child::{PATIENCE, in_child};
use crate::counting;
use crate::support::*;

const SOON: Duration = Duration::from_millis(20);

/// Holds a temporary while it steps `%n` times through a sequence that LLVM cannot foresee.
const COUNTER: &str = "
    func.func @f(%n: index) -> i64 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = arith.constant 1000 : index
      %three = arith.constant 3 : i64
      %m = memref.alloc(%size) : memref<?xi64>
      scf.for %i = %c0 to %n step %c1 {
        %at = arith.remui %i, %size : index
        %x = memref.load %m[%at] : memref<?xi64>
        %square = arith.muli %x, %x : i64
        %y = arith.addi %square, %three : i64
        memref.store %y, %m[%at] : memref<?xi64>
      }
      %r = memref.load %m[%c0] : memref<?xi64>
      return %r : i64
    }";
const ENDLESS: usize = isize::MAX as usize;

fn stoppable() -> Compiler {
    Compiler::new().stoppable(true)
}

#[test]
fn an_endless_call_times_out_leaks_nothing_and_leaves_the_module_usable() {
    in_child(|| {
        for pipeline in [Pipeline::Fast, Pipeline::Plain, Pipeline::Custom(TO_LLVM.into())] {
            let f = function_with(&stoppable().pipeline(pipeline), COUNTER);
            let hasty = f.with_timeout(SOON).unwrap();
            let stop = || {
                let words = ["@f: <source>:", "time limit of 20ms"];
                assert_fails(hasty.call(args![ENDLESS]), ErrorKind::TimedOut, &words)
            };
            stop();
            assert_eq!(counting::measure(stop).live, 0);
            assert_eq!(scalar::<i64>(f.call(args![1001usize])), 12);
            let patient = f.with_timeout(Duration::MAX).unwrap().typed::<usize, i64>().unwrap();
            assert_eq!(patient.call(1001).unwrap(), 12);
        }
    });
}

#[test]
fn every_kind_of_endless_code_stops() {
    let bodies = [
        "cf.br ^again ^again: cf.br ^again",
        "%yes = arith.constant true
         %r = scf.while (%x = %yes) : (i1) -> i1 { scf.condition(%yes) %x : i1 } do {
           ^step(%x: i1): %y = arith.xori %x, %yes : i1 scf.yield %y : i1 }
         cf.assert %r, \"it has ended\" return",
        "affine.for %i = 0 to 60000 { affine.for %j = 0 to 60000 { affine.for %k = 0 to 60000 {
           func.call @nothing() : () -> () } } } return",
        "%depth = arith.constant 60 : i32 call @tree(%depth) : (i32) -> () return",
    ];
    let helpers = "
        func.func private @nothing() { return }
        func.func private @tree(%depth: i32) {
          %one = arith.constant 1 : i32
          %goes_on = arith.cmpi sgt, %depth, %one : i32
          scf.if %goes_on {
            %less = arith.subi %depth, %one : i32
            func.call @tree(%less) : (i32) -> ()
            func.call @tree(%less) : (i32) -> ()
          }
          return
        }";
    in_child(|| {
        for body in bodies {
            let f = function_with(&stoppable(), &format!("{helpers} func.func @f() {{ {body} }}"));
            assert_fails(f.with_timeout(SOON).unwrap().call(args![]), ErrorKind::TimedOut, &[]);
        }
    });
}

#[test]
fn a_walk_through_memory_with_a_stride_of_zero_stops() {
    let source = "func.func @f(%m: memref<?xf64>, %stride: index, %n: index) -> f64 {
                    %c0 = arith.constant 0 : index
                    %c1 = arith.constant 1 : index
                    %zero = arith.constant 0.0 : f64
                    %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f64 {
                      %at = arith.muli %i, %stride : index
                      %x = memref.load %m[%at] : memref<?xf64>
                      %next = arith.addf %sum, %x : f64
                      scf.yield %next : f64
                    }
                    return %r : f64
                  }";
    in_child(|| {
        let f = function_with(&stoppable(), source);
        let outcome = f.with_timeout(SOON).unwrap().call(args![&[1.0], 0usize, ENDLESS]);
        assert_fails(outcome, ErrorKind::TimedOut, &[]);
        assert_eq!(scalar::<f64>(f.call(args![&[1.0, 2.0, 4.0], 2usize, 2usize])), 5.0);
    });
}

#[test]
fn nothing_runs_after_a_callee_has_stopped() {
    let source = "func.func private @spin() { cf.br ^again ^again: cf.br ^again }
                  func.func @f(%m: memref<i32>, %x: i32) {
                    call @spin() : () -> ()
                    memref.store %x, %m[] : memref<i32>
                    return
                  }";
    in_child(|| {
        let f = function_with(&stoppable(), source).with_timeout(SOON).unwrap();
        let mut cell = mlir_memref::ndarray::arr0(0);
        assert_fails(f.call(args![&mut cell, 1]), ErrorKind::TimedOut, &["<source>:1:"]);
        assert_eq!(cell[()], 0);
    });
}

#[test]
fn all_the_threads_of_a_call_stop() {
    // Each element takes as many steps as it says.
    let source = "
        func.func @f(%x: tensor<?x?xi64>) -> tensor<?x?xi64> {
          %r = linalg.map ins(%x : tensor<?x?xi64>) outs(%x : tensor<?x?xi64>) (%steps: i64, %old: i64) {
            %zero = arith.constant 0 : i64
            %one = arith.constant 1 : i64
            %last = scf.for %i = %zero to %steps step %one iter_args(%a = %one) -> i64 : i64 {
              %square = arith.muli %a, %a : i64
              %next = arith.addi %square, %one : i64
              scf.yield %next : i64
            }
            linalg.yield %last : i64
          }
          return %r : tensor<?x?xi64>
        }";
    in_child(|| {
        let compiler = stoppable().threads(3);
        assert!(ir_after("tile", compiler.clone(), source).contains("mlir_memref.parallel"));
        let f = function_with(&compiler, source);
        let steps = |steps: i64| Array2::from_elem((512, 512), steps);
        let outcome = f.with_timeout(5 * SOON).unwrap().call(args![&steps(i64::MAX)]);
        assert_fails(outcome, ErrorKind::TimedOut, &[]);
        assert_eq!(array::<i64>(f.call(args![&steps(2)])), steps(5).into_dyn());
    });
}

#[test]
fn another_thread_stops_a_call_of_a_library() {
    in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("counter.so");
        stoppable().compile(COUNTER).unwrap().write_library(&path).unwrap();
        // SAFETY: the library was just built from a module that keeps the contract.
        let f = unsafe { Module::open(&path) }.unwrap().function("f").unwrap();
        for f in [f.with_timeout(PATIENCE).unwrap(), f] {
            let flag = Arc::new(AtomicBool::new(false));
            let f = f.with_stop_flag(flag.clone()).unwrap();
            std::thread::scope(|scope| {
                let call = scope.spawn(|| f.call(args![ENDLESS]));
                std::thread::sleep(SOON);
                flag.store(true, Ordering::Relaxed);
                assert_fails(call.join().unwrap(), ErrorKind::Stopped, &["was stopped"]);
            });
            assert_fails(f.call(args![0usize]), ErrorKind::Stopped, &[]);
            flag.store(false, Ordering::Relaxed);
            assert_eq!(scalar::<i64>(f.call(args![1usize])), 3);
        }
    });
}

#[test]
fn stopping_one_call_leaves_another_of_the_module_running() {
    in_child(|| {
        let (f, flag) = (function_with(&stoppable(), COUNTER), Arc::new(AtomicBool::new(false)));
        let (patient, hasty) =
            (f.with_stop_flag(flag.clone()).unwrap(), f.with_timeout(SOON).unwrap());
        std::thread::scope(|scope| {
            let call = scope.spawn(|| patient.call(args![ENDLESS]));
            (0..5).for_each(|_| assert_fails(hasty.call(args![ENDLESS]), ErrorKind::TimedOut, &[]));
            assert!(!call.is_finished());
            flag.store(true, Ordering::Relaxed);
            assert_fails(call.join().unwrap(), ErrorKind::Stopped, &[]);
        });
    });
}

#[test]
fn a_warm_call_with_a_timeout_allocates_nothing() {
    in_child(|| {
        let f = function_with(&stoppable(), COUNTER).with_timeout(PATIENCE).unwrap();
        let (mut arena, mut result) = (Arena::new(), Value::from(0i64));
        let mut call = || f.call_into(&mut arena, args![1usize], args![&mut result]).unwrap();
        call();
        call();
        assert_eq!(counting::measure(call).allocations, 0);
    });
}

#[test]
fn code_with_no_polls_refuses_a_timeout() {
    let f =
        try_load(&Compiler::new(), COUNTER, &LoadOptions::new()).unwrap().function("f").unwrap();
    assert_fails(f.with_timeout(SOON), ErrorKind::Load, &["@f", "`Compiler::stoppable`"]);
    assert_fails(f.with_stop_flag(Arc::default()), ErrorKind::Load, &["`Compiler::stoppable`"]);
}
