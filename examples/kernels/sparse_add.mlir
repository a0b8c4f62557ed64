// The sum of two sparse matrices. Whoever compiles this defines !Matrix first.
func.func @add(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : !Matrix
  %columns = tensor.dim %a, %c1 : !Matrix
  %empty = tensor.empty(%rows, %columns) : !Matrix
  %sum = linalg.add ins(%a, %b : !Matrix, !Matrix) outs(%empty : !Matrix) -> !Matrix
  return %sum : !Matrix
}
