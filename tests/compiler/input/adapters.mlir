/// tests/it/signatures.rs has more, from every kind of pipeline.
// RUN: @f([[1, -2], [3, -8]], [3, 10]) -> [[[1, -2], [3, -8]]], [11, 2]
// RUN: @f([[1, -2], [3, -8]], [16, 0]) fails: argument 1 & f4E2M1FN
// PASS: adapters
// CHECK: @mlir_memref.adapter.f(%{{.*}}: memref<2x2xi8>, %{{.*}}: memref<?xui8>)
!Pairs = tensor<2xvector<2xi4>>
func.func @f(%t: !Pairs, %x: tensor<?xf4E2M1FN>) -> (tensor<1x2xvector<2xi4>>, tensor<?xf4E2M1FN>) {
  %r = tensor.expand_shape %t [[0, 1]] output_shape [1, 2] : !Pairs into tensor<1x2xvector<2xi4>>
  %y = arith.negf %x : tensor<?xf4E2M1FN>
  return %r, %y : tensor<1x2xvector<2xi4>>, tensor<?xf4E2M1FN>
}

// -----
/// A front end's mark for a donor does no harm.
// RUN: @f([1, 2], 7) -> [1, 7]
func.func @f(%t: tensor<2xi32> {bufferization.writable = true}, %x: i5) -> tensor<2xi32> {
  %c1 = arith.constant 1 : index
  %wide = arith.extsi %x : i5 to i32
  %r = tensor.insert %wide into %t[%c1] : tensor<2xi32>
  return %r : tensor<2xi32>
}
