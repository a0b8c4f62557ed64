/// What cannot be sparsified is explained.
// ERROR: keep zeros zero & <source>:
!T = tensor<2xf64, $sparse_vector>
func.func @f(%a: !T) -> !T {
  %r = math.exp %a : !T
  return %r : !T
}
