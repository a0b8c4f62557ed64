/// The sample is a temporary, both factors are read across, and the body uses the depth's index.
/// So many columns leave room for slabs only 64 deep.
// FOR: E = $csr | $csc
// FOR: OPTIONS = threads=3 | exact
// OPTIONS: fast O1 $OPTIONS
// AGREES: @f(random:0x3, random:0x9000, sparse:3x9000, random:0) with @dense
// AGREES: @f(random:64x3, random:64x9000, sparse:3x9000, random:64) with @dense
// AGREES: @f(random:65x3, random:65x9000, sparse:3x9000, random:65) with @dense
// AGREES: @f(random:140x3, random:140x9000, sparse:3x9000, random:140) with @dense
!S = tensor<?x?xf64, $E>
!D = tensor<?x?xf64>
#sampled = {
  indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}
func.func @f(%a: !D, %b: !D, %dense: !D, %scale: tensor<?xf64>) -> !S {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %dense, %c0 : !D
  %columns = tensor.dim %dense, %c1 : !D
  %s = sparse_tensor.convert %dense : !D to !S
  %empty = tensor.empty(%rows, %columns) : !S
  %r = linalg.generic #sampled ins(%s, %a, %b, %scale : !S, !D, !D, tensor<?xf64>) outs(%empty : !S) {
  ^bb0(%w: f64, %x: f64, %y: f64, %z: f64, %sum: f64):
    %k = linalg.index 2 : index
    %ki = arith.index_cast %k : index to i64
    %kf = arith.sitofp %ki : i64 to f64
    %xy = arith.mulf %x, %y : f64
    %zk = arith.addf %z, %kf : f64
    %all = arith.mulf %xy, %zk : f64
    %term = arith.mulf %w, %all : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !S
  return %r : !S
}

func.func @dense(%a: !D, %b: !D, %s: !D, %scale: tensor<?xf64>) -> !D {
  %zero = arith.constant 0.0 : f64
  %zeros = linalg.fill ins(%zero : f64) outs(%s : !D) -> !D
  %r = linalg.generic #sampled ins(%s, %a, %b, %scale : !D, !D, !D, tensor<?xf64>) outs(%zeros : !D) {
  ^bb0(%w: f64, %x: f64, %y: f64, %z: f64, %sum: f64):
    %k = linalg.index 2 : index
    %ki = arith.index_cast %k : index to i64
    %kf = arith.sitofp %ki : i64 to f64
    %xy = arith.mulf %x, %y : f64
    %zk = arith.addf %z, %kf : f64
    %all = arith.mulf %xy, %zk : f64
    %term = arith.mulf %w, %all : f64
    %next = arith.addf %sum, %term : f64
    linalg.yield %next : f64
  } -> !D
  return %r : !D
}
