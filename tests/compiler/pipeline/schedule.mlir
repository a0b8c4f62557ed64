// SCHEDULE: module attributes {transform.with_named_sequence} {
//   transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
//     %add = transform.structured.match ops{["linalg.add"]} in %root : (!transform.any_op) -> !transform.any_op
//     %tile, %loop = transform.structured.tile_using_for %add tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
//     transform.structured.vectorize %tile : !transform.any_op
//     transform.yield
//   } }
// PASS: schedule
// CHECK: scf.for
// CHECK: arith.addi {{.*}} : vector<4xi32>
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8]) -> arg0 = [2, 4, 6, 8, 10, 12, 14, 16]
func.func @f(%m: memref<8xi32>) {
  linalg.add ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}

// -----

// SCHEDULE: module {}
// PASS: schedule
// ERROR: __transform_main
func.func @f() { return }
