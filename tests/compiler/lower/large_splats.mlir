// PASS: large-splats
// CHECK-LABEL: func.func @huge
// CHECK-NOT: dense<
// CHECK: linalg.generic
// RUN: @huge() fails OutOfMemory: cannot allocate
func.func @huge() -> tensor<100000000000000000xf32> {
  %r = arith.constant dense<1.0> : tensor<100000000000000000xf32>
  return %r : tensor<100000000000000000xf32>
}

// CHECK-LABEL: func.func @small
// CHECK-NEXT: arith.constant dense<
// RUN: @small() -> [1, 1]
func.func @small() -> tensor<2xf32> {
  %r = arith.constant dense<1.0> : tensor<2xf32>
  return %r : tensor<2xf32>
}
