/// A condition is checked once, by the first operation that needs it.
// RUN: @f([1, 2, 3], 1, true) -> 6
// RUN: @f([1, 2, 3], 3, false) fails: index 3
// PASS: drop-repeated-checks
// CHECK-LABEL: func.func @f
// CHECK: call @mlir_memref.check
// CHECK-NOT: call @mlir_memref.check
func.func @f(%a: memref<?xi32>, %i: index, %again: i1) -> i32 {
  %x = memref.load %a[%i] : memref<?xi32>
  scf.if %again {
    %twice = arith.addi %x, %x : i32
    memref.store %twice, %a[%i] : memref<?xi32>
  }
  %y = memref.load %a[%i] : memref<?xi32>
  memref.store %x, %a[%i] : memref<?xi32>
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}

// -----

/// A check in a branch or a loop says nothing of what follows it, or of the other branch.
// RUN: @f(6, 2, true, 1) -> 9
// RUN: @f(6, 0, true, 0) fails: division by zero
// RUN: @f(6, 0, false, 0) fails: division by zero
// RUN: @other(6, 0, true) fails: division by zero
// RUN: @other(6, 0, false) fails: division by zero
func.func @f(%a: i32, %b: i32, %first: i1, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = scf.if %first -> i32 {
    %q = arith.divui %a, %b : i32
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> i32 {
    %q = arith.divui %a, %b : i32
    %next = arith.addi %sum, %q : i32
    scf.yield %next : i32
  }
  %q = arith.divui %a, %b : i32
  %sum = arith.addi %y, %q : i32
  return %sum : i32
}
func.func @other(%a: i32, %b: i32, %first: i1) -> i32 {
  %x = scf.if %first -> i32 {
    %q = arith.divui %a, %b : i32
    scf.yield %q : i32
  } else {
    %r = arith.remui %a, %b : i32
    scf.yield %r : i32
  }
  return %x : i32
}

// -----

/// Two loads of one place may give two values.
// RUN: @f([2], 1) -> 9, arg0 = [1]
// RUN: @f([2], 0) fails: division by zero
func.func @f(%cell: memref<1xi32>, %next: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %six = arith.constant 6 : i32
  %old = memref.load %cell[%c0] : memref<1xi32>
  %x = arith.divui %six, %old : i32
  memref.store %next, %cell[%c0] : memref<1xi32>
  %new = memref.load %cell[%c0] : memref<1xi32>
  %y = arith.divui %six, %new : i32
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}
