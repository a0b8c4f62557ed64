//! Calls from many threads, and threads within a call.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use mlir_memref::{Compiler, ErrorKind, LoadOptions, args};
use ndarray::Array1;

use crate::child::PATIENCE;
use crate::counting::measure;
use crate::support::*;

const GATHER: &str = "
    func.func @f(%table: tensor<?xi32>, %indices: tensor<?xindex>) -> tensor<?xi32> {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %indices, %c0 : tensor<?xindex>
      %empty = tensor.empty(%n) : tensor<?xi32>
      %r = linalg.map ins(%indices : tensor<?xindex>) outs(%empty : tensor<?xi32>) (%i: index, %unused: i32) {
        %x = tensor.extract %table[%i] : tensor<?xi32>
        linalg.yield %x : i32
      }
      return %r : tensor<?xi32>
    }";

#[test]
fn sixteen_threads_each_get_their_own_results_and_errors() {
    let f = function(GATHER);
    thread::scope(|scope| {
        for own in 0..16usize {
            let f = &f;
            scope.spawn(move || {
                for _ in 0..200 {
                    assert_eq!(
                        elements::<i32>(f.call(args![&[0, own as i32], &[1usize, 0]])),
                        [own as i32, 0]
                    );
                    assert_fails(
                        f.call(args![&[0], &[100 + own]]),
                        ErrorKind::CheckFailed,
                        &[&format!("index {}", 100 + own)],
                    );
                }
            });
        }
    });
}

#[test]
fn modules_come_and_go_while_others_are_called() {
    let (f, is_done) = (function(GATHER), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                assert_eq!(elements::<i32>(f.call(args![&[7], &[0usize]])), [7]);
                thread::yield_now();
            }
        });
        let churn = || {
            (0..4).all(|n| elements::<i32>(function(GATHER).call(args![&[n], &[0usize]])) == [n])
        };
        let outcomes = [scope.spawn(churn), scope.spawn(churn)].map(|thread| thread.join());
        is_done.store(true, Ordering::Relaxed);
        assert!(outcomes.into_iter().all(|outcome| outcome.unwrap()));
    });
}

#[test]
fn calls_overlap_when_a_module_has_no_state() {
    static INSIDE: AtomicUsize = AtomicUsize::new(0);
    let options = LoadOptions::new().bind::<(), bool>("meet", |()| {
        INSIDE.fetch_add(1, Ordering::SeqCst);
        let give_up = Instant::now() + Duration::from_secs(60);
        while INSIDE.load(Ordering::SeqCst) < 2 && Instant::now() < give_up {
            thread::yield_now();
        }
        Ok(Instant::now() < give_up)
    });
    let source = "func.func private @meet() -> i1 func.func @f() -> i1 { %met = call @meet() : () -> i1 return %met : i1 }";
    let f = try_load(&Compiler::new(), source, &options).unwrap().function("f").unwrap();
    thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| assert!(scalar::<bool>(f.call(args![]))))).map(drop)
    });
}

#[test]
fn calls_take_turns_at_a_mutable_global() {
    let source = "
        ml_program.global private mutable @count(dense<0> : tensor<i64>) : tensor<i64>
        func.func private @pause()
        func.func @f() -> i64 {
          %t = ml_program.global_load @count : tensor<i64>
          %old = tensor.extract %t[] : tensor<i64>
          call @pause() : () -> ()
          %one = arith.constant 1 : i64
          %new = arith.addi %old, %one : i64
          %u = tensor.insert %new into %t[] : tensor<i64>
          ml_program.global_store @count = %u : tensor<i64>
          return %old : i64
        }";
    let options = LoadOptions::new().bind::<(), ()>("pause", |()| {
        thread::yield_now();
        Ok(())
    });
    let f = try_load(&Compiler::new(), source, &options)
        .unwrap()
        .function("f")
        .unwrap()
        .typed::<(), i64>()
        .unwrap();
    thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(|| (0..100).map(|_| f.call(()).unwrap()).max())).map(drop)
    });
    assert_eq!(f.call(()).unwrap(), 800);
}

#[test]
fn a_check_that_fails_on_any_worker_is_an_error() {
    let (f, mut indices) = (
        function_with(&Compiler::new().threads(4), GATHER),
        Array1::from_iter((0..400_000usize).map(|n| n % 2)),
    );
    let (give_up, mut failures_on_workers) = (Instant::now() + PATIENCE, 0);
    while failures_on_workers == 0 {
        assert!(Instant::now() < give_up, "no worker ever took the bad index");
        for place in (0..indices.len()).step_by(49_999) {
            indices[place] += 2;
            let usage = measure(|| {
                let outcome = f.call(args![&[5, 6], &indices]);
                assert_fails(outcome, ErrorKind::CheckFailed, &["out of bounds"]);
            });
            // This thread has freed more than it allocated only if another made the error.
            failures_on_workers += usize::from(usage.live < 0);
            indices[place] -= 2;
        }
    }
    assert_eq!(
        array::<i32>(f.call(args![&[5, 6], &indices])),
        indices.mapv(|index| 5 + index as i32).into_dyn()
    );
}
