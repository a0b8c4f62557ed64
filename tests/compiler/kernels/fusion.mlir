/// Exact arithmetic matches plain loops to the bit, on numbers that round.
// FOR: OPTIONS, DATA, ROWS, COLUMNS = O3, random, 400, 400 | exact, fractions, 9, 900
// OPTIONS: threads=1,3 $OPTIONS
// AGREES: @f($DATA:MxN, $DATA:NxM, $DATA:M, $DATA:N) with plain for M = 0..$ROWS, N = 0..$COLUMNS
// PASS: fuse
// CHECK-COUNT-4: linalg.generic
// CHECK-NOT: linalg.generic
!M = tensor<?x?xf32>
#rows = affine_map<(i, j) -> (i)>
#both = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !M, %b: !M, %sums: tensor<?xf32>, %columns: tensor<?xf32>) -> !M {
  %turned = linalg.transpose ins(%b : !M) outs(%a : !M) permutation = [1, 0]
  %product = arith.mulf %a, %turned : !M
  %row_sums = linalg.reduce { arith.addf } ins(%product : !M) outs(%sums : tensor<?xf32>) dimensions = [1]
  %largest = linalg.reduce { arith.maximumf } ins(%product : !M) outs(%columns : tensor<?xf32>) dimensions = [0]
  %spread = linalg.broadcast ins(%largest : tensor<?xf32>) outs(%a : !M) dimensions = [0]
  %shifted = linalg.generic {indexing_maps = [#both, #rows, #both], iterator_types = ["parallel", "parallel"]}
    ins(%product, %row_sums : !M, tensor<?xf32>) outs(%a : !M) {
  ^bb0(%x: f32, %sum: f32, %unused: f32):
    %j = linalg.index 1 : index
    %integer = arith.index_cast %j : index to i32
    %column = arith.sitofp %integer : i32 to f32
    %y = arith.subf %x, %sum : f32
    %z = arith.addf %y, %column : f32
    linalg.yield %z : f32
  } -> !M
  %r = arith.addf %shifted, %spread : !M
  return %r : !M
}
