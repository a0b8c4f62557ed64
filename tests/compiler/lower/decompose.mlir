// PASS: decompose
// CHECK-LABEL: func.func @scan
// CHECK-NOT: vector.scan
// CHECK: arith.addi
// RUN: @scan([1, 2, 3, 4]) -> [1, 3, 6, 10]
func.func @scan(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %start = arith.constant dense<0> : vector<i32>
  %v = vector.transfer_read %x[%c0], %zero : tensor<4xi32>, vector<4xi32>
  %sums, %total = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 0} : vector<4xi32>, vector<i32>
  %r = vector.transfer_write %sums, %x[%c0] : vector<4xi32>, tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func.func @pack
// CHECK: tensor.pad
// CHECK: math.ipowi
// CHECK: tensor.extract_slice
// RUN: @pack([1, 2, 3]) -> [1, 4, 27]
func.func @pack(%x: tensor<3xi32>) -> tensor<3xi32> {
  %pad = arith.constant 0 : i32
  %tiles = tensor.empty() : tensor<2x2xi32>
  %packed = linalg.pack %x padding_value(%pad : i32) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<3xi32> -> tensor<2x2xi32>
  %powers = math.ipowi %packed, %packed : tensor<2x2xi32>
  %r = linalg.unpack %powers inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<2x2xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}
