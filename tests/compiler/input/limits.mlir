// ERROR: overflows
func.func @f(%t: memref<4294967296x4294967296xf32>) { return }

// -----

// ERROR: scalable
func.func private @f(%v: vector<[4]xf32>) { return }

// -----

// FOR: OP, T = vector.vscale, index | llvm.intr.vscale, i64
// ERROR: `$OP` is for scalable vectors
func.func @f() {
  %scale = "$OP"() : () -> $T
  return
}

// -----

// ERROR: limit of 65536 lanes
func.func private @f(%v: vector<2x32769xi8>) { return }

// -----

/// Taking one for the other would let `@f` write to an argument that is only lent.
// ERROR: is not UTF-8
func.func private @"\FF"(%m: memref<f32>, %x: f32) {
  memref.store %x, %m[] : memref<f32>
  return
}
func.func private @"\FE"(%m: memref<f32>, %x: f32) { return }
func.func @f(%m: memref<f32>, %x: f32) {
  call @"\FF"(%m, %x) : (memref<f32>, f32) -> ()
  return
}

// -----

// ERROR: torch
"torch.aten.relu"() : () -> ()

// -----

// PASS: limit-globals
// ERROR: limit of 1900 MiB & bind them at load
memref.global @g : memref<10000000000xf32> = dense<1.0>

// -----

// PASS: tosa-ranks
// ERROR: rank
func.func @f(%t: tensor<*xf32>) -> tensor<*xf32> {
  %r = tosa.transpose %t {perms = array<i32: 1, 0>} : (tensor<*xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// ERROR: the rank 65 is above the limit of 64
func.func private @f(%t: memref<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) { return }

// -----

/// MLIR's parser would drop the attribute, and NaN would be propagated.
// ERROR: modes in quotes & `nan_mode = IGNORE`
func.func @f(%t: tensor<2xf32>) {
  %r = tosa.maximum %t, %t {nan_mode = "IGNORE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// ERROR: tosa.resize & modes in quotes
!T = tensor<1x2x2x1xf32>
func.func @f(%t: !T, %scale: !tosa.shape<4>, %none: !tosa.shape<2>) {
  %r = tosa.resize %t, %scale, %none, %none {mode = "BILINEAR"} : (!T, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !T
  return
}
