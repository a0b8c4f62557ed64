// RUN: @f(0) fails: step 0
// RUN: @f(1) -> 1
func.func @f(%step: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c1 step %step iter_args(%x = %c0) -> index {
    %y = arith.addi %x, %c1 : index
    scf.yield %y : index
  }
  return %r : index
}
