/// `tosa_elements`: an unsigned integer is extended by its sign, and a float with no infinity
/// is compared with NaN.
// UPSTREAM: func.func(tosa-to-linalg)
// CHECK: arith.extsi
// CHECK: arith.constant 0x{{[7F]}}F : f8E4M3FN
func.func @f(%a: tensor<2xui8>, %x: tensor<2xf8E4M3FN>) -> (tensor<2xi32>, tensor<2xi32>) {
  %wide = tosa.cast %a : (tensor<2xui8>) -> tensor<2xi32>
  %whole = tosa.cast %x : (tensor<2xf8E4M3FN>) -> tensor<2xi32>
  return %wide, %whole : tensor<2xi32>, tensor<2xi32>
}
