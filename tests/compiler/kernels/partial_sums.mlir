/// With one vector of partial sums, each step of a long sum would wait for the one before.
// AGREES: @f(random:N, random:N, random:) with plain for N = 0..200
// PASS: emit
// CHECK: loop_interleave<count = 4
!V = tensor<?xf32>
func.func @f(%a: !V, %b: !V, %sum: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : !V, !V) outs(%sum : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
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
