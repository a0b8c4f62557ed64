// RUN: @f([0, 2]) -> [0, 4]
// ALONE: dissolve-regions
// CHECK-NOT: scf.execute_region
// CHECK: arith.addf
!V = tensor<2xf64, $sparse_vector>
func.func @f(%v: !V) -> !V {
  %r = scf.execute_region -> !V {
    %twice = arith.addf %v, %v : !V
    scf.yield %twice : !V
  }
  return %r : !V
}
