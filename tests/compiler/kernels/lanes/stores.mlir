/// The last vector of a row overlaps the one before, and must not update those elements twice.
// FOR: T, OP = f32, addf | i8, subi | f64, mulf | i1, xori | bf16, addf
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: O1
// AGREES: @f(random:N, random:MxN) with plain for M = 0..3, N = 0..150
// PASS: emit
// CHECK: vector.store
func.func @f(%row: memref<?x$T>, %m: memref<?x?x$T>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%row : memref<?x$T>) outs(%m : memref<?x?x$T>) {
  ^bb0(%in: $T, %old: $T):
    %new = arith.$OP %old, %in : $T
    linalg.yield %new : $T
  }
  return
}

// -----
/// Short rows are joined, and threads share a long one in pieces. This is how ONNX quantises.
// OPTIONS: threads=1,3
// AGREES: @f(fractions:Mx7x3, 0.004) with plain for M = 0..9000
// PASS: emit
// CHECK: math.roundeven {{.*}} : vector<32xf32>
// CHECK: arith.fptoui {{.*}} to vector<32xi8>
func.func @f(%x: tensor<?x7x3xf32>, %scale: f32) -> tensor<?x7x3xi8> {
  %c0 = arith.constant 0 : index
  %low = arith.constant 0.0 : f32
  %high = arith.constant 255.0 : f32
  %count = tensor.dim %x, %c0 : tensor<?x7x3xf32>
  %empty = tensor.empty(%count) : tensor<?x7x3xi8>
  %r = linalg.map ins(%x : tensor<?x7x3xf32>) outs(%empty : tensor<?x7x3xi8>) (%in: f32, %unused: i8) {
    %scaled = arith.divf %in, %scale : f32
    %whole = math.roundeven %scaled : f32
    %above = arith.maximumf %whole, %low : f32
    %within = arith.minimumf %above, %high : f32
    %byte = arith.fptoui %within : f32 to i8
    linalg.yield %byte : i8
  }
  return %r : tensor<?x7x3xi8>
}

// -----
/// A function is worth gathering its operands for. Large angles go to libm, lane by lane.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// AGREES: @f(fractions:2N, 3, zeros:N) with plain for N = 0..70 within 1e-6
// AGREES: @f(fractions:2N, 1e6, zeros:N) with plain for N = 0..70 within 1e-6
// PASS: emit
// CHECK: vector.from_elements
// CHECK: math.sin {{.*}} : vector<
// PASS: approximate
// CHECK-NOT: math.sin {{.*}} : vector<
// CHECK: llvm.intr.expect
func.func @f(%x: tensor<?xf32>, %scale: f32, %into: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (2 * i + 1)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<?xf32>) outs(%into : tensor<?xf32>) {
  ^bb0(%in: f32, %unused: f32):
    %angle = arith.mulf %in, %scale : f32
    %sine, %cosine = math.sincos %angle : f32
    %sum = arith.addf %sine, %cosine : f32
    linalg.yield %sum : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----
/// `bf16` is rounded with no call: ties go to the even one, and NaN stays NaN.
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// RUN: @f([1.00390625, 1.01171875, 1.004, -0, nan, 3.4e38, -inf, 1e-45], 1) -> [1, 1.015625, 1.0078125, -0, nan, inf, -inf, 0]
// AGREES: @g(fractions:N, fractions:N) with plain for N = 0..3000
// PASS: approximate
// CHECK-NOT: arith.{{truncf|extf|divf|mulf|subf}} {{.*}}xbf16>
// CHECK: arith.trunci
// CHECK-NOT: arith.{{truncf|extf|divf|mulf|subf}} {{.*}}xbf16>
func.func @f(%x: tensor<8xf32>, %scale: bf16) -> tensor<8xbf16> {
  %short = arith.truncf %x : tensor<8xf32> to tensor<8xbf16>
  %scales = tensor.splat %scale : tensor<8xbf16>
  %r = arith.mulf %short, %scales : tensor<8xbf16>
  return %r : tensor<8xbf16>
}
func.func @g(%x: tensor<?xbf16>, %y: tensor<?xbf16>) -> tensor<?xbf16> {
  %ratio = arith.divf %x, %y : tensor<?xbf16>
  %r = arith.subf %ratio, %x : tensor<?xbf16>
  return %r : tensor<?xbf16>
}
