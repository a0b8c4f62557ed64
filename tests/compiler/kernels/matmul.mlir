/// The data are small whole numbers, so sums are exact in any order.
// TARGETS: x86-64 x86-64-v2 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast threads=1,3 O1
// RUN: @f32([[1, 2], [3, 4]], [[5], [6]], [[1], [0]]) -> [[18], [39]]
// AGREES: @f32(random:MxK, random:KxN, random:MxN) with plain for M = 0..31, N = 0..300, K = 0..900
!F = tensor<?x?xf32>
func.func @f32(%a: !F, %b: !F, %c: !F) -> !F {
  %r = linalg.matmul ins(%a, %b : !F, !F) outs(%c : !F) -> !F
  return %r : !F
}
