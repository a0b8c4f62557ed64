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
