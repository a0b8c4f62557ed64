/// `broadcasts`: the second sum asks whether to stretch an operand that has the full size already.
// UPSTREAM: func.func(tosa-to-linalg), canonicalize, cse
// CHECK: arith.addf
// CHECK: scf.if
// CHECK: arith.addf
!T = tensor<?xf32>
func.func @f(%a: !T, %b: !T) -> !T {
  %s = tosa.add %a, %b : (!T, !T) -> !T
  %r = tosa.add %s, %a : (!T, !T) -> !T
  return %r : !T
}
