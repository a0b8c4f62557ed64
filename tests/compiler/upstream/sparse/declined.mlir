/// Operations that the sparsifier has no rule for run on dense copies.
// FOR: E = $csr | $csc
// FOR: A = [[1, 0, 2], [0, 0, 0], [0, 3, 4]]
// OPTIONS: fast
!T = tensor<?x?xf64, $E>

// RUN: @parts($A, 2) -> 4, [[0, 2], [0, 0]], [[0, 2, 2], [0, 0, 0], [0, 3, 4]]
!Part = tensor<2x2xf64, $E>
func.func @parts(%a: !T, %i: index) -> (f64, !Part, !T) {
  %element = tensor.extract %a[%i, %i] : !T
  %part = tensor.extract_slice %a[0, 1] [2, 2] [1, 1] : !T to !Part
  %whole = tensor.insert_slice %part into %a[0, 0] [2, 2] [1, 1] : !Part into !T
  return %element, %part, %whole : f64, !Part, !T
}

// RUN: @grow([[1, 0]], 7) -> [[7, 1, 0]], [[1, 0], [1, 0]], [7, 7], [0, 5]
!V = tensor<2xf64, $sparse_vector>
func.func @grow(%a: !T, %x: f64) -> (!T, !T, !V, !V) {
  %padded = tensor.pad %a low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f64
  } : !T to !T
  %joined = tensor.concat dim(0) %a, %a : (!T, !T) -> !T
  %splat = tensor.splat %x : !V
  %constant = arith.constant dense<[0.0, 5.0]> : !V
  return %padded, %joined, %splat, %constant : !T, !T, !V, !V
}

/// A diagonal, two outputs and an index.
// RUN: @diagonal($A, [9, 9, 9]) -> [1, 0, 4], [0, 0, 8]
!D = tensor<?xf64>
#each = affine_map<(i) -> (i)>
func.func @diagonal(%a: !T, %out: !D) -> (!D, !D) {
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, #each, #each], iterator_types = ["parallel"]}
    ins(%a : !T) outs(%out, %out : !D, !D) {
  ^bb0(%x: f64, %first: f64, %second: f64):
    %i = linalg.index 0 : index
    %whole = arith.index_cast %i : index to i64
    %weight = arith.sitofp %whole : i64 to f64
    %p = arith.mulf %x, %weight : f64
    linalg.yield %x, %p : f64, f64
  } -> (!D, !D)
  return %r#0, %r#1 : !D, !D
}

// -----

// RUN: @f([1, 0, 0, 2, 3, 0], 2, 3) -> [[1, 0, 0], [2, 3, 0]]
!V = tensor<?xf64, $sparse_vector>
!T = tensor<?x?xf64, $csr>
func.func @f(%a: !V, %m: index, %n: index) -> !T {
  %r = tensor.expand_shape %a [[0, 1]] output_shape [%m, %n] : !V into !T
  return %r : !T
}

// -----

/// Blocks are converted for an output that has none, with no dense copy.
// PASS: sparse-prepare
// CHECK-NOT: xf64>
// CHECK: sparse_tensor.convert
// CHECK-NOT: xf64>
// RUN: @f([[1, 0, 0, 0, 0, 0], [0, 2, 0, 0, 0, 0]], [[0, 0, 0, 0, 0, 3], [0, 4, 0, 0, 0, 0]])
//   -> [[1, 0, 0, 0, 0, 3], [0, 6, 0, 0, 0, 0]]
!T = tensor<2x6xf64, $csr>
func.func @f(%a: tensor<2x6xf64, $bsr>, %b: !T) -> !T {
  %out = tensor.empty() : !T
  %r = linalg.add ins(%a, %b : tensor<2x6xf64, $bsr>, !T) outs(%out : !T) -> !T
  return %r : !T
}

// -----

/// An unordered list is sorted before it is merged. An axis may be chosen at run time.
// RUN: @f([[0, 1], [2, 0], [0, 3]], [[4, 0, 0], [5, 0, 6]], 1) -> [[4, 2, 0], [6, 0, 9]], 3
!T = tensor<2x3xf64, $csr>
!List = tensor<2x3xf64, $coo_unordered>
func.func @f(%a: tensor<3x2xf64, $csr>, %b: !T, %axis: index) -> (!T, index) {
  %empty = tensor.empty() : !List
  %filled = sparse_tensor.foreach in %a init(%empty) : tensor<3x2xf64, $csr>, !List -> !List do {
  ^bb0(%i: index, %j: index, %x: f64, %list: !List):
    %longer = tensor.insert %x into %list[%j, %i] : !List
    sparse_tensor.yield %longer : !List
  }
  %list = sparse_tensor.load %filled hasInserts : !List
  %out = tensor.empty() : !T
  %r = linalg.add ins(%list, %b : !List, !T) outs(%out : !T) -> !T
  %size = tensor.dim %r, %axis : !T
  return %r, %size : !T, index
}

// -----

