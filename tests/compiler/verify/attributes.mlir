/// A stray attribute would be taken for the operation's own, here by the check of the index.
// VERDICT: verified
// RUN: @f([1, 2], 1) -> 2
// RUN: @f([1, 2], 100000000000) fails: out of bounds
module attributes {torch.debug_module_name = "Net"} {
  func.func @f(%m: memref<?xf32> {jax.arg_info = "x"}, %i: index) -> f32 attributes {llvm.emit_c_interface} {
    %r = memref.load %m[%i] {map = affine_map<(i) -> (0)>} : memref<?xf32>
    return %r : f32
  }
}

// -----
/// And here by LLVM, which may then extend the sign.
// VERDICT: verified
// RUN: @f(-1) -> 255
// PASS: verify
// CHECK-NOT: nonNeg
func.func @f(%x: i8) -> i32 {
  %r = arith.extui %x {nonNeg} : i8 to i32
  return %r : i32
}

// -----
// OPTIONS: plain O0
// VERDICT: `func.func` @f & `llvm.noalias`
func.func @f(%m: memref<4xf32> {llvm.noalias}) { return }

// -----
// OPTIONS: plain O0
// VERDICT: `func.func` @f & `mlir_memref.disjoint`
func.func @f(%m: memref<4xf32>) attributes {mlir_memref.disjoint} { return }

// -----
// OPTIONS: plain O0
// VERDICT: `builtin.module` & `llvm.module_asm`
module attributes {llvm.module_asm = ["nop"]} {
  func.func @f() { return }
}

// -----
/// This would leave the memory as the allocator gave it.
// OPTIONS: plain O0
// VERDICT: `memref.alloc` & location
func.func @f() -> memref<4xf32> {
  %m = memref.alloc() : memref<4xf32> loc("mlir_memref.overwritten"("f.mlir":1:1))
  return %m : memref<4xf32>
}
