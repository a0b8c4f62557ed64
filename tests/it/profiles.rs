//! Time by operation.

use std::time::{Duration, Instant};

use mlir_memref::{Compiler, ErrorKind, In, LoadOptions, Profile, args, ndarray::Ix2, testing};

use crate::support::*;

const SOURCE: &str = "!M = tensor<64x64xf32>
    func.func private @wait(!M)
    func.func @f(%a: !M, %n: index) -> !M {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%b = %a) -> !M {
        %p = linalg.matmul ins(%a, %b : !M, !M) outs(%a : !M) -> !M
        scf.yield %p : !M
      }
      call @wait(%r) : (!M) -> ()
      return %r : !M
    }";
const WAIT: Duration = Duration::from_millis(5);

fn row<'a>(profile: &'a Profile, operation: &str) -> (u32, &'a str, u64) {
    let mut rows = profile.rows().iter().filter(|row| row.operation == operation);
    let row = rows.next().unwrap_or_else(|| panic!("no {operation} in {profile}"));
    (row.location.as_ref().unwrap().line(), &row.kernel, row.calls)
}

#[test]
fn a_profile_counts_each_operation_and_accounts_for_the_whole_call() {
    let options = LoadOptions::new().bind::<In<f32, Ix2>, ()>("wait", |_| {
        std::thread::sleep(WAIT);
        Ok(())
    });
    for (compiler, kernel) in [(Compiler::new().threads(2), "product"), (plain(), "loops")] {
        let f = try_load(&compiler.profile(true), SOURCE, &options).unwrap().function("f").unwrap();
        let a = &testing::random_arguments(f.signature(), 1).unwrap()[0];
        let start = Instant::now();
        let profile =
            f.profile(|f| f.call(args![a, 3usize]).and_then(|_| f.call(args![a, 4usize])));
        let (profile, elapsed) = (profile.unwrap(), start.elapsed());

        assert_eq!(profile.calls(), 2);
        assert_eq!(row(&profile, "linalg.matmul"), (7, kernel, 7));
        assert_eq!(row(&profile, "func.call"), (10, "call", 2));
        assert_eq!(row(&profile, "func.func"), (3, "the rest", 2));
        let times: Vec<_> = profile.rows().iter().map(|row| row.time).collect();
        assert!(times.iter().rev().is_sorted() && times[0] >= 2 * WAIT);
        assert!(times.iter().sum::<Duration>() <= elapsed);

        let once = f.profile(|f| f.call(args![a, 4usize])).unwrap();
        let (whole, start, length) = once.timeline().next().unwrap();
        assert_eq!((whole.operation.as_str(), start), ("func.func", Duration::ZERO));
        let sum: Duration = once.rows().iter().map(|row| row.time).sum();
        assert!(sum >= length && sum.div_duration_f64(length) < 1.1, "{sum:?} and {length:?}");
        assert_eq!(once.timeline().filter(|step| step.0.operation == "linalg.matmul").count(), 4);
        assert!(once.to_string().lines().nth(1).unwrap().contains(&"█".repeat(20)), "{once}");
    }
}

#[test]
fn a_profile_needs_marks_and_survives_a_failed_call() {
    let source = "func.func @f(%a: tensor<?xi32>) -> tensor<?xi32> {
                    %r = arith.divsi %a, %a : tensor<?xi32>
                    return %r : tensor<?xi32> }";
    let unmarked = function(source).profile(|f| f.call(args![&[1]]));
    assert_fails(unmarked, ErrorKind::Load, &["`Compiler::profile`"]);

    let f = function_with(&Compiler::new().profile(true), source);
    let profile = f.profile(|f| {
        assert_fails(f.call(args![&[0]]), ErrorKind::CheckFailed, &[]);
        f.call(args![&[2]])
    });
    assert_eq!(row(&profile.unwrap(), "arith.divsi"), (2, "loops", 2));
    assert_fails(f.profile(|_| Ok(())), ErrorKind::Mismatch, &["nothing was profiled"]);
}

#[test]
fn operations_that_run_a_block_of_rows_at_a_time_keep_their_rows() {
    let layer = |input: &str, name: &str| {
        format!(
            "%s{name} = linalg.matmul ins({input}, %k : !Q, !K) outs(%no_scores : !S) -> !S
             %p{name} = linalg.softmax dimension(1) ins(%s{name} : !S) outs(%e : !S) -> !S
             %{name} = linalg.matmul ins(%p{name}, %v : !S, !V) outs(%no_sums : !Q) -> !Q"
        )
    };
    let source = format!(
        "!Q = tensor<1024x8xf32> !K = tensor<8x2048xf32> !V = tensor<2048x8xf32> !S = tensor<1024x2048xf32>
         func.func @f(%q: !Q, %k: !K, %v: !V) -> !Q {{
           %zero = arith.constant 0.0 : f32 %e = tensor.empty() : !S %o = tensor.empty() : !Q
           %no_scores = linalg.fill ins(%zero : f32) outs(%e : !S) -> !S
           %no_sums = linalg.fill ins(%zero : f32) outs(%o : !Q) -> !Q
           {}
           {}
           return %b : !Q }}",
        layer("%q", "a"),
        layer("%a", "b")
    );
    for threads in [1, 2] {
        // With no helper, the calling thread takes every block.
        let compiler = Compiler::new().threads(threads).profile(true);
        let module = try_load(&compiler, &source, &LoadOptions::new().threads(1)).unwrap();
        let f = module.function("f").unwrap();
        let mut inputs = testing::random_arguments(f.signature(), 1).unwrap();
        let profile = f.profile(|f| f.call(testing::args(&mut inputs))).unwrap();
        let calls: Vec<_> = (6..12)
            .map(|line| {
                let rows = profile.rows().iter();
                let own = rows.filter(|row| row.location.as_ref().unwrap().line() == line);
                own.map(|row| row.calls).sum::<u64>()
            })
            .collect();
        assert!(calls[0] > 1 && calls == [calls[0]; 6], "{profile}");
    }
}
