/// A softmax divides once for each row. Sums that are tiny, zero or infinite give what a division does.
// RUN: @f([[0, 0, 0, 0], [-100, -100, -inf, -inf]]) -> [[0.25, 0.25, 0.25, 0.25], [0.5, 0.5, 0, 0]] within 1e-6
// RUN: @f([[-inf, -inf], [inf, 0]]) -> [[nan, nan], [nan, 0]]
// AGREES: @f(fractions:MxN) with plain for M = 0..9, N = 0..70 within 1e-6
// PASS: softmax-reciprocals
// CHECK: arith.divf %cst
// CHECK-NEXT: arith.mulf
!M = tensor<?x?xf32>
func.func @f(%x: !M) -> !M {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !M
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %e = math.exp %x : !M
  %sums = linalg.reduce { arith.addf } ins(%e : !M) outs(%zeros : tensor<?xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sums : tensor<?xf32>) outs(%x : !M) dimensions = [1]
  %r = arith.divf %e, %wide : !M
  return %r : !M
}
