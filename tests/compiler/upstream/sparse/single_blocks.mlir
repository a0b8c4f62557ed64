/// A static shape may have a single block along an axis.
// FOR: ROWS, COLUMNS = 2, 3 | 2, 6 | 4, 3
// OPTIONS: fast
// AGREES: @f(random:$ROWSx$COLUMNS, random:$COLUMNS, zeros:$ROWS) with @dense
!T = tensor<$ROWSx$COLUMNSxf64, $bsr>
!D = tensor<$ROWSx$COLUMNSxf64>
!X = tensor<$COLUMNSxf64>
!Y = tensor<$ROWSxf64>
func.func @f(%a: !T, %x: !X, %y: !Y) -> (!T, !Y) {
  %twice = arith.addf %a, %a : !T
  %r = linalg.matvec ins(%twice, %x : !T, !X) outs(%y : !Y) -> !Y
  return %twice, %r : !T, !Y
}

func.func @dense(%a: !D, %x: !X, %y: !Y) -> (!D, !Y) {
  %twice = arith.addf %a, %a : !D
  %r = linalg.matvec ins(%twice, %x : !D, !X) outs(%y : !Y) -> !Y
  return %twice, %r : !D, !Y
}
