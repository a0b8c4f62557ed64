/// A donor receives the result that it names, or else its own update, or else one of its type. One
/// that is only read and fits no result is no donor. Borrowed arguments are not changed.
// PASS: parameters
// CHECK: mlir_memref.donors = array<i64: 1, 1, 1, 0>
// PASS: entries
// CHECK: {donor = 2}, tensor<2xi32> {donor = 1}, tensor<2xi32> {donor = 0}, tensor<1xi32>) ->
// RUN: @f([1, 2], [3, 4], [5, 6], [9]) -> [6, 8], [9, 4], [4, 6]
!V = tensor<2xi32>
func.func @f(%a: !V {jax.buffer_donor = true}, %b: !V {bufferization.writable = true},
             %c: !V {tf.aliasing_output = 0 : i32}, %d: tensor<1xi32> {bufferization.writable = true})
    -> (!V, !V, !V) {
  %x = arith.addi %a, %c : !V
  %y = tensor.insert_slice %d into %b[0] [1] [1] : tensor<1xi32> into !V
  %z = arith.addi %a, %b : !V
  return %x, %y, %z : !V, !V, !V
}

// -----
/// A donor keeps its place when the sparsifier splits the parameters before it.
// PASS: bufferize
// CHECK-NOT: memref.alloc
// RUN: @f([[0, 2], [3, 0]], [1, 10], [100, 200]) -> [120, 203]
!V = tensor<?xf32>
func.func @f(%a: tensor<?x?xf32, $csr>, %x: !V, %y: !V {bufferization.writable = true}) -> !V {
  %r = linalg.matvec ins(%a, %x : tensor<?x?xf32, $csr>, !V) outs(%y : !V) -> !V
  return %r : !V
}
