/// A buffer is freed after the last use of any of its views, and a small one goes on the stack.
// RUN: @f(3, 7) -> 7
// ALONE: release
// CHECK: memref.alloca
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc
func.func @f(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %small = memref.alloc() : memref<i32>
  %m = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<?xi32>)
  %view = memref.subview %m[1] [1] [1] : memref<?xi32> to memref<1xi32, strided<[1], offset: 1>>
  %y = memref.load %view[%c0] : memref<1xi32, strided<[1], offset: 1>>
  memref.store %y, %small[] : memref<i32>
  %r = memref.load %small[] : memref<i32>
  return %r : i32
}

// -----
/// A loop that passes buffers on is swept of those that it drops.
// OPTIONS: library
// RUN: @f([1, 1], 40) -> [267914296, 267914296]
// ALONE: release
// CHECK: %[[MARK:.*]] = call @mlir_memref.mark()
// CHECK-NEXT: scf.for
// CHECK: call @mlir_memref.sweep.2(%[[MARK]],
// CHECK-NEXT: scf.yield
!M = memref<2xi32>
func.func @f(%start: !M, %n: index) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %start, %b = %start) -> (!M, !M) {
    %sum = memref.alloc() : !M
    linalg.add ins(%a, %b : !M, !M) outs(%sum : !M)
    scf.yield %b, %sum : !M, !M
  }
  return %r#1 : !M
}

// -----
/// A buffer that is stored in another, here or in a callee, is neither freed nor swept.
// RUN: @list(20) -> 190
// RUN: @slot([1, 2]) -> [2, 4], arg0 = [2, 4]
// ALONE: release
// CHECK-NOT: mlir_memref.sweep
// CHECK: %[[LIST:.*]] = memref.alloc({{.*}}) : memref<?xmemref<?xindex>>
// CHECK-NOT: memref.dealloc
// CHECK: memref.dealloc %[[LIST]]
!Row = memref<?xindex>
func.func private @keep(%row: !Row, %list: memref<?x!Row>, %i: index) {
  memref.store %row, %list[%i] : memref<?x!Row>
  return
}
func.func @list(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %list = memref.alloc(%n) : memref<?x!Row>
  scf.for %i = %c0 to %n step %c1 {
    %row = memref.alloc(%n) : !Row
    memref.store %i, %row[%c0] : !Row
    func.call @keep(%row, %list, %i) : (!Row, memref<?x!Row>, index) -> ()
  }
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %row = memref.load %list[%i] : memref<?x!Row>
    %x = memref.load %row[%c0] : !Row
    %next = arith.addi %sum, %x : index
    scf.yield %next : index
  }
  return %r : index
}
func.func @slot(%m: memref<2xi32>) -> memref<2xi32> {
  %slot = memref.alloca() : memref<memref<2xi32>>
  memref.store %m, %slot[] : memref<memref<2xi32>>
  %same = memref.load %slot[] : memref<memref<2xi32>>
  linalg.add ins(%same, %same : memref<2xi32>, memref<2xi32>) outs(%same : memref<2xi32>)
  return %m : memref<2xi32>
}

// -----
// RUN: @f(3) -> [7, 0, 0]
// PASS: expand-realloc
// CHECK-NOT: memref.realloc
// CHECK: memref.dealloc
func.func @f(%n: index) -> memref<?xi32> {
  %seven = arith.constant 7 : i32
  %m = memref.alloc() : memref<1xi32>
  affine.store %seven, %m[0] : memref<1xi32>
  %r = memref.realloc %m(%n) : memref<1xi32> to memref<?xi32>
  return %r : memref<?xi32>
}

// -----
/// A module whose globals may hold addresses still frees what cannot be among them.
// RUN: @f(true) -> 0
// PASS: release
// CHECK-LABEL: func.func @f
// CHECK: call @mlir_memref.sweep.0
// CHECK-LABEL: func.func @keep
// CHECK-NOT: mlir_memref.sweep
memref.global "private" @kept : memref<memref<4xi32>> = uninitialized
func.func @f(%c: i1) -> i32 {
  %n = arith.constant 1000 : index
  %m = scf.if %c -> memref<?xi32> {
    %large = memref.alloc(%n) : memref<?xi32>
    scf.yield %large : memref<?xi32>
  } else {
    %one = arith.constant 1 : index
    %small = memref.alloc(%one) : memref<?xi32>
    scf.yield %small : memref<?xi32>
  }
  %r = affine.load %m[0] : memref<?xi32>
  return %r : i32
}
func.func @keep() {
  %m = memref.alloc() : memref<4xi32>
  %kept = memref.get_global @kept : memref<memref<4xi32>>
  memref.store %m, %kept[] : memref<memref<4xi32>>
  return
}
