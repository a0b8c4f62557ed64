/// A vector of booleans is stored as bytes.
// PASS: repair
// CHECK-LABEL: func.func @not
// CHECK: vector.load {{.*}} vector<9xi8>
// CHECK: vector.transfer_write {{.*}} vector<9xi8>
// RUN: @not([true, false, false, true, true, false, true, false, false])
//   -> [false, true, true, false, false, true, false, true, true]
func.func @not(%x: memref<9xi1>) -> memref<9xi1> {
  %c0 = arith.constant 0 : index
  %true = arith.constant dense<true> : vector<9xi1>
  %r = memref.alloc() : memref<9xi1>
  %v = vector.load %x[%c0] : memref<9xi1>, vector<9xi1>
  %not = arith.xori %v, %true : vector<9xi1>
  vector.transfer_write %not, %r[%c0] : vector<9xi1>, memref<9xi1>
  return %r : memref<9xi1>
}

// -----

/// The loop is affine and carries a tensor.
// PASS: repair
// CHECK: arith.minimumf
// CHECK-NEXT: arith.maximumf
// RUN: @clamp([1, -2]) -> [8, -9]
!T = tensor<2xf32>
func.func @clamp(%x: !T) -> !T {
  %low = arith.constant dense<-9.0> : !T
  %high = arith.constant dense<9.0> : !T
  %r = affine.for %i = 0 to 3 iter_args(%t = %x) -> !T {
    %twice = arith.addf %t, %t : !T
    %next = math.clampf %twice to [%low, %high] : !T
    affine.yield %next : !T
  }
  return %r : !T
}

// -----
/// A scope that returns a memref, and has a loop inside.
// RUN: @f([1, 2], 2) -> [2, 4], arg0 = [2, 4]
func.func @f(%m: memref<?xi32>, %n: index) -> memref<?xi32> {
  %r = memref.alloca_scope -> memref<?xi32> {
    %s = memref.alloca(%n) : memref<?xi32>
    memref.copy %m, %s : memref<?xi32> to memref<?xi32>
    linalg.add ins(%s, %s : memref<?xi32>, memref<?xi32>) outs(%m : memref<?xi32>)
    memref.alloca_scope.return %m : memref<?xi32>
  }
  return %r : memref<?xi32>
}
