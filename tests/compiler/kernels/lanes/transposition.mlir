/// From NCHW to NHWC and back, for elements of every size.
// FOR: T = i8 | f16 | f32 | f64 | complex<f32> | i1
// TARGETS: x86-64 x86-64-v3 x86-64-v4 aarch64
// OPTIONS: fast O1
// AGREES: @f(random:2xCxHx3, zeros:2xHx3xC) with plain for C = 0..140, H = 0..30
// AGREES: @g(random:2xHx3xC, zeros:2xCxHx3) with plain for C = 0..140, H = 0..30
// PASS: emit
// CHECK: vector.shuffle
// CHECK: func.func
// CHECK: vector.shuffle
!Planes = tensor<2x?x?x3x$T>
!Pixels = tensor<2x?x3x?x$T>
func.func @f(%x: !Planes, %into: !Pixels) -> !Pixels {
  %r = linalg.transpose ins(%x : !Planes) outs(%into : !Pixels) permutation = [0, 2, 3, 1]
  return %r : !Pixels
}
func.func @g(%x: !Pixels, %into: !Planes) -> !Planes {
  %r = linalg.transpose ins(%x : !Pixels) outs(%into : !Planes) permutation = [0, 3, 1, 2]
  return %r : !Planes
}

// -----
/// A tile shrinks to fit, and colours are left to LLVM. The body converts, and updates in place.
// FOR: M, N = 3, 100 | 100, 3 | 8, 12 | 49, 1024 | 700, 650
// OPTIONS: threads=1,3
// AGREES: @f(random:$Nx$M, random:$M, random:$Mx$N) with plain
func.func @f(%x: memref<$Nx$Mxi16>, %scales: memref<$Mxf32>, %sums: memref<$Mx$Nxf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x, %scales : memref<$Nx$Mxi16>, memref<$Mxf32>) outs(%sums : memref<$Mx$Nxf32>) {
  ^bb0(%in: i16, %scale: f32, %old: f32):
    %real = arith.sitofp %in : i16 to f32
    %scaled = arith.mulf %real, %scale : f32
    %new = arith.addf %old, %scaled : f32
    linalg.yield %new : f32
  }
  return
}
