/// A vector that is too long for the cache, by rows and by columns. Exact sums keep their order.
// FOR: E = $csr | $csc | $coo
// OPTIONS: fast exact
// AGREES: @f(fractions:9x7, fractions:7, fractions:9) with plain
// AGREES: @f(sparse:1x70000, random:70000, random:1) with plain
!A = tensor<?x?xcomplex<f64>, $E>
!V = tensor<?xcomplex<f64>>
func.func @f(%a: !A, %x: !V, %y: !V) -> !V {
  %r = linalg.matvec ins(%a, %x : !A, !V) outs(%y : !V) -> !V
  return %r : !V
}
