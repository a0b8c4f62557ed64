/// A bias, a residual and an activation become part of the product, at any depth.
// TARGETS: x86-64-v4 aarch64 native
// OPTIONS: fast threads=1,3
// AGREES: @f(random:MxK, random:KxN, random:N, random:MxN, 2) with plain for M = 0..40, K = 0..20, N = 0..70
// AGREES: @f(random:50x1700, random:1700x90, random:90, random:50x90, 2) with plain
// AGREES: @f(random:1600x3, random:3x530, random:530, random:1600x530, 2) with plain
// PASS: epilogues
// CHECK: linalg.generic
// CHECK-SAME: kernel = "product"
// CHECK: arith.maximumf
// CHECK: arith.fptosi
// CHECK-NOT: linalg.generic
!M = tensor<?x?xf32>
#all = affine_map<(i, j) -> (i, j)>
func.func @f(%a: !M, %b: !M, %bias: tensor<?xf32>, %residual: !M, %floor: f32) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : !M
  %columns = tensor.dim %b, %c1 : !M
  %empty = tensor.empty(%rows, %columns) : !M
  %start = linalg.broadcast ins(%bias : tensor<?xf32>) outs(%empty : !M) dimensions = [0]
  %product = linalg.matmul ins(%a, %b : !M, !M) outs(%start : !M) -> !M
  %sum = arith.addf %product, %residual : !M
  %integers = tensor.empty(%rows, %columns) : tensor<?x?xi32>
  %r = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sum : !M) outs(%integers : tensor<?x?xi32>) {
  ^bb0(%x: f32, %unused: i32):
    %clamped = arith.maximumf %x, %floor : f32
    %whole = arith.fptosi %clamped : f32 to i32
    linalg.yield %whole : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// -----
/// An epilogue goes on past a reshape of unit axes, reads across the columns, and keeps its checks.
// OPTIONS: fast threads=2
// RUN: @f(zeros:20x20, zeros:20x20, zeros:20x20) fails: zero
// AGREES: @g(random:20x20, random:20x20, random:20x20) with plain
// PASS: epilogues
// CHECK: kernel = "product"
// CHECK-NOT: expand_shape
!M = tensor<20x20xi32>
!Wide = tensor<1x20x20xi32>
func.func @f(%a: !M, %b: !M, %c: !M) -> !Wide {
  %zeros = arith.constant dense<0> : !M
  %product = linalg.matmul ins(%a, %b : !M, !M) outs(%zeros : !M) -> !M
  %wide = tensor.expand_shape %product [[0, 1], [2]] output_shape [1, 20, 20] : !M into !Wide
  %empty = tensor.empty() : !Wide
  %r = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"], indexing_maps = [
      affine_map<(u, i, j) -> (u, i, j)>, affine_map<(u, i, j) -> (j, i)>, affine_map<(u, i, j) -> (u, i, j)>]}
      ins(%wide, %c : !Wide, !M) outs(%empty : !Wide) {
  ^bb0(%x: i32, %y: i32, %unused: i32):
    %quotient = arith.divsi %x, %y : i32
    linalg.yield %quotient : i32
  } -> !Wide
  return %r : !Wide
}
func.func @g(%a: !M, %b: !M, %c: !M) -> !Wide {
  %five = arith.constant dense<5> : !M
  %positive = arith.addi %c, %five : !M
  %r = call @f(%a, %b, %positive) : (!M, !M, !M) -> !Wide
  return %r : !Wide
}

// -----
/// An epilogue may ignore the sum.
// OPTIONS: fast O1
// AGREES: @f(random:20xK, random:Kx20, random:20x20) with plain for K = 0..3
!M = tensor<20x20xi32>
func.func @f(%a: tensor<20x?xi32>, %b: tensor<?x20xi32>, %c: !M) -> !M {
  %zeros = arith.constant dense<0> : !M
  %product = linalg.matmul ins(%a, %b : tensor<20x?xi32>, tensor<?x20xi32>) outs(%zeros : !M) -> !M
  %empty = tensor.empty() : !M
  %r = linalg.map ins(%product, %c : !M, !M) outs(%empty : !M) (%x: i32, %y: i32, %unused: i32) {
    %none = arith.subi %x, %x : i32
    %same = arith.addi %none, %y : i32
    linalg.yield %same : i32
  }
  return %r : !M
}
