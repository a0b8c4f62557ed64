/// Zero points that are known only at run time are corrected for, on each target's dot product.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 cascadelake neoverse-n1 native
// OPTIONS: fast O1
// AGREES: @f(random:MxK, random:KxN, -3, 100000, random:MxN) with plain for M = 0..14, K = 0..40, N = 0..70
// RUN: @f([[-128, -128, 127]], [[-128], [-128], [127]], 0, 0, [[1]]) -> [[48898]]
// RUN: @f([[127, 127, 127]], [[127], [127], [127]], -128, -128, [[0]]) -> [[195075]]
// PASS: restate-products
// CHECK: ins(%{{.*}} : tensor<?x?xi{{8|16}}>, tensor<?x?xi{{8|16}}>) outs
// PASS: emit
// X86-64: sse2.pmadd.wd
// X86-64-V3: avx2.pmadd.wd
// X86-64-V4: pmaddw.d.512
// CASCADELAKE: vpdpbusd.512
// NEOVERSE-N1: neon.sdot
!Bytes = tensor<?x?xi8>
!Sums = tensor<?x?xi32>
func.func @f(%a: !Bytes, %b: !Bytes, %p: i32, %q: i32, %c: !Sums) -> !Sums {
  %r = linalg.quantized_matmul ins(%a, %b, %p, %q : !Bytes, !Bytes, i32, i32) outs(%c : !Sums) -> !Sums
  return %r : !Sums
}

// -----
/// Sums of 16-bit integers wrap, and never saturate. B may lie either way.
// TARGETS: x86-64 native
// OPTIONS: fast O1
// RUN: @f([[-32768, -32768, 1]], [[-32768, -32768, 5]], [[0]]) -> [[-2147483643]]
// AGREES: @f(random:MxK, random:NxK, random:MxN) with plain for M = 0..14, K = 0..70, N = 0..40
!Words = tensor<?x?xi16>
!Sums = tensor<?x?xi32>
func.func @f(%a: !Words, %b: !Words, %c: !Sums) -> !Sums {
  %r = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
      ins(%a, %b : !Words, !Words) outs(%c : !Sums) -> !Sums
  return %r : !Sums
}

// -----
/// As ONNX models have it: operands widened and shifted beforehand, and sums of 64 bits. The compiler
/// shifts the weights, and sees that everything fits in less.
// FOR: ZERO = 0 | -100
// TARGETS: cascadelake neoverse-n1 native
// OPTIONS: fast O1
// AGREES: @f(random:Mx3, random:) with plain for M = 0..20
// PASS: restate-products
// CHECK: arith.muli %{{.*}} : i32
// PASS: emit
// CHECK: mlir_memref.packings
#all = affine_map<(i, j) -> (i, j)>
!W = tensor<3x5xi32>
func.func @f(%x: tensor<?x3xi8>, %zero: tensor<i8>) -> tensor<?x5xi64> {
  %bytes = arith.constant dense<[[127, -128, 3, 4, 5], [6, 7, -8, 9, 100], [1, -1, 2, -2, 0]]> : tensor<3x5xi8>
  %shift = arith.constant $ZERO : i32
  %room = tensor.empty() : !W
  %w = linalg.map ins(%bytes : tensor<3x5xi8>) outs(%room : !W) (%byte: i8, %unused: i32) {
    %wide = arith.extsi %byte : i8 to i32
    %shifted = arith.subi %wide, %shift : i32
    linalg.yield %shifted : i32
  }
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x3xi8>
  %empty = tensor.empty(%rows) : tensor<?x3xi32>
  %a = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> ()>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %zero : tensor<?x3xi8>, tensor<i8>) outs(%empty : tensor<?x3xi32>) {
  ^bb0(%byte: i8, %point: i8, %unused: i32):
    %wide = arith.extui %byte : i8 to i32
    %wide_point = arith.extui %point : i8 to i32
    %shifted = arith.subi %wide, %wide_point : i32
    linalg.yield %shifted : i32
  } -> tensor<?x3xi32>
  %large = arith.constant 10000000000 : i64
  %start = tensor.splat %large[%rows] : tensor<?x5xi64>
  %r = linalg.matmul ins(%a, %w : tensor<?x3xi32>, !W) outs(%start : tensor<?x5xi64>) -> tensor<?x5xi64>
  return %r : tensor<?x5xi64>
}

