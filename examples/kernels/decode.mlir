// One head of attention over the tokens so far. The cache holds their embeddings.
!Cache = tensor<256x16xf32>
!Row = tensor<16xf32>
!Logits = tensor<32xf32>

ml_program.global private @embedding(#ml_program.extern) : tensor<32x16xf32>

func.func @step(%token: index, %position: index, %cache: !Cache {tf.aliasing_output = 1 : i32})
    -> (!Logits, !Cache) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %table = ml_program.global_load_const @embedding : tensor<32x16xf32>
  %query = tensor.extract_slice %table[%token, 0] [1, 16] [1, 1] : tensor<32x16xf32> to !Row
  %new_cache = tensor.insert_slice %query into %cache[%position, 0] [1, 16] [1, 1] : !Row into !Cache

  %length = arith.addi %position, %c1 : index
  %seen = tensor.extract_slice %new_cache[0, 0] [%length, 16] [1, 1] : !Cache to tensor<?x16xf32>
  %no_scores = tensor.splat %zero[%length] : tensor<?xf32>
  %scores = linalg.matvec ins(%seen, %query : tensor<?x16xf32>, !Row) outs(%no_scores : tensor<?xf32>) -> tensor<?xf32>
  %room = tensor.empty(%length) : tensor<?xf32>
  %weights = linalg.softmax dimension(0) ins(%scores : tensor<?xf32>) outs(%room : tensor<?xf32>) -> tensor<?xf32>
  %no_context = tensor.splat %zero : !Row
  %context = linalg.vecmat ins(%weights, %seen : tensor<?xf32>, tensor<?x16xf32>) outs(%no_context : !Row) -> !Row

  %no_logits = tensor.splat %zero : !Logits
  %logits = linalg.matvec ins(%table, %context : tensor<32x16xf32>, !Row) outs(%no_logits : !Logits) -> !Logits
  return %logits, %new_cache : !Logits, !Cache
}
