/// `memory/bufferize`: a tensor that is yielded twice gets one buffer, which is then written.
// UPSTREAM: one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map}, canonicalize
// CHECK: %[[R:[0-9]+]]:2 = scf.for
// CHECK: scf.yield %[[ONE:[a-z0-9_]+]], %[[ONE]]
// CHECK-NOT: memref.alloc
// CHECK: outs(%[[R]]#1
// CHECK: return %[[R]]#0, %[[R]]#1
!T = tensor<1xi32>
func.func @f(%x: !T, %y: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (!T, !T) {
    %s = linalg.add ins(%a, %y : !T, !T) outs(%y : !T) -> !T
    scf.yield %s, %s : !T, !T
  }
  %t = linalg.add ins(%r#1, %x : !T, !T) outs(%r#1 : !T) -> !T
  return %r#0, %t : !T, !T
}

// -----

/// `memory/bufferize`: so does one that is returned twice, and the caller then writes into it.
// UPSTREAM: one-shot-bufferize{bufferize-function-boundaries}
// CHECK: func.func private @twice
// CHECK: return %[[ONE:[a-z0-9]+]], %[[ONE]]
// CHECK: %[[R:[0-9]+]]:2 = call @twice
// CHECK-NEXT: memref.store {{.*}} %[[R]]#1
// CHECK: mlir-opt succeeded
!T = tensor<1xi32>
func.func private @twice(%x: i32) -> (!T, !T) {
  %t = tensor.from_elements %x : !T
  return %t, %t : !T, !T
}
func.func @f(%x: i32, %y: i32, %i: index) -> (!T, !T) {
  %r:2 = call @twice(%x) : (i32) -> (!T, !T)
  %t = tensor.insert %y into %r#1[%i] : !T
  return %r#0, %t : !T, !T
}

// -----

/// `memory/bufferize`: a body edits the tensor that it captures, for the next element to see.
// UPSTREAM: one-shot-bufferize{bufferize-function-boundaries}
// CHECK: %[[BOTH:[a-z0-9_]+]] = memref.alloc
// CHECK-NOT: memref.copy
// CHECK: memref.store %c7_i32, %[[BOTH]][
// CHECK-NEXT: memref.load %[[BOTH]][
!T = tensor<2xi32>
func.func @f(%x: i32, %at: index) -> !T {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %both = tensor.splat %x : !T
  %r = tensor.generate {
  ^bb0(%i: index):
    %own = arith.addi %i, %at : index
    %other = arith.subi %c1, %i : index
    %edited = tensor.insert %seven into %both[%own] : !T
    %read = tensor.extract %edited[%other] : !T
    tensor.yield %read : i32
  } : !T
  return %r : !T
}
