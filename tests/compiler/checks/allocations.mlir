// PASS: check-allocations
// CHECK-LABEL: func.func @square
// CHECK: call @mlir_memref.check({{.*}}negative
// CHECK: call @mlir_memref.check({{.*}}overflows
// CHECK: memref.alloc
// RUN: @square(-1) fails: negative
// RUN: @square(4294967296) fails: overflows
// RUN: @square(2) -> [[0, 0], [0, 0]]
func.func @square(%n: index) -> memref<?x?xi32> {
  %r = memref.alloc(%n, %n) : memref<?x?xi32>
  return %r : memref<?x?xi32>
}

// RUN: @bytes(1152921504606846976) fails OutOfMemory: @bytes & 1152921504606846976 bytes
// RUN: @bytes(2) -> [1, 0]
func.func @bytes(%n: index) -> memref<?xi8> {
  %m = memref.alloc(%n) : memref<?xi8>
  %x = arith.constant 1 : i8
  affine.store %x, %m[0] : memref<?xi8>
  return %m : memref<?xi8>
}

// -----
/// Folding makes these sizes a part of the type.
// RUN: @f(100000000) fails: the size overflows
func.func @f(%i: index) -> tensor<?x?xf32> {
  %n = arith.constant 4294967296 : index
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty(%n, %n) : tensor<?x?xf32>
  %r = tensor.insert %one into %empty[%i, %i] : tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----
/// A product keeps a table with an entry for each term of its sum.
// OPTIONS: fast
// RUN: @f([[[1]]], 2) -> 4
// RUN: @f([[[1]]], 4294967296) fails: the size overflows
!wide = memref<16x?x?xf32, strided<[?, ?, ?]>>
func.func @f(%one: memref<?x?x?xf32>, %n: index) -> f32 {
  %zero = arith.constant 0 : index
  %wide = memref.subview %one[0, 0, 0] [16, %n, %n] [%zero, %zero, %zero] : memref<?x?x?xf32> to !wide
  %sums = memref.alloc() : memref<16x16xf32>
  linalg.contract indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l)>,
      affine_map<(i, j, k, l) -> (j, k, l)>, affine_map<(i, j, k, l) -> (i, j)>]
      ins(%wide, %wide : !wide, !wide) outs(%sums : memref<16x16xf32>)
  %r = memref.load %sums[%zero, %zero] : memref<16x16xf32>
  return %r : f32
}

// -----
/// The sizes of dense levels multiply, in a tensor that is written and in one that is converted to.
// FOR: FIRST = $all_dense | $dcsr
// RUN: @f(2, 1) -> [[0, 0], [0, 1]]
// RUN: @f(4294967296, 1000000) fails: the size overflows
func.func @f(%n: index, %i: index) -> tensor<?x?xf32, $all_dense> {
  %one = arith.constant 1.0 : f32
  %empty = bufferization.alloc_tensor(%n, %n) : tensor<?x?xf32, $FIRST>
  %filled = tensor.insert %one into %empty[%i, %i] : tensor<?x?xf32, $FIRST>
  %loaded = sparse_tensor.load %filled hasInserts : tensor<?x?xf32, $FIRST>
  %r = sparse_tensor.convert %loaded : tensor<?x?xf32, $FIRST> to tensor<?x?xf32, $all_dense>
  return %r : tensor<?x?xf32, $all_dense>
}

// -----
/// Blocks that stuck out would be written past the end of the dense copy.
// FOR: SHAPE, SIZES = 5x6, () | ?x6, (%n)
// RUN: @f(5, 4) fails: the size 5 is not a multiple of the block size 2
func.func @f(%n: index, %i: index) -> tensor<$SHAPExf32> {
  %one = arith.constant 1.0 : f32
  %empty = bufferization.alloc_tensor$SIZES : tensor<$SHAPExf32, $bsr>
  %filled = tensor.insert %one into %empty[%i, %i] : tensor<$SHAPExf32, $bsr>
  %loaded = sparse_tensor.load %filled hasInserts : tensor<$SHAPExf32, $bsr>
  %r = sparse_tensor.convert %loaded : tensor<$SHAPExf32, $bsr> to tensor<$SHAPExf32>
  return %r : tensor<$SHAPExf32>
}
