// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast threads=1,3
!V = tensor<?xf32>
!M = tensor<?x?xf32>
!B = tensor<?x?x?xf32>

// AGREES: @transposed(random:KxBxM, random:BxNxK, random:NxBxM) with plain
//   for B = 0..4, M = 0..40, N = 0..40, K = 0..70
func.func @transposed(%a: !B, %b: !B, %c: !B) -> !B {
  %r = linalg.contract indexing_maps = [
    affine_map<(b, m, n, k) -> (k, b, m)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (n, b, m)>
  ] ins(%a, %b : !B, !B) outs(%c : !B) -> !B
  return %r : !B
}

// AGREES: @matvec(random:MxK, random:K, random:M) with plain for M = 0..500, K = 0..500
func.func @matvec(%a: !M, %x: !V, %y: !V) -> !V {
  %r = linalg.matvec ins(%a, %x : !M, !V) outs(%y : !V) -> !V
  return %r : !V
}

// AGREES: @vecmat(random:K, random:KxN, random:N) with plain for N = 0..90, K = 0..90
func.func @vecmat(%x: !V, %a: !M, %y: !V) -> !V {
  %r = linalg.vecmat ins(%x, %a : !V, !M) outs(%y : !V) -> !V
  return %r : !V
}
