/// Only the allocation that is returned loses its spare bytes, so that the caller's buffer can be it.
// OPTIONS: plain
// PASS: purposes
// CHECK: memref.alloc(%{{.*}}) {alignment = 64 : i64} : memref<?xi16>
// CHECK: memref.alloc(%{{.*}}) : memref<?xi32>
// RUN: @f([1, -2]) -> [2, -4]
func.func @f(%a: tensor<?xi16>) -> tensor<?xi32> {
  %twice = arith.addi %a, %a : tensor<?xi16>
  %wide = arith.extsi %twice : tensor<?xi16> to tensor<?xi32>
  return %wide : tensor<?xi32>
}

// -----
/// The runtime aligns a result as the module asks.
// RUN: @f() -> [0], 0
func.func @f() -> (memref<1xi8>, index) {
  %c4096 = arith.constant 4096 : index
  %m = memref.alloc() {alignment = 4096} : memref<1xi8>
  %address = memref.extract_aligned_pointer_as_index %m : memref<1xi8> -> index
  %rest = arith.remui %address, %c4096 : index
  return %m, %rest : memref<1xi8>, index
}
