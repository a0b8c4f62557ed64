/// Each of these constants meets a folder that asks it for an element.
// RUN: @scalar([8, 16]) -> [1, 2]
// RUN: @slice() -> [3]
// RUN: @reverse() -> [0.125]
// RUN: @lane() -> 2
// RUN: @flags() -> [true, false, false, true, false, false, false, false, true]
// RUN: @nibbles() -> [-1, 2]
// PASS: inline-resources
// CHECK-NOT: dense_resource
// CHECK: dense<1.250000e-01> : tensor<f32>
// CHECK-NOT: dense_resource
func.func @scalar(%x: tensor<2xf32>) -> tensor<2xf32> {
  %scale = arith.constant dense_resource<eighth> : tensor<f32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%scale : tensor<f32>) outs(%x : tensor<2xf32>) {
  ^bb0(%s: f32, %v: f32):
    %product = arith.mulf %v, %s : f32
    linalg.yield %product : f32
  } -> tensor<2xf32>
  return %r : tensor<2xf32>
}
func.func @slice() -> tensor<1xi8> {
  %table = "tosa.const"() <{values = dense_resource<bytes> : tensor<4xi8>}> : () -> tensor<4xi8>
  %start = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %r = tosa.slice %table, %start, %size : (tensor<4xi8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xi8>
  return %r : tensor<1xi8>
}
func.func @reverse() -> tensor<1xf32> {
  %one = "tosa.const"() <{values = dense_resource<eighth> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.reverse %one {axis = 0 : i32} : (tensor<1xf32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}
func.func @lane() -> i8 {
  %v = arith.constant dense_resource<bytes> : vector<4xi8>
  %r = vector.extract %v[1] : i8 from vector<4xi8>
  return %r : i8
}
func.func @flags() -> tensor<9xi1> {
  %r = arith.constant dense_resource<flags> : tensor<9xi1>
  return %r : tensor<9xi1>
}
func.func @nibbles() -> tensor<2xi8> {
  %narrow = arith.constant dense_resource<nibbles> : tensor<2xi4>
  %unused = arith.constant dense_resource<__elided__> : tensor<f32>
  %r = arith.extsi %narrow : tensor<2xi4> to tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: {
  eighth: "0x040000000000003E", bytes: "0x0100000001020304", flags: "0x01000000010000010000000001", nibbles: "0x01000000FF02"
} } #-}

// -----
// ERROR: weights of this resource are missing
func.func @f() -> tensor<f32> {
  %r = arith.constant dense_resource<__elided__> : tensor<f32>
  return %r : tensor<f32>
}

// -----
/// One element must not be taken to fill the tensor.
// ERROR: size of 4 bytes & needs 8
func.func @f() -> tensor<2xf32> {
  %r = arith.constant dense_resource<short> : tensor<2xf32>
  return %r : tensor<2xf32>
}
{-# dialect_resources: { builtin: { short: "0x040000000000003E" } } #-}
