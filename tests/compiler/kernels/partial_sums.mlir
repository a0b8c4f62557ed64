/// With one vector of partial sums, each step of a long sum would wait for the one before.
// AGREES: @f(random:MxN, random:N) with plain for M = 0..3, N = 0..200
// PASS: emit
// CHECK: loop_interleave<count = 4
func.func @f(%a: tensor<?x?xf32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%rows] : tensor<?xf32>
  %r = linalg.matvec ins(%a, %x : tensor<?x?xf32>, tensor<?xf32>) outs(%zeros : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

/// A short sum keeps one, and so does any sum that must stay in order.
// FOR: N, OPTION = 64, O3 | 1000, exact
// OPTIONS: $OPTION
// PASS: emit
// CHECK-NOT: interleave
// CHECK: arith.addf
!V = tensor<$Nxf32>
func.func @f(%a: !V, %b: !V, %sum: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : !V, !V) outs(%sum : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
