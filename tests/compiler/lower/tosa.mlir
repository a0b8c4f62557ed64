// PASS: tosa-to-linalg
// CHECK-NOT: tosa.{{add|reshape}}
// CHECK: tensor.expand_shape
// CHECK: linalg.generic
// CHECK: arith.addf
// RUN: @f([1, 2, 3, 4]) -> [[2, 4], [4, 6]]
func.func @f(%x: tensor<4xf32>) -> tensor<2x2xf32> {
  %shape = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %square = tosa.reshape %x, %shape : (tensor<4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  %row = "tosa.const"() <{values = dense_resource<row> : tensor<1x2xf32>}> : () -> tensor<1x2xf32>
  %sum = tosa.add %square, %row : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  return %sum : tensor<2x2xf32>
}
{-# dialect_resources: { builtin: { row: "0x040000000000803F00000040" } } #-}

// -----

// PASS: tosa-ranks
// CHECK: tosa.abs {{.*}} -> tensor<2xf32>
// CHECK: tosa.add {{.*}} : (tensor<2xf32>, tensor<2xf32>)
// RUN: @f([-1, 2]) -> [2, 4]
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<*xf32>
  %r = tosa.add %y, %y : (tensor<*xf32>, tensor<*xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
