/// Any formats. The counts show that the same entries are stored as by the sparsifier.
// FOR: A, B, R = $csr, $csr, $csr | $coo, $coo, $coo | $soa, $dcsr, $dcsr | $bsr, $bsr, $bsr
//   | $csr, $csc, $csc | $coo_unordered, $csr, $csr
// OPTIONS: fast threads=1,3
// AGREES: @f(sparse:2Mx3N, sparse:2Mx3N) with plain for M = 0..4, N = 0..5
// PASS: select
// CHECK: kernel = "merge"
!A = tensor<?x?xf64, $A>
!B = tensor<?x?xf64, $B>
!R = tensor<?x?xf64, $R>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A, %b: !B) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %a, %c1 : !A
  %e = tensor.empty(%m, %n) : !R
  %three = arith.constant 3.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !A, !B) outs(%e : !R) {
  ^bb0(%x: f64, %y: f64, %unused: f64):
    %scaled = arith.mulf %y, %three : f64
    %z = arith.subf %x, %scaled : f64
    linalg.yield %z : f64
  } -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}

// -----
/// Any type, with three sparse inputs and a dense one.
// FOR: T, P, Q, SCALE = f16, arith.mulf, arith.addf, arith.mulf | i8, arith.addi, arith.muli, arith.muli
//   | i1, arith.andi, arith.xori, arith.andi | complex<f64>, complex.mul, complex.sub, complex.mul
//   | i64, arith.muli, arith.muli, arith.muli
// OPTIONS: fast threads=1,3
// AGREES: @f(sparse:MxN, random:MxN, sparse:MxN, random:N) with plain for M = 0..4, N = 0..16
// PASS: select
// CHECK: kernel = "merge"
!A = tensor<?x?x$T, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 16, crdWidth = 8 }>>
!R = tensor<?x?x$T, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A, %b: !R, %c: !A, %d: tensor<?x$T>) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %a, %c1 : !A
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.generic {
      indexing_maps = [#same, #same, #same, affine_map<(i, j) -> (j)>, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%a, %b, %c, %d : !A, !R, !A, tensor<?x$T>) outs(%e : !R) {
  ^bb0(%x: $T, %y: $T, %z: $T, %w: $T, %unused: $T):
    %p = $P %x, %y : $T
    %q = $Q %p, %z : $T
    %s = $SCALE %q, %w : $T
    linalg.yield %s : $T
  } -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}

// -----
/// Each case of a `binary`, where an absent divisor must not be divided by.
// FOR: LEFT, RIGHT = identity, identity | {}, identity | {}, {}
// OPTIONS: fast threads=1,3
// AGREES: @f(random:MxN, sparse:MxN) with plain for M = 0..4, N = 0..16
// AGREES: @f(sparse:2500x5, sparse:2500x5) with plain
// PASS: select
// CHECK: kernel = "merge"
!A = tensor<?x?xi32, $csr>
!R = !A
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A, %b: !A) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %a, %c1 : !A
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !A, !A) outs(%e : !R) {
  ^bb0(%x: i32, %y: i32, %unused: i32):
    %z = sparse_tensor.binary %x, %y : i32, i32 to i32
      overlap = {
      ^bb0(%p: i32, %q: i32):
        %quotient = arith.divsi %p, %q : i32
        sparse_tensor.yield %quotient : i32
      } left = $LEFT right = $RIGHT
    linalg.yield %z : i32
  } -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}

// -----
/// A filter, by value and by place.
// FOR: E = $csr | $dcsr
// OPTIONS: fast threads=1,3
// AGREES: @f(random:MxN) with plain for M = 0..4, N = 0..16
// PASS: select
// CHECK: kernel = "merge"
!A = tensor<?x?xi64, $E>
!R = !A
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %a, %c1 : !A
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : !A) outs(%e : !R) {
  ^bb0(%x: i64, %unused: i64):
    %row = linalg.index 0 : index
    %z = sparse_tensor.select %x : i64 {
    ^bb0(%p: i64):
      %least = arith.index_cast %row : index to i64
      %keeps = arith.cmpi sgt, %p, %least : i64
      sparse_tensor.yield %keeps : i1
    }
    linalg.yield %z : i64
  } -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}

// -----
/// An absent element is not a zero that infinity would make NaN of. Narrow results do not wrap.
// OPTIONS: threads=1,3
// RUN: @f([[1, 0, 2]], [[0, 3, -4]], inf) -> [[1, inf, -inf]], 3
// RUN: @f(sparse:25x25, random:25x25, 1) fails: does not fit in 8 bits
// RUN: @f(sparse:1x400, zeros:1x400, 1) fails: does not fit in 8 bits
!A = tensor<?x?xf32, $csr>
!R = tensor<?x?xf32, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 8, crdWidth = 8 }>>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A, %b: !A, %factor: f32) -> (!R, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !A
  %n = tensor.dim %a, %c1 : !A
  %e = tensor.empty(%m, %n) : !R
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !A, !A) outs(%e : !R) {
  ^bb0(%x: f32, %y: f32, %unused: f32):
    %scaled = arith.mulf %y, %factor : f32
    %z = arith.addf %x, %scaled : f32
    linalg.yield %z : f32
  } -> !R
  %count = sparse_tensor.number_of_entries %r : !R
  return %r, %count : !R, index
}

// -----
/// A body that the sparsifier would need dense copies for needs none, unless it loses its kernel: here
/// by being folded into a conversion to a dense tensor.
// FOR: RESULT, VERDICT = !A, CHECK-NOT | tensor<4x9xf32>, CHECK
// AGREES: @f(sparse:4x9, random:4x9) with plain
// PASS: emit-sparse
// $VERDICT: xi1>
!A = tensor<4x9xf32, $csr>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !A, %b: !A) -> $RESULT {
  %e = tensor.empty() : !A
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : !A, !A) outs(%e : !A) {
  ^bb0(%x: f32, %y: f32, %unused: f32):
    %square = arith.mulf %y, %y : f32
    %larger = sparse_tensor.binary %x, %square : f32, f32 to f32
      overlap = {
      ^bb0(%p: f32, %q: f32):
        %most = arith.maximumf %p, %q : f32
        sparse_tensor.yield %most : f32
      } left = identity right = {}
    %z = arith.subf %larger, %y : f32
    linalg.yield %z : f32
  } -> !A
  %result = sparse_tensor.convert %r : !A to $RESULT
  return %result : $RESULT
}
