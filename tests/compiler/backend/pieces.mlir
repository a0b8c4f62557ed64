/// A long block is cut into functions. Values cross the cuts, a buffer on the stack stays with the
/// caller, and a check in the last piece still fails the call.
// SCHEDULE: module attributes {transform.with_named_sequence} {
//   transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
//   %loop = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
//   transform.loop.unroll %loop {factor = 120} : !transform.any_op
//   transform.yield } }
// PASS: cut-blocks
// CHECK-LABEL: func.func @f
// CHECK: memref.alloca
// CHECK: call @mlir_memref.piece.1(
// CHECK: call @mlir_memref.piece.2(
// CHECK: func.func private @mlir_memref.piece.1({{.*}}mlir_memref.out_of_line
// CHECK-NOT: memref.alloca
// RUN: @f([1, 2, 3], 3, 1) -> 240, 14440, 2
// RUN: @f(zeros:119, 120, 1) fails: index 119
func.func @f(%a: memref<?xi64>, %period: index, %k: i64) -> (i64, i64, i64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 120 : index
  %zero = arith.constant 0 : i64
  %early = arith.addi %k, %k : i64
  %cell = memref.alloca() : memref<i64>
  memref.store %zero, %cell[] : memref<i64>
  %sum = scf.for %i = %c0 to %count step %c1 iter_args(%before = %zero) -> i64 {
    %at = arith.remui %i, %period : index
    %x = memref.load %a[%at] : memref<?xi64>
    %after = arith.addi %before, %x : i64
    %differs = arith.cmpi ne, %x, %k : i64
    %added = scf.if %differs -> i64 {
      %y = arith.divsi %after, %k : i64
      scf.yield %y : i64
    } else {
      scf.yield %after : i64
    }
    %old = memref.load %cell[] : memref<i64>
    %new = arith.addi %old, %added : i64
    memref.store %new, %cell[] : memref<i64>
    scf.yield %after : i64
  }
  %total = memref.load %cell[] : memref<i64>
  return %sum, %total, %early : i64, i64, i64
}

// -----

/// The body of a loop is cut too, and its temporaries cross the cuts. A short function is left whole.
// SCHEDULE: module attributes {transform.with_named_sequence} {
//   transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
//   %loop = transform.structured.match ops{["scf.for"]} attributes {unrolled} in %root : (!transform.any_op) -> !transform.any_op
//   transform.loop.unroll %loop {factor = 40} : !transform.any_op
//   transform.yield } }
// PASS: cut-blocks
// CHECK-LABEL: func.func @short
// CHECK-NOT: piece
// CHECK-LABEL: func.func @f
// CHECK: scf.for
// CHECK: call @mlir_memref.piece.1(
// RUN: @f([1, 2], 3) -> [361, 722]
func.func @short(%a: i32) -> i32 {
  %twice = arith.addi %a, %a : i32
  return %twice : i32
}
func.func @f(%a: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.constant 40 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %a) -> tensor<?xi32> {
    %s = scf.for %j = %c0 to %count step %c1 iter_args(%inner = %outer) -> tensor<?xi32> {
      %t = scf.for %k = %c0 to %n step %c1 iter_args(%u = %inner) -> tensor<?xi32> {
        %v = arith.addi %u, %a : tensor<?xi32>
        scf.yield %v : tensor<?xi32>
      }
      scf.yield %t : tensor<?xi32>
    } {unrolled}
    scf.yield %s : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// -----

/// The inner levels of a deep nest become a function.
// OPTIONS: plain fast
// PASS: linalg-to-loops
// CHECK-COUNT-13: scf.for
// PASS: cut-blocks
// CHECK: call @mlir_memref.piece.1(
// CHECK: func.func private @mlir_memref.piece.1(
// CHECK-COUNT-6: scf.for
// CHECK-NOT: scf.for
// RUN: @f([[[[[[[[[[[[[1, 2]]]]]]]]]]]]]) -> [[[[[[[[[[[[[2, 4]]]]]]]]]]]]]
!T = tensor<?x?x?x?x?x?x?x?x?x?x?x?x?xi32>
func.func @f(%a: !T) -> !T {
  %twice = arith.addi %a, %a : !T
  return %twice : !T
}
