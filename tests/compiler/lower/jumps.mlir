/// A loop of jumps that carries a tensor, and two jumps to one block.
// RUN: @f([1, 2], 3) -> [8, 16]
// RUN: @f([1, 2], 0) -> [1, 2]
// RUN: @either([1], [2], false) -> [2]
// ALONE: lift-jumps
// CHECK: scf.while
// CHECK-NOT: cf.br
!T = tensor<?xi32>
func.func @f(%t: !T, %n: index) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%t, %n : !T, index)
^test(%now: !T, %left: index):
  %is_done = arith.cmpi eq, %left, %c0 : index
  cf.cond_br %is_done, ^end, ^step
^step:
  %twice = arith.addi %now, %now : !T
  %less = arith.subi %left, %c1 : index
  cf.br ^test(%twice, %less : !T, index)
^end:
  return %now : !T
}
func.func @either(%a: !T, %b: !T, %c: i1) -> !T {
  cf.cond_br %c, ^end(%a : !T), ^end(%b : !T)
^end(%r: !T):
  return %r : !T
}
