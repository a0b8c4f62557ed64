#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!Matrix = tensor<?x?xf64, #CSR>
!Vector = tensor<?xf64>

// Adds two CSR matrices of one shape.
func.func @add(%a: !Matrix, %b: !Matrix) -> !Matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : !Matrix
  %columns = tensor.dim %a, %c1 : !Matrix
  %empty = tensor.empty(%rows, %columns) : !Matrix
  %sum = linalg.add ins(%a, %b : !Matrix, !Matrix) outs(%empty : !Matrix) -> !Matrix
  return %sum : !Matrix
}

// Multiplies a CSR matrix by a vector.
func.func @multiply(%matrix: !Matrix, %vector: !Vector) -> !Vector {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %rows = tensor.dim %matrix, %c0 : !Matrix
  %zeros = tensor.splat %zero[%rows] : !Vector
  %product = linalg.matvec ins(%matrix, %vector : !Matrix, !Vector) outs(%zeros : !Vector) -> !Vector
  return %product : !Vector
}
