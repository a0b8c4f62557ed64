/// What the sparsifier would miscompile is refused, at the line that it is on.
// ERROR: of its own & <source>:
!T = tensor<?x?xf64, $csr>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %b: !T, %rows: tensor<?xf64>, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same, affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b, %rows : !T, !T, tensor<?xf64>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %v: f64, %old: f64):
    %absent = sparse_tensor.unary %x : f64 to f64 present = {} absent = { sparse_tensor.yield %one : f64 }
    %p = arith.addf %absent, %v : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

// ERROR: straight into a sparse output & <source>:
!T = tensor<?x?xf64, $csr>
!D = tensor<?x?xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !T, %out: !D) -> !D {
  %one = arith.constant 1.0 : f64
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%a : !T) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.select %x : f64 {
    ^bb0(%e: f64):
      %keep = arith.cmpf ogt, %e, %one : f64
      sparse_tensor.yield %keep : i1
    }
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

// ERROR: several of dynamic size & <source>:
!V = tensor<?xf64, $sparse_vector>
!T = tensor<?x?xf64, $csr>
func.func @f(%a: !V, %m: index, %n: index) -> !T {
  %r = tensor.expand_shape %a [[0, 1]] output_shape [%m, %n] : !V into !T
  return %r : !T
}

// -----

// ERROR: restart this reduction & <source>:
!T = tensor<?x?xf64, $bsr>
func.func @f(%a: !T, %y: tensor<?xf64>, %zero: f64) -> tensor<?xf64> {
  %r = linalg.reduce ins(%a : !T) outs(%y : tensor<?xf64>) dimensions = [1] (%x: f64, %sum: f64) {
    %next = sparse_tensor.reduce %x, %sum, %zero : f64 {
    ^bb0(%p: f64, %q: f64):
      %both = arith.addf %p, %q : f64
      sparse_tensor.yield %both : f64
    }
    linalg.yield %next : f64
  }
  return %r : tensor<?xf64>
}
