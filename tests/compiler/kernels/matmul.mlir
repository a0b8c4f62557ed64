/// The data are small whole numbers, so sums are exact in any order.
// TARGETS: x86-64 x86-64-v2 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast threads=1,3
// RUN: @f32([[1, 2], [3, 4]], [[5], [6]], [[1], [0]]) -> [[18], [39]]
// AGREES: @f32(random:MxK, random:KxN, random:MxN) with plain for M = 0..31, N = 0..300, K = 0..900
!F32 = tensor<?x?xf32>
func.func @f32(%a: !F32, %b: !F32, %c: !F32) -> !F32 {
  %r = linalg.matmul ins(%a, %b : !F32, !F32) outs(%c : !F32) -> !F32
  return %r : !F32
}

// AGREES: @f64(random:MxK, random:KxN, random:MxN) with plain for M = 0..15, N = 0..40, K = 0..9
!F64 = tensor<?x?xf64>
func.func @f64(%a: !F64, %b: !F64, %c: !F64) -> !F64 {
  %r = linalg.matmul ins(%a, %b : !F64, !F64) outs(%c : !F64) -> !F64
  return %r : !F64
}

// AGREES: @i32(random:MxK, random:KxN, random:MxN) with plain for M = 0..7, N = 0..40, K = 0..3
!I32 = tensor<?x?xi32>
func.func @i32(%a: !I32, %b: !I32, %c: !I32) -> !I32 {
  %r = linalg.matmul ins(%a, %b : !I32, !I32) outs(%c : !I32) -> !I32
  return %r : !I32
}
