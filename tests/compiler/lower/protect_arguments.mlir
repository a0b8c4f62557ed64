// ALONE: protect-arguments
// CHECK: func.func @public(%arg0: tensor<2xi32> {bufferization.writable = false}, %arg1: i32)
// RUN: @public([1, 2], 9) -> [9, 2]
func.func @public(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  %r = call @private(%t, %x) : (tensor<2xi32>, i32) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK: func.func private @private(%arg0: tensor<2xi32>, %arg1: i32)
func.func private @private(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

// ALONE: protect-arguments
// CHECK: @declared(tensor<2xi32> {bufferization.access = "read"})
func.func private @declared(tensor<2xi32>)
