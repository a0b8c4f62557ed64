/// Room of dynamic size, and unranked descriptors, are given back in each iteration.
// FOR: LEVEL = O0 | O3
// OPTIONS: $LEVEL
// RUN: @scratch(1000, 100000) -> 4999950000
// RUN: @unranked([1, 2], 1000000) -> 2000000
// PASS: bound-stack
// CHECK-COUNT-2: llvm.intr.stackrestore
func.func @scratch(%size: index, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %room = memref.alloca(%size) : memref<?xindex>
    linalg.fill ins(%i : index) outs(%room : memref<?xindex>)
    %at = arith.remui %i, %size : index
    %x = memref.load %room[%at] : memref<?xindex>
    %next = arith.addi %sum, %x : index
    scf.yield %next : index
  }
  return %r : index
}
func.func private @forget(%m: memref<2xindex>) -> memref<*xindex> {
  %r = memref.cast %m : memref<2xindex> to memref<*xindex>
  return %r : memref<*xindex>
}
func.func @unranked(%m: memref<2xindex>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %any = func.call @forget(%m) : (memref<2xindex>) -> memref<*xindex>
    %ranked = memref.cast %any : memref<*xindex> to memref<?xindex>
    %x = memref.load %ranked[%c1] : memref<?xindex>
    %next = arith.addi %sum, %x : index
    scf.yield %next : index
  }
  return %r : index
}

// -----
/// What is returned cannot stay on the stack.
// RUN: @f(7) -> [7, 7]
// ALONE: lasting-allocas
// CHECK-NOT: memref.alloca
// CHECK: memref.alloc
func.func @f(%x: i32) -> memref<2xi32> {
  %m = memref.alloca() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<2xi32>)
  return %m : memref<2xi32>
}
