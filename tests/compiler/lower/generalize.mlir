// PASS: generalize
// CHECK-NOT: {{linalg\.add|affine\.for}}
// CHECK: scf.for
// CHECK: linalg.generic
// RUN: @f([1, 2]) -> [8, 16]
!T = tensor<2xi32>
func.func @f(%x: !T) -> !T {
  %r = affine.for %i = 0 to 3 iter_args(%t = %x) -> !T {
    %twice = linalg.add ins(%t, %t : !T, !T) outs(%t : !T) -> !T
    affine.yield %twice : !T
  }
  return %r : !T
}

// -----

/// Bufferization brings affine operations of its own, so they are lowered a second time.
// ALONE: lower-affine
// CHECK: arith.addi
// CHECK-NOT: affine.
func.func @f(%n: index) -> index {
  %r = affine.apply affine_map<()[n] -> (n + 3)>()[%n]
  return %r : index
}
