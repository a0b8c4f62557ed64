/// What the manual says that the built-in pipelines cannot lower is refused by the name it was written with.
// ERROR: cannot lower `memref.global` of type memref<2xf32, strided<[2]>>
memref.global @g : memref<2xf32, strided<[2]>> = dense<1.0>

// -----
// ERROR: cannot lower `bufferization.clone` & strided<[2]>
!M = memref<2xf32, strided<[2]>>
func.func @f(%m: !M) -> !M {
  %r = bufferization.clone %m : !M to !M
  return %r : !M
}

// -----
// FOR: D = memref | affine
// ERROR: cannot lower `$D.dma_wait`
func.func @f(%tag: memref<i32>, %count: index) {
  $D.dma_wait %tag[], %count : memref<i32>
  return
}

// -----
// ERROR: `tosa.matmul` cannot work on unsigned integers & `tosa.rescale`
!T = tensor<1x2x2xui8>
!Zero = tensor<1xui8>
func.func @f(%t: !T) -> tensor<1x2x2xi32> {
  %zero = "tosa.const"() <{values = dense<128> : !Zero}> : () -> !Zero
  %r = tosa.matmul %t, %t, %zero, %zero : (!T, !T, !Zero, !Zero) -> tensor<1x2x2xi32>
  return %r : tensor<1x2x2xi32>
}

// -----
// ERROR: cannot lower `ml_program.func`
ml_program.func @f() { ml_program.return }

// -----
// ERROR: cannot lower `ml_program.global` of type f32
ml_program.global public mutable @g(1.0 : f32) : f32

// -----
// ERROR: `ml_program.global_store` needs a global of a static shape & @g is a tensor<?xi32>
ml_program.global private mutable @g(dense<1> : tensor<2xi32>) : tensor<?xi32>
func.func @f(%t: tensor<?xi32>) {
  ml_program.global_store @g = %t : tensor<?xi32>
  return
}

// -----
// ERROR: `ml_program.global_load_graph` cannot work on tensors
ml_program.global private mutable @g(dense<1> : tensor<2xi32>) : tensor<2xi32>
func.func @f() -> tensor<2xi32> {
  %r, %token = ml_program.global_load_graph @g ordering(() -> !ml_program.token) : tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----
// ERROR: `arith.addf` cannot work on tensors
func.func @f(%t: tensor<*xf32>) -> tensor<*xf32> {
  %r = arith.addf %t, %t : tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----
// ERROR: `linalg.winograd_filter_transform` cannot work on tensors
!Out = tensor<6x6x1x1xf32>
func.func @f(%w: tensor<1x3x3x1xf32>, %out: !Out) -> !Out {
  %r = linalg.winograd_filter_transform fmr(F_4_3) ins(%w : tensor<1x3x3x1xf32>) outs(%out : !Out) -> !Out
  return %r : !Out
}

// -----
// ERROR: `shape.with_shape` cannot work on tensors
func.func @f(%t: tensor<?xf32>, %sizes: tensor<1xindex>) -> tensor<?xf32> {
  %both = shape.with_shape %t, %sizes : tensor<?xf32>, tensor<1xindex>
  %r = shape.value_of %both : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----
// ERROR: cannot lower `arith. & tf32
func.func @f(%x: f16) -> f16 {
  %wide = arith.extf %x : f16 to tf32
  %square = arith.mulf %wide, %wide : tf32
  %r = arith.truncf %square : tf32 to f16
  return %r : f16
}

// -----
// ERROR: cannot lower `memref.atomic_rmw` & f8E5M2
func.func @f(%m: memref<f8E5M2>, %x: f8E5M2) {
  %old = memref.atomic_rmw addf %x, %m[] : (f8E5M2, memref<f8E5M2>) -> f8E5M2
  return
}

// -----
// FOR: K = addi | muli
// ERROR: cannot lower `memref.atomic_rmw` & i128
func.func @f(%m: memref<i128>, %x: i128) {
  %old = memref.atomic_rmw $K %x, %m[] : (i128, memref<i128>) -> i128
  return
}

// -----
// FOR: T = i65 | i128 | f80 | f128
// ERROR: cannot lower `vector.print` & $T
func.func @f() {
  %x = ub.poison : $T
  vector.print %x : $T
  return
}

// -----
// OPTIONS: custom=convert-scf-to-openmp,canonicalize,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// ERROR: could not leave this OpenMP region & `threads`
func.func @f(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %i, %m[%i] : memref<?xindex>
  }
  return
}
