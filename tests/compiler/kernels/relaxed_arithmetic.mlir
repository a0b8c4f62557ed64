// PASS: relax-arithmetic
// CHECK: math.exp {{.*}} {mlir_memref.approximated}
// PASS: approximate
// CHECK-NOT: math.exp
// CHECK: math.fma
// CHECK-NOT: math.exp
// RUN: @f([0, 1, -inf], 0) -> 3.7182818 within 1e-6
func.func @f(%x: tensor<?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %powers = math.exp %x : tensor<?xf32>
  %r = linalg.reduce { arith.addf } ins(%powers : tensor<?xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
