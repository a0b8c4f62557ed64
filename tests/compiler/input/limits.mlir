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

// ERROR: torch
"torch.aten.relu"() : () -> ()

// -----

// PASS: limit-globals
// ERROR: limit
memref.global @g : memref<10000000000xf32> = dense<1.0>

// -----

// PASS: tosa-ranks
// ERROR: rank
func.func @f(%t: tensor<*xf32>) -> tensor<*xf32> {
  %r = tosa.transpose %t {perms = array<i32: 1, 0>} : (tensor<*xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}