// -----
/// Channels that do not fill a group are padded.
// TARGETS: cascadelake neoverse-n1 native
// OPTIONS: fast O1
// AGREES: @f(random:1x3x9x9, random:20x3x3x3, random:1x20x7x7) with plain
!Sums = tensor<1x20x7x7xi32>
func.func @f(%x: tensor<1x3x9x9xi8>, %w: tensor<20x3x3x3xi8>, %old: !Sums) -> !Sums {
  %p = arith.constant -128 : i32
  %q = arith.constant 0 : i32
  %r = linalg.conv_2d_nchw_fchw_q ins(%x, %w, %p, %q : tensor<1x3x9x9xi8>, tensor<20x3x3x3xi8>, i32, i32) outs(%old : !Sums) -> !Sums
  return %r : !Sums
}

// -----
/// Sizes may turn out to be 1 after the kernels have been chosen.
// RUN: @f([[3]], [[5]], [2]) -> [[14]], [17], [11]
!Bytes = tensor<?x?xi8>
!V = tensor<?xi32>
func.func @f(%one: tensor<1x1xi8>, %sum: tensor<1x1xi32>, %single: tensor<1xi32>) -> (tensor<?x?xi32>, !V, !V) {
  %a = tensor.cast %one : tensor<1x1xi8> to !Bytes
  %c = tensor.cast %sum : tensor<1x1xi32> to tensor<?x?xi32>
  %y = tensor.cast %single : tensor<1xi32> to !V
  %x = tensor.collapse_shape %one [[0, 1]] : tensor<1x1xi8> into tensor<1xi8>
  %v = tensor.cast %x : tensor<1xi8> to tensor<?xi8>
  %r = linalg.matmul ins(%a, %a : !Bytes, !Bytes) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  %s = linalg.matvec ins(%c, %v : tensor<?x?xi32>, tensor<?xi8>) outs(%y : !V) -> !V
  %t = linalg.conv_1d ins(%v, %v : tensor<?xi8>, tensor<?xi8>) outs(%y : !V) -> !V
  return %r, %s, %t : tensor<?x?xi32>, !V, !V
}

// -----
/// Bytes are multiplied four at a time without VNNI too, but only by constants that cannot saturate.
// FOR: W, SUM, FOUND = -64, -65280, CHECK | 64, 65280, CHECK | -65, -66300, CHECK-NOT | 65, 66300, CHECK-NOT
// TARGETS: x86-64-v3 x86-64-v4
// OPTIONS: fast O1
// RUN: @f([[-1, -1, -1, -1]], [[0, 0, 0, 0]]) -> [[$SUM, 255, 510, 765]]
// AGREES: @f(random:Mx4, random:Mx4) with plain for M = 0..14
// PASS: emit
// $FOUND: pmadd{{.?}}ub
func.func @f(%x: tensor<?x4xi8>, %c: tensor<?x4xi32>) -> tensor<?x4xi32> {
  %w = arith.constant dense<[[$W, 1, 1, 1], [$W, 0, 1, 1], [$W, 0, 0, 1], [$W, 0, 0, 0]]> : tensor<4x4xi8>
  %wide = arith.extui %x : tensor<?x4xi8> to tensor<?x4xi32>
  %r = linalg.matmul ins(%wide, %w : tensor<?x4xi32>, tensor<4x4xi8>) outs(%c : tensor<?x4xi32>) -> tensor<?x4xi32>
  return %r : tensor<?x4xi32>
}
