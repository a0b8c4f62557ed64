/// As users get it, for this machine.
// FOR: T = f32 | f64 | i32
// OPTIONS: threads=3
// AGREES: @f(random:MxK, random:KxN, random:MxN) with plain for M = 0..31, N = 0..140, K = 0..90
!M = tensor<?x?x$T>
func.func @f(%a: !M, %b: !M, %c: !M) -> !M {
  %r = linalg.matmul ins(%a, %b : !M, !M) outs(%c : !M) -> !M
  return %r : !M
}
