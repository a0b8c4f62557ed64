/// Absent elements count as zeros. The body makes `%p` from the entries `%x` and `%y`, the row's
/// `%v`, and the dense output's `%old`.
// FOR: E = $csr | $dcsr | $bsr
// FOR: BODY = %p = arith.mulf %old, %x : f64
//   | %p = arith.subf %x, %old : f64
//   | %p = arith.addf %x, %v : f64
//   | %m = arith.mulf %x, %v : f64 %p = arith.subf %one, %m : f64
//   | %p = arith.addf %x, %one : f64
//   | %c = arith.cmpf oge, %x, %y : f64 %p = arith.uitofp %c : i1 to f64
//   | %c = arith.cmpf ogt, %x, %one : f64 %p = arith.select %c, %x, %v : f64
// OPTIONS: fast
// AGREES: @f(sparse:2Mx3N, sparse:2Mx3N, random:2M, random:2Mx3N) with @dense for M = 1..3, N = 1..2
!T = tensor<?x?xf64, $E>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
#pointwise = {indexing_maps = [#same, #same, affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
func.func @f(%a: !T, %b: !T, %rows: tensor<?xf64>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic #pointwise ins(%a, %b, %rows : !T, !T, tensor<?xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %v: f64, %old: f64):
    $BODY
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

func.func @dense(%a: !D, %b: !D, %rows: tensor<?xf64>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic #pointwise ins(%a, %b, %rows : !D, !D, tensor<?xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %v: f64, %old: f64):
    $BODY
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// A block stores its zeros, so it is left out here.
// FOR: E = $csr | $dcsr
// OPTIONS: fast
// PASS: sparse-prepare
// CHECK: present = {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: sparse_tensor.yield
// RUN: @f([[1, 0, 0], [0, 0, 0], [0, 2, 3]], [[4, 5, 0], [0, 6, 0], [7, 8, 0]], random:3, random:3x3)
//   -> [[0, 5, 0], [0, 6, 0], [7, 0, 0]] within 0
!T = tensor<?x?xf64, $E>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
#pointwise = {indexing_maps = [#same, #same, affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
func.func @f(%a: !T, %b: !T, %rows: tensor<?xf64>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic #pointwise ins(%a, %b, %rows : !T, !T, tensor<?xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %v: f64, %old: f64):
    %absent = sparse_tensor.unary %x : f64 to f64 present = {} absent = { sparse_tensor.yield %one : f64 }
    %p = arith.mulf %absent, %y : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}
