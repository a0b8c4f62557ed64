/// A loop of jumps that makes buffers becomes one that can be swept.
// RUN: @f([1], 3) -> [8]
// PASS: lift-jumps
// CHECK: scf.while
// PASS: release
// CHECK: mlir_memref.sweep
!M = memref<1xi32>
func.func @f(%m: !M, %n: index) -> !M {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%m, %n : !M, index)
^test(%now: !M, %left: index):
  %is_done = arith.cmpi eq, %left, %c0 : index
  cf.cond_br %is_done, ^end, ^step
^step:
  %twice = memref.alloc() : !M
  linalg.add ins(%now, %now : !M, !M) outs(%twice : !M)
  %less = arith.subi %left, %c1 : index
  cf.br ^test(%twice, %less : !M, index)
^end:
  return %now : !M
}

// -----
/// Functions that never return do not stop the others.
// RUN: @f([1, 2], false) -> [2, 4]
// RUN: @stops([1, 2]) fails: never
func.func @spins(%t: tensor<2xi32>) -> tensor<2xi32> {
  cf.br ^again(%t : tensor<2xi32>)
^again(%x: tensor<2xi32>):
  %y = arith.addi %x, %x : tensor<2xi32>
  cf.br ^again(%y : tensor<2xi32>)
}

func.func @stops(%t: tensor<2xi32>) -> memref<2xi32> {
  %false = arith.constant false
  %m = memref.alloc() : memref<2xi32>
  cf.assert %false, "never"
  ub.unreachable
}

func.func @f(%t: tensor<2xi32>, %spin: i1) -> tensor<2xi32> {
  cf.cond_br %spin, ^again, ^end
^again:
  %m = memref.alloc() : memref<2xi32>
  cf.br ^again
^end:
  %y = arith.addi %t, %t : tensor<2xi32>
  return %y : tensor<2xi32>
^unreached(%x: tensor<2xi32>):
  return %x : tensor<2xi32>
}
