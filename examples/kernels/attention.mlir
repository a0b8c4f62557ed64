// softmax(Q Kᵀ / √features) V
!Matrix = tensor<?x?xf32>

func.func @attention(%q: !Matrix, %k: !Matrix, %v: !Matrix) -> !Matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %length = tensor.dim %q, %c0 : !Matrix
  %features = tensor.dim %q, %c1 : !Matrix
  %square = tensor.empty(%length, %length) : !Matrix

  %no_scores = linalg.fill ins(%zero : f32) outs(%square : !Matrix) -> !Matrix
  %dots = linalg.matmul
      indexing_maps = [affine_map<(i, j, f) -> (i, f)>, affine_map<(i, j, f) -> (j, f)>,
                       affine_map<(i, j, f) -> (i, j)>]
      ins(%q, %k : !Matrix, !Matrix) outs(%no_scores : !Matrix) -> !Matrix

  %count = arith.index_cast %features : index to i32
  %real_count = arith.sitofp %count : i32 to f32
  %scale = math.rsqrt %real_count : f32
  %scales = linalg.fill ins(%scale : f32) outs(%square : !Matrix) -> !Matrix
  %scores = arith.mulf %dots, %scales : !Matrix
  %weights = linalg.softmax dimension(1) ins(%scores : !Matrix) outs(%square : !Matrix) -> !Matrix

  %empty = tensor.empty(%length, %features) : !Matrix
  %no_sums = linalg.fill ins(%zero : f32) outs(%empty : !Matrix) -> !Matrix
  %result = linalg.matmul ins(%weights, %v : !Matrix, !Matrix) outs(%no_sums : !Matrix) -> !Matrix
  return %result : !Matrix
}
