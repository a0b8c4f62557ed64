// VERDICT: verified
// RUN: @pad([1, 2, 3], 1, 2) -> [9, 1, 2, 3, 9, 9]
// RUN: @pad([1, 2, 3], -1, 1) -> [2, 3, 9]
// RUN: @pad([1, 2, 3], 2, -2) -> [9, 9, 1]
// RUN: @pad([1, 2, 3], -5, 4) -> [9, 9]
// RUN: @pad([1, 2, 3], 4, -5) -> [9, 9]
// RUN: @pad([1, 2, 3], -2, -1) -> zeros:0
// RUN: @pad([1, 2, 3], -9223372036854775807, 9223372036854775805) -> [9]
// RUN: @pad([1, 2, 3], -2, -2) fails: `tensor.pad` & size -1 is negative
// RUN: @by_index([[1, 2, 3], [4, 5, 6]]) -> [[0, 5, 6], [10, 11, 12]]
// PASS: crops
// CHECK-LABEL: @pad
// CHECK: tensor.extract_slice
// CHECK: tensor.pad
func.func @pad(%t: tensor<?xi32>, %low: index, %high: index) -> tensor<?xi32> {
  %nine = arith.constant 9 : i32
  %r = tensor.pad %t low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @by_index(%t: tensor<2x3xindex>) -> tensor<2x3xindex> {
  %s = tensor.pad %t low[-1, -1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %x = affine.apply affine_map<(i, j) -> (10 * i + j + 1)>(%i, %j)
    tensor.yield %x : index
  } : tensor<2x3xindex> to tensor<2x2xindex>
  %r = tensor.pad %s low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    %x = affine.apply affine_map<(i) -> (10 * i)>(%i)
    tensor.yield %x : index
  } : tensor<2x2xindex> to tensor<2x3xindex>
  return %r : tensor<2x3xindex>
}

// -----
/// Parts with no elements.
// RUN: @concat(zeros:0x2, [[1, 2]]) -> [[1, 2]]
// RUN: @pad(zeros:0x2) -> [[7, 7, 7]]
func.func @concat(%none: tensor<0x2xi32>, %t: tensor<1x2xi32>) -> tensor<1x2xi32> {
  %r = tensor.concat dim(0) %none, %t, %none
      : (tensor<0x2xi32>, tensor<1x2xi32>, tensor<0x2xi32>) -> tensor<1x2xi32>
  return %r : tensor<1x2xi32>
}

func.func @pad(%none: tensor<0x2xi32>) -> tensor<1x3xi32> {
  %seven = arith.constant 7 : i32
  %r = tensor.pad %none low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : i32
  } : tensor<0x2xi32> to tensor<1x3xi32>
  return %r : tensor<1x3xi32>
}

// -----
// RUN: @f([1, 0, 3], -1) fails: `tensor.pad` & the padding -1 is negative
func.func @f(%t: tensor<?xi32, $sparse_vector>, %low: index) -> tensor<?xi32> {
  %zero = arith.constant 0 : i32
  %r = tensor.pad %t low[%low] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<?xi32, $sparse_vector> to tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----
/// A shift has the type of its source, to which upstream would fold it. TOSA's passes fold.
// FOR: LOW, HIGH = 1, -1 | %by, %back
// RUN: @f([1, 2, 3], 1, -1) -> [9, 1, 2]
func.func @f(%t: tensor<3xi32>, %by: index, %back: index) -> tensor<3xi32> {
  %nine = arith.constant 9 : i32
  %shifted = tensor.pad %t low[$LOW] high[$HIGH] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<3xi32> to tensor<3xi32>
  %r = tosa.abs %shifted : (tensor<3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}
