!T = tensor<?xi32>
!M = memref<?xi32>

// RUN: @extract([1, 2, 3, 4], 4) fails: index 4
// RUN: @extract([1, 2, 3, 4], -1) fails: index -1
// RUN: @extract([1, 2, 3, 4], 3) -> 4
func.func @extract(%t: !T, %n: index) -> i32 {
  %r = tensor.extract %t[%n] : !T
  return %r : i32
}

// RUN: @insert([1, 2, 3, 4], 4) fails: size 4
// RUN: @insert([1, 2, 3, 4], 3) -> [1, 2, 3, 0]
func.func @insert(%t: !T, %n: index) -> !T {
  %zero = arith.constant 0 : i32
  %r = tensor.insert %zero into %t[%n] : !T
  return %r : !T
}

// RUN: @load([1, 2, 3, 4], 4) fails: index 4
// RUN: @load([1, 2, 3, 4], 3) -> 4
func.func @load(%m: !M, %n: index) -> i32 {
  %r = memref.load %m[%n] : !M
  return %r : i32
}

// RUN: @affine_store([1, 2, 3, 4], 3) fails: index 4
// RUN: @affine_store([1, 2, 3, 4], 2) -> arg0 = [1, 2, 3, 0]
func.func @affine_store(%m: !M, %n: index) {
  %zero = arith.constant 0 : i32
  affine.store %zero, %m[symbol(%n) + 1] : !M
  return
}

// RUN: @in_a_fused_body([1, 2, 3, 4], 5) fails: index 4
// RUN: @in_a_fused_body([1, 2, 3, 4], 4) -> [1, 2, 3, 4]
func.func @in_a_fused_body(%t: !T, %n: index) -> !T {
  %r = tensor.generate %n {
  ^bb0(%i: index):
    %x = tensor.extract %t[%i] : !T
    tensor.yield %x : i32
  } : !T
  return %r : !T
}

// RUN: @gather([1, 2, 3, 4], 4) fails: index 4
// RUN: @gather([1, 2, 3, 4], -1) fails: index -1
// RUN: @gather([1, 2, 3, 4], 3) -> [4, 4]
func.func @gather(%t: !T, %n: index) -> tensor<2xi32> {
  %i = tensor.splat %n : tensor<2x1xindex>
  %r = tensor.gather %t[%i] gather_dims([0]) : (!T, tensor<2x1xindex>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// RUN: @scatter([1, 2, 3, 4], 4) fails: index 4
// RUN: @scatter([1, 2, 3, 4], 3) -> [1, 2, 3, 0]
func.func @scatter(%t: !T, %n: index) -> !T {
  %zero = arith.constant 0 : i32
  %i = tensor.splat %n : tensor<1x1xindex>
  %s = tensor.splat %zero : tensor<1xi32>
  %r = tensor.scatter %s into %t[%i] scatter_dims([0]) unique : (tensor<1xi32>, !T, tensor<1x1xindex>) -> !T
  return %r : !T
}

// RUN: @scatter_many([1, 2, 3, 4], 2) fails: size 2
// RUN: @scatter_many([1, 2, 3, 4], 0) fails: size 0
// RUN: @scatter_many([1, 2, 3, 4], 1) -> [0, 2, 3, 4]
func.func @scatter_many(%t: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %o = tensor.splat %zero[%n] : !T
  %i = tensor.splat %c0[%c1] : tensor<?x1xindex>
  %r = tensor.scatter %o into %t[%i] scatter_dims([0]) unique : (!T, !T, tensor<?x1xindex>) -> !T
  return %r : !T
}

// -----
/// Upstream would fold the conversion into the gather, and hand its check to the sparsifier.
// RUN: @f([1, 0], [1, 0]) -> [0, 1]
// RUN: @f([1, 0], [0, 100000000000]) fails: out of bounds
#each = affine_map<(i) -> (i)>
func.func @f(%t: tensor<?xf32>, %indices: tensor<2xindex>) -> tensor<2xf32, $sparse_vector> {
  %empty = tensor.empty() : tensor<2xf32>
  %picked = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%indices : tensor<2xindex>) outs(%empty : tensor<2xf32>) {
  ^bb0(%i: index, %old: f32):
    %x = tensor.extract %t[%i] : tensor<?xf32>
    linalg.yield %x : f32
  } -> tensor<2xf32>
  %r = sparse_tensor.convert %picked : tensor<2xf32> to tensor<2xf32, $sparse_vector>
  return %r : tensor<2xf32, $sparse_vector>
}
