// (A B) ∘ S: a dense product, computed only where the sparse matrix S has entries.
#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32
}>
!Dense = tensor<?x?xf64>
!Sparse = tensor<?x?xf64, #CSR>

#sampled_product = {
  indexing_maps = [
    affine_map<(i, j, k) -> (i, j)>,
    affine_map<(i, j, k) -> (i, k)>,
    affine_map<(i, j, k) -> (k, j)>,
    affine_map<(i, j, k) -> (i, j)>
  ],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @sddmm(%a: !Dense, %b: !Dense, %s: !Sparse) -> !Sparse {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %s, %c0 : !Sparse
  %columns = tensor.dim %s, %c1 : !Sparse
  %empty = tensor.empty(%rows, %columns) : !Sparse
  %result = linalg.generic #sampled_product
      ins(%s, %a, %b : !Sparse, !Dense, !Dense) outs(%empty : !Sparse) {
  ^bb0(%weight: f64, %left: f64, %right: f64, %sum: f64):
    %product = arith.mulf %left, %right : f64
    %term = arith.mulf %weight, %product : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !Sparse
  return %result : !Sparse
}
