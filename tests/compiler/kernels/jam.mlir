/// Four values of `k` go through a row at once, and each sum keeps its order.
// OPTIONS: fast threads=1,3
// AGREES: @f(fractions:MxK, fractions:KxN, fractions:MxN, S) with plain for M = 0..3, K = 0..14, N = 0..40, S = 0..6
// PASS: emit
// CHECK: step %c4
// CHECK: scf.for
// CHECK-COUNT-4: memref.store
!M = memref<?x?xf32>
func.func @f(%a: !M, %b: !M, %c: !M, %first: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : !M
  %depth = memref.dim %a, %c1 : !M
  %n = memref.dim %b, %c1 : !M
  affine.for %i = 0 to %m {
    affine.for %k = %first to %depth {
      %x = affine.load %a[%i, %k] : !M
      affine.for %j = 0 to %n {
        %y = affine.load %b[%k, %j] : !M
        %old = affine.load %c[%i, %j] : !M
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : !M
      }
    }
  }
  return
}

// -----
/// Only where an element depends on no other.
// FOR: READ, VERDICT = %j, CHECK | %j + 1, CHECK-NOT | 0, CHECK-NOT
// OPTIONS: fast
// AGREES: @f(random:MxN, random:N+1) with plain for M = 0..9, N = 0..20
// PASS: emit
// $VERDICT: step %c4
func.func @f(%a: memref<?x?xi32>, %sums: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %n = memref.dim %a, %c1 : memref<?x?xi32>
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<?x?xi32>
      %old = affine.load %sums[$READ] : memref<?xi32>
      %new = arith.addi %old, %x : i32
      affine.store %new, %sums[%j] : memref<?xi32>
    }
  }
  return
}
