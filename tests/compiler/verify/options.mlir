/// Only the built-in pipelines are trusted, and only with their checks.
// PASS: verify
// VERDICT: verified
// RUN: @f(2) -> 2
func.func @f(%x: i32) -> i32 { return %x : i32 }

// -----
// OPTIONS: no-checks
// VERDICT: checks off
func.func @f() { return }

// -----
// OPTIONS: custom=convert-to-llvm
// VERDICT: custom pipeline
func.func @f() { return }

// -----
// SCHEDULE: module attributes {transform.with_named_sequence} {
//   transform.named_sequence @__transform_main(%m: !transform.any_op {transform.readonly}) { transform.yield } }
// VERDICT: schedule
func.func @f() { return }

// -----
// VERDICT: `llvm.func` @f & not among the operations
llvm.func @f() { llvm.return }
