#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!Matrix = tensor<?x?xf64, #CSR>
!Vector = tensor<?xf64>
#each = affine_map<(i) -> (i)>

func.func private @dot(%a: !Vector, %b: !Vector) -> f64 {
  %zero = arith.constant dense<0.0> : tensor<f64>
  %sum = linalg.dot ins(%a, %b : !Vector, !Vector) outs(%zero : tensor<f64>) -> tensor<f64>
  %value = tensor.extract %sum[] : tensor<f64>
  return %value : f64
}

// scale * x + keep * y, as a new version of y.
func.func private @combine(%scale: f64, %x: !Vector, %keep: f64, %y: !Vector) -> !Vector {
  %new = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%x : !Vector) outs(%y : !Vector) {
  ^bb0(%a: f64, %b: f64):
    %scaled = arith.mulf %scale, %a : f64
    %kept = arith.mulf %keep, %b : f64
    %sum = arith.addf %scaled, %kept : f64
    linalg.yield %sum : f64
  } -> !Vector
  return %new : !Vector
}

// One iteration. It gives the new solution, residual and direction, and the residual's squared norm.
func.func @step(%a: !Matrix,
                %x: !Vector {bufferization.writable = true},
                %r: !Vector {bufferization.writable = true},
                %p: !Vector {bufferization.writable = true},
                %norm: f64) -> (!Vector, !Vector, !Vector, f64) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %rows = tensor.dim %a, %c0 : !Matrix
  %zeros = tensor.splat %zero[%rows] : !Vector
  %ap = linalg.matvec ins(%a, %p : !Matrix, !Vector) outs(%zeros : !Vector) -> !Vector
  %curvature = call @dot(%p, %ap) : (!Vector, !Vector) -> f64
  %alpha = arith.divf %norm, %curvature : f64
  %back = arith.negf %alpha : f64
  %new_x = call @combine(%alpha, %p, %one, %x) : (f64, !Vector, f64, !Vector) -> !Vector
  %new_r = call @combine(%back, %ap, %one, %r) : (f64, !Vector, f64, !Vector) -> !Vector
  %new_norm = call @dot(%new_r, %new_r) : (!Vector, !Vector) -> f64
  %beta = arith.divf %new_norm, %norm : f64
  %new_p = call @combine(%one, %new_r, %beta, %p) : (f64, !Vector, f64, !Vector) -> !Vector
  return %new_x, %new_r, %new_p, %new_norm : !Vector, !Vector, !Vector, f64
}
