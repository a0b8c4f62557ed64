!T = tensor<?xi32>

/// Without its check, the cast would fold away.
// RUN: @cast(3, 2) fails: size 2
// RUN: @cast(3, 4) -> [6, 6, 6, 6]
func.func @cast(%x: i32, %n: index) -> tensor<4xi32> {
  %o = tensor.splat %x[%n] : !T
  %s = arith.addi %o, %o : !T
  %r = tensor.cast %s : !T to tensor<4xi32>
  return %r : tensor<4xi32>
}

// RUN: @slice([1, 2, 3, 4], 3) fails: index 5
// RUN: @slice([1, 2, 3, 4], -1) fails: negative
// RUN: @slice([1, 2, 3, 4], 9223372036854775807) fails: overflows
// RUN: @slice([1, 2, 3, 4], 2) -> [2, 4]
func.func @slice(%t: !T, %n: index) -> !T {
  %r = tensor.extract_slice %t[1] [%n] [2] : !T to !T
  return %r : !T
}

// RUN: @insert_slice([1, 2, 3, 4], 3) fails: size 3
// RUN: @insert_slice([1, 2, 3, 4], 2) -> [0, 0, 3, 4]
func.func @insert_slice(%t: !T, %n: index) -> !T {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %o = tensor.splat %zero[%n] : !T
  %two = arith.addi %c1, %c1 : index
  %r = tensor.insert_slice %o into %t[0] [%two] [1] : !T into !T
  return %r : !T
}

// RUN: @concat(5, 6, 3) fails: size 3
// RUN: @concat(5, 6, 2) -> [[5, 5], [6, 6]]
func.func @concat(%x: i32, %y: i32, %n: index) -> tensor<2x?xi32> {
  %a = tensor.splat %x[%n] : tensor<1x?xi32>
  %b = tensor.splat %y : tensor<1x2xi32>
  %r = tensor.concat dim(0) %a, %b : (tensor<1x?xi32>, tensor<1x2xi32>) -> tensor<2x?xi32>
  return %r : tensor<2x?xi32>
}

// RUN: @pad([1, 2, 3, 4], -5) fails: negative
// RUN: @pad([1, 2, 3, 4], 1) -> [0, 1, 2, 3, 4]
func.func @pad(%t: !T, %n: index) -> !T {
  %zero = arith.constant 0 : i32
  %r = tensor.pad %t low[%n] high[0] { ^bb0(%i: index): tensor.yield %zero : i32 } : !T to !T
  return %r : !T
}

// RUN: @reshape([1, 2, 3, 4], 3) fails: has 9
// RUN: @reshape([1, 2, 3, 4], -2) fails: negative
// RUN: @reshape([1, 2, 3, 4], 2) -> [[1, 2], [3, 4]]
func.func @reshape(%t: !T, %n: index) -> tensor<?x?xi32> {
  %s = tensor.from_elements %n, %n : tensor<2xindex>
  %r = tensor.reshape %t(%s) : (!T, tensor<2xindex>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// RUN: @expand([1, 2, 3, 4], 1) fails: multiply to 1
// RUN: @expand([1, 2, 3, 4], 2) -> [[1, 2], [3, 4]]
func.func @expand(%t: !T, %n: index) -> tensor<?x?xi32> {
  %r = tensor.expand_shape %t [[0, 1]] output_shape [%n, %n] : !T into tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
