/// The stack is zeroed here, and the heap by the allocator.
// ALONE: zero
// CHECK-LABEL: func.func @unwritten
// CHECK: %[[STACK:.*]] = memref.alloca
// CHECK: linalg.generic {{.*}} outs(%[[STACK]] :
// RUN: @unwritten(2) -> 0
func.func @unwritten(%i: index) -> i32 {
  %stack = memref.alloca() : memref<4xi32>
  %x = memref.load %stack[%i] : memref<4xi32>
  return %x : i32
}

// CHECK-LABEL: func.func @overwritten
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: memref.copy
// RUN: @overwritten([1, 2, 3, 4], 2) -> 3
func.func @overwritten(%m: memref<4xi32>, %i: index) -> i32 {
  %stack = memref.alloca() : memref<4xi32>
  memref.copy %m, %stack : memref<4xi32> to memref<4xi32>
  %x = memref.load %stack[%i] : memref<4xi32>
  return %x : i32
}

// -----
/// Loops that store to every element need no zeros first.
// FOR: START, STEP, COLUMN, VERDICT, RESULT = %c0, %c1, %j, CHECK-NOT, [[7, 7], [7, 7]]
//   | %c1, %c1, %j, CHECK, [[0, 7], [0, 7]] | %c0, %n, %j, CHECK, [[7, 0], [7, 0]]
//   | %c0, %c1, %i, CHECK, [[7, 0], [0, 7]]
// RUN: @f(2) -> $RESULT
// PASS: zero
// $VERDICT: linalg.generic
func.func @f(%n: index) -> memref<2x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  %stack = memref.alloca(%n) : memref<2x?xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    scf.for %j = $START to %n step $STEP {
      memref.store %seven, %stack[%i, $COLUMN] : memref<2x?xi32>
    }
  }
  %r = memref.alloc(%n) : memref<2x?xi32>
  memref.copy %stack, %r : memref<2x?xi32> to memref<2x?xi32>
  return %r : memref<2x?xi32>
}
