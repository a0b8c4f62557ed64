// RUN: @f([[0, 5], [6, 7]], 3, 3, 3) -> [0, 1, 3], [1, 0, 1], [5, 6, 7]
// RUN: @f([[0, 5], [6, 7]], 2, 3, 3) fails: `sparse_tensor.disassemble` & 3 positions & room for 2
// RUN: @f([[0, 5], [6, 7]], 3, 2, 3) fails: 3 coordinates & output 1 has room for 2
// RUN: @f([[0, 5], [6, 7]], 3, 3, 0) fails: 3 values & output 2 has room for 0
!I = tensor<?xindex>
!V = tensor<?xf64>
func.func @f(%a: tensor<?x?xf64, $csr>, %i: index, %j: index, %k: index) -> (!I, !I, !V) {
  %p = tensor.empty(%i) : !I
  %c = tensor.empty(%j) : !I
  %v = tensor.empty(%k) : !V
  %r:6 = sparse_tensor.disassemble %a : tensor<?x?xf64, $csr>
    out_lvls(%p, %c : !I, !I) out_vals(%v : !V) -> (!I, !I), !V, (index, index), index
  return %r#0, %r#1, %r#2 : !I, !I, !V
}

// -----
// RUN: @f([[0, 5], [6, 0]], 2) -> [[0, 1], [1, 0]]
// RUN: @f([[0, 5], [6, 0]], 1) fails: 4 coordinates & output 1 has room for 2
!C = tensor<?x2xindex>
func.func @f(%a: tensor<2x2xf64, $coo>, %room: index) -> !C {
  %p = tensor.empty() : tensor<2xindex>
  %c = tensor.empty(%room) : !C
  %v = tensor.empty() : tensor<2xf64>
  %r:6 = sparse_tensor.disassemble %a : tensor<2x2xf64, $coo>
    out_lvls(%p, %c : tensor<2xindex>, !C) out_vals(%v : tensor<2xf64>)
    -> (tensor<2xindex>, !C), tensor<2xf64>, (index, index), index
  return %r#1 : !C
}
