// OPTIONS: fast plain custom=func.func(tosa-to-linalg-named,tosa-to-scf,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// RUN: @add([1, 2], [10, 20]) -> [11, 22]
// RUN: @add([1], [10, 20]) -> [11, 21]
// RUN: @add([1, 2], [10]) -> [11, 12]
// RUN: @add(zeros:0, zeros:0) -> zeros:0
// RUN: @add([1, 2], [10, 20, 30]) fails: `tosa.add` & size 2 and size 3 cannot be broadcast
// RUN: @select([true, false], [1], [5, 6]) -> [1, 6]
// RUN: @select([true, false], [1], [5, 6, 7]) fails: `tosa.select` & size 2 and size 3
// RUN: @stated([-1, 2]) -> [1, 2]
// RUN: @stated([-1, 2, 3]) fails: `tosa.abs` & size 3, but the result's type says 2
!T = tensor<?xi32>
func.func @add(%a: !T, %b: !T) -> !T {
  %r = tosa.add %a, %b : (!T, !T) -> !T
  return %r : !T
}
func.func @select(%c: tensor<?xi1>, %a: !T, %b: !T) -> !T {
  %r = tosa.select %c, %a, %b : (tensor<?xi1>, !T, !T) -> !T
  return %r : !T
}
func.func @stated(%a: !T) -> tensor<2xi32> {
  %r = tosa.abs %a : (!T) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----
/// These operations fold away, and their rules must not go with them.
// RUN: @zeros([7]) -> [7, 7, 7]
// RUN: @zeros([1, 2]) fails: `tosa.add` & size 2 and size 3
// RUN: @casts([-1, 2]) -> [1, 2]
// RUN: @casts([1]) fails: `tensor.cast` & size 1
!T = tensor<?xi32>
func.func @zeros(%a: !T) -> !T {
  %zeros = "tosa.const"() <{values = dense<0> : tensor<3xi32>}> : () -> tensor<3xi32>
  %r = tosa.add %a, %zeros : (!T, tensor<3xi32>) -> !T
  return %r : !T
}
func.func @casts(%a: !T) -> !T {
  %two = tensor.cast %a : !T to tensor<2xi32>
  %any = tensor.cast %two : tensor<2xi32> to !T
  %r = tosa.abs %any : (!T) -> !T
  return %r : !T
}

// -----
// RUN: @rescale([[8, 8]], [1073741824, 536870912], [30, 30]) -> [[8, 4]]
// RUN: @rescale([[8, 8]], [1073741824], [30, 30]) fails: `tosa.rescale` & multiplier has size 1
// RUN: @rescale([[8]], [1073741824], [30, 30]) fails: `tosa.rescale` & shift has size 2
func.func @rescale(%x: tensor<?x?xi32>, %multiplier: tensor<?xi32>, %shift: tensor<?xi8>) -> tensor<?x?xi32> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.rescale %x, %multiplier, %shift, %zero, %zero
    {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
    : (tensor<?x?xi32>, tensor<?xi32>, tensor<?xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// -----
/// A chain asks only the arguments for their sizes, checks them once, and is still fused.
// RUN: @chain([1, -2], [3]) -> [-7, -4]
// PASS: check-tosa
// CHECK-LABEL: func.func @chain
// CHECK-NOT: tensor.dim %{{[0-9]}}
// CHECK: call @mlir_memref.check
// CHECK-NOT: call @mlir_memref.check
// CHECK-NOT: tensor.dim %{{[0-9]}}
// PASS: fuse
// CHECK: arith.addi %{{.*}} : i32
// CHECK-NOT: linalg.generic
// CHECK: arith.subi %{{.*}} : i32
!T = tensor<?xi32>
func.func @chain(%a: !T, %b: !T) -> !T {
  %0 = tosa.add %a, %b : (!T, !T) -> !T
  %1 = tosa.abs %0 : (!T) -> !T
  %2 = tosa.add %1, %b : (!T, !T) -> !T
  %3 = tosa.sub %1, %2 : (!T, !T) -> !T
  %4 = tosa.sub %3, %1 : (!T, !T) -> !T
  return %4 : !T
}

// -----
/// Static shapes get no check.
// PASS: check-shapes
// CHECK-NOT: mlir_memref.check
func.func @static(%a: tensor<2x3xi32>, %b: tensor<1x3xi32>) -> tensor<3x3xi32> {
  %0 = tosa.add %a, %b : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  %1 = tosa.concat %0, %b {axis = 0 : i32} : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<3x3xi32>
  return %1 : tensor<3x3xi32>
}
