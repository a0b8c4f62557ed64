/// A sparse output is updated from a dense operand.
// FOR: E = $csr | $csc | $dcsr | $coo
// FOR: A = [[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 4, 5]]
// FOR: B = [[6, 7, 0, 0], [0, 8, 0, 0], [0, -3, 9, 2]]
!T = tensor<?x?xf64, $E>
!D = tensor<?x?xf64>
#pointwise = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}

// RUN: @scale($A, $B) -> [[6, 0, 0, 0], [0, 0, 0, 0], [0, -9, 36, 10]]
func.func @scale(%a: !T, %b: !T) -> !T {
  %d = sparse_tensor.convert %b : !T to !D
  %r = linalg.generic #pointwise ins(%d : !D) outs(%a : !T) {
  ^bb0(%y: f64, %x: f64):
    %p = arith.mulf %x, %y : f64
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}

// RUN: @add_where_present($A, $B) -> [[7, 0, 2, 0], [0, 0, 0, 0], [0, 0, 13, 7]]
func.func @add_where_present(%a: !T, %b: !T) -> !T {
  %d = sparse_tensor.convert %b : !T to !D
  %r = linalg.generic #pointwise ins(%d : !D) outs(%a : !T) {
  ^bb0(%y: f64, %x: f64):
    %p = sparse_tensor.unary %x : f64 to f64 present = {
    ^bb0(%v: f64):
      %sum = arith.addf %v, %y : f64
      sparse_tensor.yield %sum : f64
    } absent = {}
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}
