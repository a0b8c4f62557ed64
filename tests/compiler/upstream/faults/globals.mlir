/// `globals`: the loaded tensor is the global itself, which is then overwritten.
// UPSTREAM: one-shot-bufferize{bufferize-function-boundaries}, canonicalize
// CHECK: %[[OLD:.*]] = memref.get_global @g
// CHECK-NOT: memref.alloc
// CHECK: memref.copy %arg0
// CHECK: return %[[OLD]]
!T = tensor<2xi32>
ml_program.global private mutable @g(dense<1> : !T) : !T
func.func @swap(%new: !T) -> !T {
  %old = ml_program.global_load @g : !T
  ml_program.global_store @g = %new : !T
  return %old : !T
}
