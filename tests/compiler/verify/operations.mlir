// OPTIONS: plain O0
// VERDICT: `memref.reinterpret_cast` & not among the operations
func.func @f(%m: memref<4xf32>) {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [9], strides: [1] : memref<4xf32> to memref<9xf32>
  return
}

// -----
// FOR: OP = builtin.unrealized_conversion_cast | arith.index_cast
// OPTIONS: plain O0
// VERDICT: `$OP`
func.func @f(%m: memref<4xi32>) {
  %r = $OP %m : memref<4xi32> to memref<4xindex>
  return
}

// -----
// VERDICT: verified
// RUN: @f([255]) -> [-1]
func.func @f(%t: tensor<1xui8>) -> tensor<1xi8> {
  %r = builtin.unrealized_conversion_cast %t : tensor<1xui8> to tensor<1xi8>
  return %r : tensor<1xi8>
}

// -----
// FOR: OP = extract %v[-1] : f32 from vector<2xf32> | shuffle %v, %v [0, -1] : vector<2xf32>, vector<2xf32>
// OPTIONS: plain O0
// VERDICT: `vector. & gives poison
func.func @f(%x: f32) {
  %v = vector.broadcast %x : f32 to vector<2xf32>
  %r = vector.$OP
  return
}

// -----
// FOR: T = memref<2xmemref<2xf32>> | memref<2xvector<3xf32>> | tensor<2xi256> | f80
// OPTIONS: plain O0
// VERDICT: `func.func` @f & has the type $T
func.func private @f(%x: $T) { return }

// -----
/// Nothing checks a store in a sparse body.
// OPTIONS: plain O0
// VERDICT: `linalg.generic` & `memref.store` in its body
#each = affine_map<(i) -> (i)>
func.func @f(%s: tensor<4xi64, $sparse_vector>, %d: tensor<4xi64>, %m: memref<4xi64>) -> tensor<4xi64> {
  %r = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%s : tensor<4xi64, $sparse_vector>) outs(%d : tensor<4xi64>) {
  ^bb0(%x: i64, %old: i64):
    %i = arith.index_cast %x : i64 to index
    memref.store %x, %m[%i] : memref<4xi64>
    linalg.yield %x : i64
  } -> tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----
// OPTIONS: plain O0
// VERDICT: `sparse_tensor.values`
func.func @f(%s: tensor<4xf32, $sparse_vector>) {
  %values = sparse_tensor.values %s : tensor<4xf32, $sparse_vector> to memref<?xf32>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `bufferization.alloc_tensor` & size_hint
func.func @f(%n: index) {
  %t = bufferization.alloc_tensor() size_hint=%n : tensor<4xf32, $sparse_vector>
  return
}

// -----
/// This is a reduction, so the entries would be appended out of order.
// OPTIONS: plain O0
// VERDICT: `linalg.generic` & not just its parallel loops
func.func @f(%m: tensor<2x2xf32, $csr>) -> tensor<2xf32, $sparse_vector> {
  %empty = tensor.empty() : tensor<2xf32, $sparse_vector>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%m : tensor<2x2xf32, $csr>) outs(%empty : tensor<2xf32, $sparse_vector>) {
  ^bb0(%x: f32, %old: f32):
    linalg.yield %x : f32
  } -> tensor<2xf32, $sparse_vector>
  return %r : tensor<2xf32, $sparse_vector>
}

// -----
// OPTIONS: plain O0
// VERDICT: `tensor.insert` & unordered levels
!rows = tensor<2x2xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed(nonordered))}>>
func.func @f(%x: f32, %i: index) -> !rows {
  %empty = tensor.empty() : !rows
  %filled = tensor.insert %x into %empty[%i, %i] : !rows
  %r = sparse_tensor.load %filled hasInserts : !rows
  return %r : !rows
}
