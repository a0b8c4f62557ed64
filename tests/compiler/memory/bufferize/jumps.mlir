/// A loop of jumps that carries a tensor, and two jumps to one block.
// RUN: @f([1, 2], 3) -> [8, 16]
// RUN: @f([1, 2], 0) -> [1, 2]
// RUN: @either([1], [2], false) -> [2]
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

// -----
/// A loop of jumps updates its tensor in place, while another tensor lives through it.
// RUN: @f([1, 2, 3], 2) -> [0, 0, 6], [2, 4, 6]
// ALONE: bufferize
// CHECK: cf.cond_br
// CHECK-NOT: memref.alloc
!T = tensor<?xi32>
func.func @f(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %t = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : !T) {
  ^bb0(%old: i32):
    %twice = arith.addi %old, %old : i32
    linalg.yield %twice : i32
  } -> !T
  cf.br ^test(%c0, %t : index, !T)
^test(%i: index, %now: !T):
  %goes_on = arith.cmpi ult, %i, %n : index
  cf.cond_br %goes_on, ^step, ^end
^step:
  %cleared = tensor.insert %zero into %now[%i] : !T
  %next = arith.addi %i, %c1 : index
  cf.br ^test(%next, %cleared : index, !T)
^end:
  return %now, %t : !T, !T
}

// -----
/// A switch that carries tensors, inside a region, and a block that never returns.
// RUN: @f([1, 2], 1) -> [2, 4]
// RUN: @f([1, 2], 4294967297) -> [1, 2]
// RUN: @f([1, 2], 0) fails: zero
!T = tensor<2xi32>
func.func @f(%x: !T, %k: i64) -> !T {
  %zero = arith.constant 0 : i64
  %ok = arith.cmpi ne, %k, %zero : i64
  %twice = arith.addi %x, %x : !T
  cf.cond_br %ok, ^good, ^bad
^good:
  %r = scf.execute_region -> !T {
    cf.switch %k : i64, [default: ^end(%x : !T), 1: ^end(%twice : !T)]
  ^end(%chosen: !T):
    scf.yield %chosen : !T
  }
  return %r : !T
^bad:
  cf.assert %ok, "zero"
  llvm.unreachable
}