!V = tensor<3xf64, $sparse_vector>
!D = tensor<3xf64>
#each = affine_map<(i) -> (i)>
#one_input = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}

/// A body's stores are kept.
// RUN: @store([2, 0, 3], zeros:3, 1) -> [2, 0, 3], arg2 = 6
func.func @store(%a: !V, %out: !D, %total: memref<f64>) -> !D {
  %r = linalg.generic #one_input ins(%a : !V) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %before = memref.load %total[] : memref<f64>
    %after = arith.addf %before, %x : f64
    memref.store %after, %total[] : memref<f64>
    linalg.yield %x : f64
  } -> !D
  return %r : !D
}

/// A branch reads an entry.
// RUN: @branch([2, 0, 3], [7, 8, 9], true) -> [2, 0, 3]
// RUN: @branch([2, 0, 3], [7, 8, 9], false) -> [7, 8, 9]
func.func @branch(%a: !V, %out: !D, %is_new: i1) -> !D {
  %r = linalg.generic #one_input ins(%a : !V) outs(%out : !D) {
  ^bb0(%x: f64, %old: f64):
    %p = scf.if %is_new -> f64 { scf.yield %x : f64 } else { scf.yield %old : f64 }
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

/// A `unary` reads another sparse operand.
// RUN: @capture([2, 0, 3], [0, 4, 5], [7, 8, 9]) -> [2, 0, 8]
func.func @capture(%a: !V, %b: !V, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
    ins(%a, %b : !V, !V) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %p = sparse_tensor.unary %x : f64 to f64 present = {
    ^bb0(%u: f64):
      %sum = arith.addf %u, %y : f64
      sparse_tensor.yield %sum : f64
    } absent = {}
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

/// A selection is converted at once.
// RUN: @select([2, 0, 3], 2) -> [0, 0, 3]
func.func @select(%a: !V, %least: f64) -> !D {
  %out = tensor.empty() : !V
  %r = linalg.generic #one_input ins(%a : !V) outs(%out : !V) {
  ^bb0(%x: f64, %old: f64):
    %p = sparse_tensor.select %x : f64 {
    ^bb0(%u: f64):
      %keep = arith.cmpf ogt, %u, %least : f64
      sparse_tensor.yield %keep : i1
    }
    linalg.yield %p : f64
  } -> !V
  %dense = sparse_tensor.convert %r : !V to !D
  return %dense : !D
}

// -----

/// A constant is added to the product of two formats.
// RUN: @f([[1, 0], [0, 2]], [[3, 4], [0, 0]], 2, random:2x2) -> [[5, 2], [2, 2]]
!D = tensor<2x2xf64>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: tensor<2x2xf64, $dcsr>, %b: tensor<2x2xf64, $csr>, %c: f64, %out: !D) -> !D {
  %r = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b : tensor<2x2xf64, $dcsr>, tensor<2x2xf64, $csr>) outs(%out : !D) {
  ^bb0(%x: f64, %y: f64, %old: f64):
    %product = arith.mulf %y, %x : f64
    %p = arith.addf %c, %product : f64
    linalg.yield %p : f64
  } -> !D
  return %r : !D
}

// -----

/// A constant is subtracted among three sparse inputs.
// RUN: @f([[1, 1], [1, 1]], [3, 0], [[1, 2], [0, 0]], [[4, 0], [5, 0]], 2) -> [[20, 8], [15, 0]]
!T = tensor<2x2xf64, $csr>
!V = tensor<2xf64, $sparse_vector>
#same = affine_map<(i, j) -> (i, j)>
func.func @f(%a: tensor<2x2xf64>, %b: !V, %c: !T, %d: !T, %k: f64) -> !T {
  %out = tensor.empty() : !T
  %r = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (j)>, #same, #same, #same], iterator_types = ["parallel", "parallel"]}
    ins(%a, %b, %c, %d : tensor<2x2xf64>, !V, !T, !T) outs(%out : !T) {
  ^bb0(%w: f64, %x: f64, %y: f64, %z: f64, %old: f64):
    %xz = arith.mulf %x, %z : f64
    %sum = arith.addf %y, %w : f64
    %left = arith.mulf %xz, %sum : f64
    %yk = arith.mulf %y, %k : f64
    %less = arith.subf %z, %k : f64
    %right = arith.mulf %yk, %less : f64
    %p = arith.subf %left, %right : f64
    linalg.yield %p : f64
  } -> !T
  return %r : !T
}

// -----

// ERROR: `func.call_indirect` cannot work on sparse tensors
!V = tensor<3xf64, $sparse_vector>
func.func @f(%a: !V, %b: !V, %goes_on: i1) -> !V {
  %false = arith.constant false
  %self = func.constant @f : (!V, !V, i1) -> !V
  %r = scf.if %goes_on -> !V {
    %swapped = func.call_indirect %self(%b, %a, %false) : (!V, !V, i1) -> !V
    scf.yield %swapped : !V
  } else {
    scf.yield %a : !V
  }
  return %r : !V
}
