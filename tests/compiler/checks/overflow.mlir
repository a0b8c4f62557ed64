/// 4611686018427387904 is 2^62, and 9223372036854775807 the highest index. The loop takes its size
/// from a view that repeats one element.
// FOR: MAP = 4 * i | 4 - 4 * i
// RUN: @sum([1, 0, 0, 0, 2], 2, 0) -> 3
// RUN: @sum([1, 0, 0, 0, 2], 0, 0) -> 0
// RUN: @sum([1, 0, 0, 0, 2], 4611686018427387905, 0) fails: `linalg.generic` & operand 0 overflows
!Repeated = memref<?xi8, strided<[?]>>
func.func @sum(%m: memref<?xi8>, %count: index, %stride: index) -> i8 {
  %repeated = memref.subview %m[0] [%count] [%stride] : memref<?xi8> to !Repeated
  %zero = arith.constant 0 : i8
  %sum = memref.alloca() : memref<i8>
  memref.store %zero, %sum[] : memref<i8>
  linalg.generic {
    indexing_maps = [affine_map<(i) -> ($MAP)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    iterator_types = ["reduction"]
  } ins(%m, %repeated : memref<?xi8>, !Repeated) outs(%sum : memref<i8>) {
  ^bb0(%x: i8, %y: i8, %s: i8):
    %product = arith.muli %x, %y : i8
    %next = arith.addi %s, %product : i8
    linalg.yield %next : i8
  }
  %r = memref.load %sum[] : memref<i8>
  return %r : i8
}

// -----
// RUN: @scaled([1, 2, 3, 4, 5], 1) -> 5
// RUN: @scaled([1, 2, 3, 4, 5], 4611686018427387904) fails: `affine.load` & overflows
// RUN: @scaled([1, 2, 3, 4, 5], -4611686018427387904) fails: `affine.load` & overflows
// RUN: @summed([1, 2], 3, -2) -> 2
// RUN: @summed([1, 2], -9223372036854775808, -9223372036854775808) fails: `affine.load` & overflows
// RUN: @multiplied([1, 2], -1, -1) -> 2
// RUN: @multiplied([1, 2], 4294967296, 4294967296) fails: `affine.load` & overflows
// RUN: @slice([1, 2, 3], 2, 2, -2) -> [3, 1]
// RUN: @slice([1, 2, 3], 0, 3, -9223372036854775808) fails: `tensor.extract_slice` & overflows
// RUN: @slice([1, 2, 3], 2, 2, 9223372036854775807) fails: `tensor.extract_slice` & overflows
// RUN: @pad([1], 1) -> 3
// RUN: @pad([1], 9223372036854775807) fails: `tensor.pad` & overflows
// RUN: @concat([1], 2, 0) -> 6
// RUN: @concat([1], 6148914691236517206, 0) fails: `tensor.concat` & overflows
// RUN: @collapse([[1]], 3, 0) -> 9
// RUN: @collapse([[1]], 4294967296, 0) fails: `tensor.collapse_shape` & overflows
// RUN: @reshape([[1]], 2, 0, 4) -> 4
// RUN: @reshape([[1]], 4294967296, 0, 0) fails: `tensor.reshape` & overflows
!M = memref<?xi32>
!T = tensor<?xi32>
!Repeated = memref<?x?xi32, strided<[?, ?]>>
!Bytes = tensor<?xi8>
func.func @scaled(%m: !M, %i: index) -> i32 {
  %r = affine.load %m[symbol(%i) * 4] : !M
  return %r : i32
}
func.func @summed(%m: !M, %i: index, %j: index) -> i32 {
  %r = affine.load %m[symbol(%i) + symbol(%j)] : !M
  return %r : i32
}
func.func @multiplied(%m: !M, %i: index, %j: index) -> i32 {
  %r = affine.load %m[symbol(%i) * symbol(%j)] : !M
  return %r : i32
}
func.func @slice(%t: !T, %offset: index, %size: index, %stride: index) -> !T {
  %r = tensor.extract_slice %t[%offset] [%size] [%stride] : !T to !T
  return %r : !T
}
func.func @pad(%t: !T, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %padded = tensor.pad %t low[%n] high[%n] { ^bb0(%i: index): tensor.yield %zero : i32 } : !T to !T
  %r = tensor.dim %padded, %c0 : !T
  return %r : index
}
func.func @concat(%m: memref<1xi8>, %n: index, %stride: index) -> index {
  %c0 = arith.constant 0 : index
  %repeated = memref.subview %m[0] [%n] [%stride] : memref<1xi8> to memref<?xi8, strided<[?]>>
  %part = bufferization.to_tensor %repeated restrict : memref<?xi8, strided<[?]>> to !Bytes
  %whole = tensor.concat dim(0) %part, %part, %part : (!Bytes, !Bytes, !Bytes) -> !Bytes
  %r = tensor.dim %whole, %c0 : !Bytes
  return %r : index
}
func.func @collapse(%m: memref<1x1xi32>, %n: index, %stride: index) -> index {
  %c0 = arith.constant 0 : index
  %repeated = memref.subview %m[0, 0] [%n, %n] [%stride, %stride] : memref<1x1xi32> to !Repeated
  %square = bufferization.to_tensor %repeated restrict : !Repeated to tensor<?x?xi32>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<?x?xi32> into !T
  %r = tensor.dim %flat, %c0 : !T
  return %r : index
}
func.func @reshape(%m: memref<1x1xi32>, %n: index, %stride: index, %count: index) -> index {
  %c0 = arith.constant 0 : index
  %repeated = memref.subview %m[0, 0] [%n, %n] [%stride, %stride] : memref<1x1xi32> to !Repeated
  %square = bufferization.to_tensor %repeated restrict : !Repeated to tensor<?x?xi32>
  %shape = tensor.from_elements %count : tensor<1xindex>
  %flat = tensor.reshape %square(%shape) : (tensor<?x?xi32>, tensor<1xindex>) -> !T
  %r = tensor.dim %flat, %c0 : !T
  return %r : index
}

// -----
// RUN: @flatten(3) -> 9
// RUN: @flatten(4294967296) fails: `tensor.collapse_shape` & overflows
!Matrix = tensor<?x?xf64, $dcsr>
!Vector = tensor<?xf64, $sparse_vector>
func.func @flatten(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %square = tensor.empty(%n, %n) : !Matrix
  %flat = tensor.collapse_shape %square [[0, 1]] : !Matrix into !Vector
  %r = tensor.dim %flat, %c0 : !Vector
  return %r : index
}

// -----
/// Far past the end, a transfer is still all padding. 4294967296 is 2^32.
// RUN: @row([1, 2, 3], 2) -> 3
// RUN: @row([1, 2, 3], 4294967296) -> -1
// RUN: @rows([[1, 2], [3, 4]], 0) -> 3
// RUN: @rows([[1, 2], [3, 4]], 9223372036854775807) -> -1
func.func @row(%m: memref<?xi32>, %i: index) -> i32 {
  %padding = arith.constant -1 : i32
  %v = vector.transfer_read %m[%i], %padding : memref<?xi32>, vector<4xi32>
  %r = vector.extract %v[0] : i32 from vector<4xi32>
  return %r : i32
}
func.func @rows(%m: memref<?x?xi32>, %i: index) -> i32 {
  %c0 = arith.constant 0 : index
  %padding = arith.constant -1 : i32
  %v = vector.transfer_read %m[%i, %c0], %padding : memref<?x?xi32>, vector<2x2xi32>
  %r = vector.extract %v[1, 0] : i32 from vector<2x2xi32>
  return %r : i32
}

// -----
/// A last axis of size 1 does not excuse the others from being contiguous.
// RUN: @last([[[1], [2]], [[3], [4]]], 2) -> 3
// RUN: @last([[[1], [2], [0]], [[3], [4], [0]]], 2) fails: `memref.collapse_shape` & stride 3
!Part = memref<2x?x1xi32, strided<[?, 1, 1]>>
func.func @last(%m: memref<2x?x1xi32>, %n: index) -> i32 {
  %part = memref.subview %m[0, 0, 0] [2, %n, 1] [1, 1, 1] : memref<2x?x1xi32> to !Part
  %flat = memref.collapse_shape %part [[0, 1, 2]] : !Part into memref<?xi32, strided<[?]>>
  %r = memref.load %flat[%n] : memref<?xi32, strided<[?]>>
  return %r : i32
}

// -----
/// A loop with constant bounds needs no test for overflow.
// PASS: check-shapes
// CHECK-NOT: overflows
func.func @clear(%m: memref<?xi32>, %zero: i32) {
  affine.for %i = 0 to 8 {
    affine.store %zero, %m[%i * 4 + 1] : memref<?xi32>
  }
  return
}

// -----

/// A long sum is checked in parts. Eight times 2^61 wraps to zero, within the first of them.
// RUN: @f([1], 2, 0) -> 20
// RUN: @f([1], 2305843009213693952, 0) fails: `tensor.concat` & overflows
// RUN: @f([1], 1000000000000000000, 0) fails: `tensor.concat` & overflows
// PASS: check-shapes
// CHECK-COUNT-2: `tensor.concat`: the size overflows
!T = tensor<?xi8>
func.func @f(%m: memref<1xi8>, %n: index, %stride: index) -> index {
  %c0 = arith.constant 0 : index
  %repeated = memref.subview %m[0] [%n] [%stride] : memref<1xi8> to memref<?xi8, strided<[?]>>
  %p = bufferization.to_tensor %repeated restrict : memref<?xi8, strided<[?]>> to !T
  %whole = tensor.concat dim(0) %p, %p, %p, %p, %p, %p, %p, %p, %p, %p
    : (!T, !T, !T, !T, !T, !T, !T, !T, !T, !T) -> !T
  %r = tensor.dim %whole, %c0 : !T
  return %r : index
}
