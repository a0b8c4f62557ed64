// OPTIONS: fast plain custom=func.func(tosa-to-linalg-named,tosa-to-scf,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// RUN: @gather([[[1], [2], [3]]], [[2, 0]]) -> [[[3], [1]]]
// RUN: @gather([[[1], [2], [3]]], [[3]]) fails: `tosa.gather` & index 3 & size 3
// RUN: @gather([[[1], [2], [3]]], [[-1]]) fails: `tosa.gather` & index -1
// RUN: @gather([[[1]]], [[0], [0]]) fails: `tosa.gather` & axis 0 of operand 1 has size 2
// RUN: @scatter([[[1], [2]]], [[1]], [[[9]]]) -> [[[1], [9]]]
// RUN: @scatter([[[1], [2]]], [[2]], [[[9]]]) fails: `tosa.scatter` & index 2
// RUN: @scatter([[[1, 1], [2, 2]]], [[1]], [[[9]]]) fails: `tosa.scatter` & axis 2 of operand 2 has size 1
// RUN: @scatter([[[1], [2]]], [[1, 0]], [[[9]]]) fails: `tosa.scatter` & axis 1 of operand 2 has size 1
// RUN: @scatter([[[1]], [[2]]], [[0]], [[[9]]]) fails: `tosa.scatter` & axis 0 of operand 1 has size 1
// RUN: @scatter([[[1]]], [[0, 0]], [[[8], [9]]]) fails: `tosa.scatter` & 2 different indices
// RUN: @table([-128, 127], zeros:256) -> [0, 0]
// RUN: @table([-128], zeros:255) fails: `tosa.table` & size 255, but must have size 256
// RUN: @table([-128], zeros:257) fails: `tosa.table` & size 257
!T = tensor<?x?x?xi32>
!I = tensor<?x?xi32>
func.func @gather(%values: !T, %indices: !I) -> !T {
  %r = tosa.gather %values, %indices : (!T, !I) -> !T
  return %r : !T
}
func.func @scatter(%values: !T, %indices: !I, %new: !T) -> !T {
  %r = tosa.scatter %values, %indices, %new : (!T, !I, !T) -> !T
  return %r : !T
}
func.func @table(%x: tensor<?xi8>, %table: tensor<?xi8>) -> tensor<?xi8> {
  %r = tosa.table %x, %table : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}
