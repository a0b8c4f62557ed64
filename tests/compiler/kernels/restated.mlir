/// Signs, scales and casts leave the body, on tensors and on memrefs.
// FOR: KIND, RESULT, VALUE, ANSWER = tensor, -> tensor<?x?xf32>, %r =, %r : tensor<?x?xf32> | memref, , ,
// OPTIONS: fast O1
// AGREES: @f(random:MxK, random:KxN, random:N, 3, random:MxN) with plain for M = 0..14, K = 0..20, N = 0..40
// PASS: select
// CHECK: kernel = "product"
func.func @f(%a: $KIND<?x?xf32>, %b: $KIND<?x?xi8>, %scales: $KIND<?xf32>, %alpha: f32, %c: $KIND<?x?xf32>) $RESULT {
  $VALUE linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (i, j)>]}
      ins(%a, %b, %scales : $KIND<?x?xf32>, $KIND<?x?xi8>, $KIND<?xf32>) outs(%c : $KIND<?x?xf32>) {
  ^bb0(%x: f32, %byte: i8, %scale: f32, %old: f32):
    %whole = arith.sitofp %byte : i8 to f32
    %y = arith.mulf %whole, %scale : f32
    %product = arith.mulf %x, %y : f32
    %scaled = arith.mulf %alpha, %product : f32
    %negated = arith.negf %scaled : f32
    %new = arith.addf %negated, %old : f32
    linalg.yield %new : f32
  } $RESULT
  return $ANSWER
}

// -----
/// Half floats are summed in f32, unless arithmetic is exact. Adding one by one would stop at 256.
// FOR: OPTION, SUM = O1, 300 | exact, 256
// OPTIONS: fast $OPTION
// RUN: @f(300) -> $SUM
!M = tensor<?x?xbf16>
func.func @f(%n: index) -> bf16 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : bf16
  %zero = arith.constant 0.0 : bf16
  %ones = tensor.splat %one[%n, %n] : !M
  %zeros = tensor.splat %zero[%n, %n] : !M
  %r = linalg.matmul ins(%ones, %ones : !M, !M) outs(%zeros : !M) -> !M
  %first = tensor.extract %r[%c0, %c0] : !M
  return %first : bf16
}

// -----
/// A complex product is a real one of twice the depth and width. A conjugate is taken beforehand.
// FOR: T = f32 | f64
// OPTIONS: fast O1 threads=2
// AGREES: @f(random:MxK, random:NxK, random:MxN) with plain for M = 0..14, K = 0..20, N = 0..40
// PASS: select
// CHECK: kernel = "product"
!M = tensor<?x?xcomplex<$T>>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}
      ins(%a, %b : !M, !M) outs(%c : !M) {
  ^bb0(%x: complex<$T>, %y: complex<$T>, %old: complex<$T>):
    %conjugate = complex.conj %y : complex<$T>
    %product = complex.mul %x, %conjugate : complex<$T>
    %new = complex.sub %old, %product : complex<$T>
    linalg.yield %new : complex<$T>
  } -> !M
  return %r : !M
}

// -----
/// The compiler computes weights to the bit as the code would.
// OPTIONS: fast exact O1
// AGREES: @f(fractions:9x2, fractions:9x4) with plain
// PASS: restate-products
// CHECK-NOT: math.rsqrt
!W = tensor<2x4xf32>
func.func @f(%x: tensor<?x2xf32>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %bytes = arith.constant dense<[[1, -2], [3, 77], [-128, 5], [6, 11]]> : tensor<4x2xi8>
  %variances = arith.constant dense<[0.1, 0.7, 3.0, 1.0e-3]> : tensor<4xf32>
  %empty = tensor.empty() : !W
  %w = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(k, j) -> (j, k)>, affine_map<(k, j) -> (j)>, affine_map<(k, j) -> (k, j)>]}
      ins(%bytes, %variances : tensor<4x2xi8>, tensor<4xf32>) outs(%empty : !W) {
  ^bb0(%byte: i8, %variance: f32, %unused: f32):
    %whole = arith.uitofp %byte : i8 to f32
    %scale = math.rsqrt %variance : f32
    %scaled = arith.mulf %whole, %scale : f32
    %half = arith.truncf %scaled : f32 to f16
    %weight = arith.extf %half : f16 to f32
    linalg.yield %weight : f32
  } -> !W
  %r = linalg.matmul ins(%x, %w : tensor<?x2xf32>, !W) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}
