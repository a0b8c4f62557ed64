/// A switch looks at all 64 bits.
// RUN: @f(1) -> 10
// RUN: @f(-1) -> 20
// RUN: @f(4294967296) -> 30
// RUN: @f(4294967297) -> 0
// RUN: @f(0) -> 0
// RUN: @f(2) -> 0
func.func @f(%i: index) -> i32 {
  %r = scf.index_switch %i -> i32
  case 1 {
    %x = arith.constant 10 : i32
    scf.yield %x : i32
  }
  case -1 {
    %x = arith.constant 20 : i32
    scf.yield %x : i32
  }
  case 4294967296 {
    %x = arith.constant 30 : i32
    scf.yield %x : i32
  }
  default {
    %x = arith.constant 0 : i32
    scf.yield %x : i32
  }
  return %r : i32
}
