// RUN: @f([[1, 2], [3, 4]]) -> [[1, 3], [2, 4]]
// ALONE: order-foralls
// CHECK-COUNT-2: scf.for
// CHECK: tensor.insert_slice
!M = tensor<2x2xi32>
func.func @f(%m: !M) -> !M {
  %r = scf.forall (%i, %j) in (2, 2) shared_outs(%out = %m) -> !M {
    %one = tensor.extract_slice %m[%i, %j] [1, 1] [1, 1] : !M to tensor<1x1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%j, %i] [1, 1] [1, 1] : tensor<1x1xi32> into !M
    }
  }
  return %r : !M
}
