/// A mask is in the order of the array's axes, whatever the order of the vector's.
// FOR: P = true | false
// RUN: @write([[[0, 0, 0], [0, 0, 0]], [[0, 0, 0], [0, 0, 0]]], [[1, 2], [3, 4], [5, 6]])
//   -> arg0 = [[[0, 0, 0], [1, 3, 0]], [[0, 0, 0], [0, 4, 6]]]
// RUN: @read([[[0, 0, 0], [1, 2, 3]], [[0, 0, 0], [4, 5, 6]]]) -> [[1, 9], [2, 5], [9, 6]]
// RUN: @spread([[[0, 0, 0], [1, 2, 3]], [[0, 0, 0], [4, 5, 6]]])
//   -> [[[1, 9], [1, 9]], [[2, 5], [2, 5]], [[9, 6], [9, 6]]]
// RUN: @outer([[[0, 1], [0, 2], [0, 3]], [[0, 4], [0, 5], [0, 6]]]) -> [[1, 9], [2, 5], [9, 6]]
!M = memref<?x?x?xf32>
#skips = affine_map<(a, b, c) -> (c, a)>
func.func @write(%m: !M, %v: vector<3x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant dense<[[true, true, false], [false, true, true]]> : vector<2x3xi1>
  vector.transfer_write %v, %m[%c0, %c1, %c0], %mask {in_bounds = [$P, $P], permutation_map = #skips} : vector<3x2xf32>, !M
  return
}
func.func @read(%m: !M) -> vector<3x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant dense<[[true, true, false], [false, true, true]]> : vector<2x3xi1>
  %pad = arith.constant 9.0 : f32
  %v = vector.transfer_read %m[%c0, %c1, %c0], %pad, %mask {in_bounds = [$P, $P], permutation_map = #skips} : !M, vector<3x2xf32>
  return %v : vector<3x2xf32>
}
func.func @spread(%m: !M) -> vector<3x2x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant dense<[[true, true, false], [false, true, true]]> : vector<2x3xi1>
  %pad = arith.constant 9.0 : f32
  %v = vector.transfer_read %m[%c0, %c1, %c0], %pad, %mask {in_bounds = [$P, true, $P], permutation_map = affine_map<(a, b, c) -> (c, 0, a)>} : !M, vector<3x2x2xf32>
  return %v : vector<3x2x2xf32>
}
func.func @outer(%m: !M) -> vector<3x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %mask = arith.constant dense<[[true, true, false], [false, true, true]]> : vector<2x3xi1>
  %pad = arith.constant 9.0 : f32
  %v = vector.transfer_read %m[%c0, %c0, %c1], %pad, %mask {in_bounds = [$P, $P], permutation_map = affine_map<(a, b, c) -> (b, a)>} : !M, vector<3x2xf32>
  return %v : vector<3x2xf32>
}

// -----
/// What lies past the end is left out, though the mask has it.
// RUN: @f([[[1, 2]], [[3, 4]]], [[5, 6], [7, 8], [9, 9]]) -> [[1, 0], [2, 4], [0, 0]], [[[5, 7]], [[3, 8]]]
!T = tensor<?x?x?xi32>
#skips = affine_map<(a, b, c) -> (c, a)>
func.func @f(%t: !T, %v: vector<3x2xi32>) -> (vector<3x2xi32>, !T) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %mask = arith.constant dense<[[true, true, true], [false, true, true]]> : vector<2x3xi1>
  %old = vector.transfer_read %t[%c0, %c0, %c0], %pad, %mask {in_bounds = [false, true], permutation_map = #skips} : !T, vector<3x2xi32>
  %new = vector.transfer_write %v, %t[%c0, %c0, %c0], %mask {in_bounds = [false, true], permutation_map = #skips} : vector<3x2xi32>, !T
  return %old, %new : vector<3x2xi32>, !T
}
