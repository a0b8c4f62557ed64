//! The harness's own test: each of these headers is wrong, and must fail for the reason given.

use super::{Result, ensure};

const MODULE: &str = "
func.func @divide(%x: i32, %y: i32) -> i32 { %r = arith.divsi %x, %y : i32 return %r : i32 }
func.func @negate(%x: tensor<?xf32>) -> tensor<?xf32> { %r = arith.negf %x : tensor<?xf32> return %r : tensor<?xf32> }
func.func @same(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }
func.func @store(%x: i32, %m: memref<i32>) { memref.store %x, %m[] : memref<i32> return }
func.func @sum(%x: tensor<?xf32>, %y: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%y : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}";

const MISTAKES: &[(&str, &str)] = &[
    ("/// Only prose.", "asserts nothing"),
    ("// PASS: fuse", "asserts nothing"),
    ("// RUN @divide(4, 2) -> 2", "expected a directive"),
    ("// run: @divide(4, 2) -> 2", "not a directive"),
    ("// OPTIONS: quick", "not an option"),
    ("// TARGETS: pentium", "not a target"),
    ("// CHECK: module", "no PASS"),
    ("// PASS: fuse\n// CHECK-NXT: module", "not a directive"),
    ("// PASS: fuse\n// AARCH64: module", "not a directive"),
    ("// PASS: fuze\n// CHECK: module", "no pass"),
    ("// PASS: fuse\n// CHECK: arith.mulf", "not found"),
    ("// ALONE: generalize\n// CHECK-NOT: arith.negf {{.*}} : tensor", "excluded string"),
    ("// TARGETS: x86-64 aarch64\n// PASS: fuse\n// CHECK: module\n// AARCH64: mulf", "aarch64: "),
    ("// UPSTREAM: cse\n// CHECK: mlir-opt crashed", "not found"),
    ("// ERROR: anything", "got none"),
    ("// VERDICT: recursive", "got none"),
    ("// OPTIONS: no-checks\n// VERDICT: verified", "checks off"),
    (
        "// PASS: refuse-leftovers\n// OPTIONS: custom=nonsense\n// ERROR: nonsense",
        "refused before",
    ),
    ("// RUN: @divide(4, 2) -> 3", "is 2, not 3"),
    ("// RUN: @divide(4, 2) ->", "has 1 results"),
    ("// RUN: @divide(4, 0) -> 0", "by zero"),
    ("// RUN: @divide(4, 2) fails: by zero", "got none"),
    ("// RUN: @divide(4, 0) fails: by zero & overflows", "`overflows` is not in"),
    ("// RUN: @divide(4, 0) fails OutOfMemory: by zero", "got CheckFailed"),
    ("// RUN: @negate([0]) -> [0]", "is -0, not 0"),
    ("// RUN: @negate([1]) -> [-1, -1]", "the shape"),
    ("// RUN: @negate([1]) -> [-1.1] within 0.01", "is -1, not -1.1"),
    ("// RUN: @negate([nan]) -> [1] within 1", "is NaN"),
    ("// RUN: @store(1, 0) ->", "arg1"),
    ("// FOR: X = 2 | 3\n// RUN: @divide(4, 2) -> $X", "$X = 3"),
    ("// RUN: @f() ->\nfunc.func @f() { return }\n// -----", "line 4: it asserts nothing"),
    ("// AGREES: @negate(random:N) with @same for N = 0..9", "result0"),
    ("// AGREES: @negate(random:N) with plain for M = 0..9", "`N` has no range"),
    ("// OPTIONS: plain\n// AGREES: @negate(random:3) with plain", "with itself"),
    ("// AGREES: @sum(fractions:9000, 0) with plain", "result0"),
];

pub fn wrong_tests_fail() -> Result {
    for (header, words) in MISTAKES {
        let outcome = super::test(&format!("{header}{MODULE}"));
        let error = outcome.err().ok_or(format!("this did not fail:\n{header}"))?.to_string();
        ensure!(error.contains(words), "this failed without `{words}`:\n{header}\n{error}");
    }
    Ok(())
}
