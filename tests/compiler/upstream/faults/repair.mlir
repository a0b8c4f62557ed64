/// `repair::clamp`: the minimum should be taken with the upper bound, `%arg2`.
// UPSTREAM: math-expand-ops
// CHECK: arith.minimumf %arg0, %arg1
func.func @f(%x: f32, %low: f32, %high: f32) -> f32 {
  %r = math.clampf %x to [%low, %high] : f32
  return %r : f32
}

// -----

/// `repair::expand_by_strides`: one axis expands into two of dynamic size.
// UPSTREAM: expand-strided-metadata
// CHECK: mlir-opt crashed
func.func @f(%x: memref<?xf32>, %m: index, %n: index) -> memref<?x?xf32> {
  %r = memref.expand_shape %x [[0, 1]] output_shape [%m, %n] : memref<?xf32> into memref<?x?xf32>
  return %r : memref<?x?xf32>
}

// -----

/// `repair::as_transfer`: a load of several rows is not lowered.
// UPSTREAM: convert-vector-to-scf, convert-vector-to-llvm
// CHECK: vector.load
// CHECK: mlir-opt succeeded
func.func @f(%x: memref<2x4xf32>, %i: index) -> vector<2x4xf32> {
  %r = vector.load %x[%i, %i] : memref<2x4xf32>, vector<2x4xf32>
  return %r : vector<2x4xf32>
}

// -----

/// `repair::odd_widths_as_bytes`: a vector reads bits where a memref has bytes. It should be true.
// OPTIONS: custom=sparsifier{enable-runtime-library=false}
// RUN: @f([true, true], 0) -> false
func.func @f(%x: memref<2xi1>, %i: index) -> i1 {
  %v = vector.load %x[%i] : memref<2xi1>, vector<2xi1>
  %r = vector.extract %v[1] : i1 from vector<2xi1>
  return %r : i1
}

// -----

/// `repair::switch_on_32_bits`: only the low half of the index is compared.
// UPSTREAM: convert-scf-to-cf
// CHECK: arith.index_cast %arg0 : index to i32
func.func @f(%i: index) {
  scf.index_switch %i
  case 1 { scf.yield }
  default { scf.yield }
  return
}

// -----

/// `alignment`: a load from a memref of vectors assumes a whole vector's alignment.
// UPSTREAM: finalize-memref-to-llvm
// CHECK: llvm.load %{{[0-9]+}} : !llvm.ptr -> vector<8xf32>
func.func @f(%m: memref<vector<8xf32>>) -> vector<8xf32> {
  %r = memref.load %m[] : memref<vector<8xf32>>
  return %r : vector<8xf32>
}
