/// `buffers::fence`: a write to the tensor's buffer goes into the memref that it was taken from.
// UPSTREAM: linalg-generalize-named-ops
// CHECK: memref.store %arg1, %arg0[]
func.func @f(%m: memref<i32>, %x: i32) {
  %t = bufferization.to_tensor %m restrict : memref<i32> to tensor<i32>
  %buffer = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  memref.store %x, %buffer[] : memref<i32>
  return
}

// -----

/// `merging::cse`: the inner index is taken for the outer one.
// UPSTREAM: cse
// CHECK: linalg.index 0
// CHECK-NOT: linalg.index
#row = affine_map<(i) -> (i)>
func.func @f(%outer: memref<2xindex>, %inner: memref<3xindex>) {
  linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]} outs(%outer : memref<2xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]} outs(%inner : memref<3xindex>) {
    ^bb0(%older: index):
      %j = linalg.index 0 : index
      linalg.yield %j : index
    }
    linalg.yield %i : index
  }
  return
}

// -----

/// `lower/elementwise`: `x ^ x` becomes a constant of dynamic shape.
// UPSTREAM: convert-elementwise-to-linalg
// CHECK: arith.constant dense<0> : tensor<?xi32>
func.func @f(%t: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %t, %t : tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

/// `TOSA_TO_LINALG`, `sparse/buffers`: a tensor that grows is given the type that it starts with.
// UPSTREAM: canonicalize
// CHECK: iter_args({{.*}}) -> (tensor<1xi32>)
func.func @f(%one: tensor<1xi32>, %start: index, %end: index, %step: index) -> tensor<?xi32> {
  %first = tensor.cast %one : tensor<1xi32> to tensor<?xi32>
  %r = scf.for %i = %start to %end step %step iter_args(%t = %first) -> tensor<?xi32> {
    %longer = tensor.concat dim(0) %t, %one : (tensor<?xi32>, tensor<1xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// -----

/// `math/folds`: `(a + b) - b` becomes `a`.
// UPSTREAM: canonicalize
// CHECK: return %arg0
func.func @f(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %sum = complex.add %a, %b : complex<f32>
  %r = complex.sub %sum, %b : complex<f32>
  return %r : complex<f32>
}

// -----

/// `math/libm`: `log1p` adds 1 first.
// UPSTREAM: convert-math-to-llvm
// CHECK: llvm.fadd
// CHECK: llvm.intr.log
func.func @f(%x: f32) -> f32 {
  %r = math.log1p %x : f32
  return %r : f32
}

// -----

/// `tosa`: adding zeros folds to an operand that is still to be broadcast.
// UPSTREAM: canonicalize
// CHECK-NOT: tosa.add
// CHECK: return %arg0
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zeros = "tosa.const"() <{values = dense<0.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %r = tosa.add %x, %zeros : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

/// `subviews`: which axis is dropped cannot be told from strides that have been stepped.
// UPSTREAM: expand-strided-metadata
// CHECK: mlir-opt crashed
func.func @f(%m: memref<4x4xf32>) -> memref<1xf32, strided<[8]>> {
  %r = memref.subview %m[0, 0] [1, 1] [2, 3] : memref<4x4xf32> to memref<1xf32, strided<[8]>>
  return %r : memref<1xf32, strided<[8]>>
}

// -----

/// `math::prevent_folds`: a pad that shifts becomes its source.
// UPSTREAM: canonicalize
// CHECK: return %arg0
func.func @f(%t: tensor<3xi32>, %x: i32) -> tensor<3xi32> {
  %r = tensor.pad %t low[1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<3xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
