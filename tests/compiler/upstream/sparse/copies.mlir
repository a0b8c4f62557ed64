/// Tensors whose levels are not their axes can be copied, and know each entry's index.
// FOR: E = $csr | $csc | $bsr
// FOR: A = [[1, 0, 2, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 3, 0, 0, 4, 0], [5, 0, 0, 0, 0, -6]]
!T = tensor<?x?xf64, $E>
#in_place = {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}

// RUN: @square($A) -> [[1, 0, 4, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 9, 0, 0, 16, 0], [25, 0, 0, 0, 0, 36]]
func.func @square(%a: !T) -> !T {
  %r = linalg.generic #in_place outs(%a : !T) {
  ^bb0(%x: f64):
    %square = arith.mulf %x, %x : f64
    linalg.yield %square : f64
  } -> !T
  return %r : !T
}

// RUN: @negate($A) -> [[-1, 0, -2, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, -3, 0, 0, -4, 0], [-5, 0, 0, 0, 0, 6]]
func.func @negate(%a: !T) -> !T {
  %r = arith.negf %a : !T
  return %r : !T
}

// RUN: @weigh($A) -> [[0, 0, 4, 0, 0, 0], [0, 0, 0, 0, 0, 0], [0, 63, 0, 0, 96, 0], [150, 0, 0, 0, 0, -210]]
func.func @weigh(%a: !T) -> !T {
  %r = linalg.generic #in_place outs(%a : !T) {
  ^bb0(%x: f64):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %ten = arith.constant 10 : index
    %tens = arith.muli %i, %ten : index
    %place = arith.addi %tens, %j : index
    %whole = arith.index_cast %place : index to i64
    %weight = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %weight : f64
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}
