/// Exact arithmetic matches plain loops to the bit, on numbers that round.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 native
// OPTIONS: fast exact threads=2
// AGREES: @f(fractions:9x900, fractions:900x33, fractions:9x33) with plain
!M = tensor<?x?xf32>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %r = linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  return %r : !M
}
