/// Any number of rows of any length.
// FOR: T, ERROR = f32, 1e-6 | f64, 1e-14
// OPTIONS: threads=1,3
// AGREES: @f(fractions:BxMxN) with plain for B = 0..5, M = 0..40, N = 0..600 within $ERROR
// AGREES: @f(fractions:2x3x20000) with plain within $ERROR
// PASS: block-rows
// CHECK-NOT: arith.maxnumf
// CHECK: scf.for
// CHECK: arith.maxnumf
// CHECK: math.exp
// CHECK: arith.divf
// CHECK: mlir_memref.blocks
!T = tensor<?x?x?x$T>
func.func @f(%x: !T) -> !T {
  %r = linalg.softmax dimension(2) ins(%x : !T) outs(%x : !T) -> !T
  return %r : !T
}

// -----
/// Along another axis a row is all that follows it. What fits the cache, or has no axis outside its
/// rows, is left whole. Blocks do not change the arithmetic.
// FOR: SHAPE, AXIS, LOOP = 7x100x130, 1, CHECK | 7x100x130, 0, CHECK-NOT | 7x10x130, 2, CHECK-NOT
// OPTIONS: exact
// AGREES: @f(fractions:$SHAPE) with plain
// PASS: block-rows
// $LOOP: mlir_memref.blocks
// CHECK: return
!T = tensor<$SHAPExf32>
func.func @f(%x: !T) -> !T {
  %r = linalg.softmax dimension($AXIS) ins(%x : !T) outs(%x : !T) -> !T
  return %r : !T
}

// -----
/// A normalisation that also returns its sums, and whose last block is shorter. It counts its rows,
/// which are several axes on the way in.
// OPTIONS: threads=1,3
// AGREES: @f(random:3x101x400, random:400, random:3) with plain
// PASS: block-rows
// CHECK: scf.for
// CHECK-NOT: tensor.collapse_shape
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<?x400xi32>)
// CHECK: mlir_memref.blocks
#all = affine_map<(i, j) -> (i, j)>
!Cube = tensor<3x101x400xi32>
!Rows = tensor<303x400xi32>
func.func @f(%x: !Cube, %gains: tensor<400xi32>, %biases: tensor<3xi32>) -> (!Rows, tensor<303xi32>) {
  %spread = linalg.broadcast ins(%biases : tensor<3xi32>) outs(%x : !Cube) dimensions = [1, 2]
  %biased = arith.addi %x, %spread : !Cube
  %rows = tensor.collapse_shape %biased [[0, 1], [2]] : !Cube into !Rows
  %zeros = arith.constant dense<0> : tensor<303xi32>
  %sums = linalg.reduce { arith.addi } ins(%rows : !Rows) outs(%zeros : tensor<303xi32>) dimensions = [1]
  %column = tensor.expand_shape %sums [[0, 1]] output_shape [303, 1] : tensor<303xi32> into tensor<303x1xi32>
  %r = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (j)>, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%rows, %column, %gains : !Rows, tensor<303x1xi32>, tensor<400xi32>) outs(%rows : !Rows) {
  ^bb0(%in: i32, %sum: i32, %gain: i32, %unused: i32):
    %i = linalg.index 0 : index
    %number = arith.index_cast %i : index to i32
    %centred = arith.subi %in, %sum : i32
    %scaled = arith.muli %centred, %gain : i32
    %marked = arith.addi %scaled, %number : i32
    linalg.yield %marked : i32
  } -> !Rows
  return %r, %sums : !Rows, tensor<303xi32>
}

// -----
/// Here an element needs the sums of two rows, so no row can be finished alone.
// AGREES: @f(random:NxN, random:N) with plain for N = 0..200
// PASS: block-rows
// CHECK-NOT: scf.for
// CHECK: return
!M = tensor<?x?xi32>
func.func @f(%x: !M, %start: tensor<?xi32>) -> !M {
  %sums = linalg.reduce { arith.addi } ins(%x : !M) outs(%start : tensor<?xi32>) dimensions = [1]
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%sums, %sums : tensor<?xi32>, tensor<?xi32>) outs(%x : !M) {
  ^bb0(%own: i32, %other: i32, %unused: i32):
    %difference = arith.subi %own, %other : i32
    linalg.yield %difference : i32
  } -> !M
  return %r : !M
}

// -----
/// Each size here is chosen from the one before. Tracing the last must not look at each one twice.
// RUN: @f([[0, 0], [1, 1]]) -> [[0.5, 0.5], [0.5, 0.5]]
// PASS: block-rows
// CHECK: mlir_memref.blocks
!M = tensor<?x2xf32>
func.func @f(%x: !M) -> !M {
  %c0 = arith.constant 0 : index
  %s0 = tensor.dim %x, %c0 : !M
  %t0 = arith.cmpi slt, %s0, %c0 : index  %s1 = arith.select %t0, %c0, %s0 : index
  %t1 = arith.cmpi slt, %s1, %c0 : index  %s2 = arith.select %t1, %c0, %s1 : index
  %t2 = arith.cmpi slt, %s2, %c0 : index  %s3 = arith.select %t2, %c0, %s2 : index
  %t3 = arith.cmpi slt, %s3, %c0 : index  %s4 = arith.select %t3, %c0, %s3 : index
  %t4 = arith.cmpi slt, %s4, %c0 : index  %s5 = arith.select %t4, %c0, %s4 : index
  %t5 = arith.cmpi slt, %s5, %c0 : index  %s6 = arith.select %t5, %c0, %s5 : index
  %t6 = arith.cmpi slt, %s6, %c0 : index  %s7 = arith.select %t6, %c0, %s6 : index
  %t7 = arith.cmpi slt, %s7, %c0 : index  %s8 = arith.select %t7, %c0, %s7 : index
  %t8 = arith.cmpi slt, %s8, %c0 : index  %s9 = arith.select %t8, %c0, %s8 : index
  %t9 = arith.cmpi slt, %s9, %c0 : index  %s10 = arith.select %t9, %c0, %s9 : index
  %t10 = arith.cmpi slt, %s10, %c0 : index  %s11 = arith.select %t10, %c0, %s10 : index
  %t11 = arith.cmpi slt, %s11, %c0 : index  %s12 = arith.select %t11, %c0, %s11 : index
  %t12 = arith.cmpi slt, %s12, %c0 : index  %s13 = arith.select %t12, %c0, %s12 : index
  %t13 = arith.cmpi slt, %s13, %c0 : index  %s14 = arith.select %t13, %c0, %s13 : index
  %t14 = arith.cmpi slt, %s14, %c0 : index  %s15 = arith.select %t14, %c0, %s14 : index
  %t15 = arith.cmpi slt, %s15, %c0 : index  %s16 = arith.select %t15, %c0, %s15 : index
  %t16 = arith.cmpi slt, %s16, %c0 : index  %s17 = arith.select %t16, %c0, %s16 : index
  %t17 = arith.cmpi slt, %s17, %c0 : index  %s18 = arith.select %t17, %c0, %s17 : index
  %t18 = arith.cmpi slt, %s18, %c0 : index  %s19 = arith.select %t18, %c0, %s18 : index
  %t19 = arith.cmpi slt, %s19, %c0 : index  %s20 = arith.select %t19, %c0, %s19 : index
  %t20 = arith.cmpi slt, %s20, %c0 : index  %s21 = arith.select %t20, %c0, %s20 : index
  %t21 = arith.cmpi slt, %s21, %c0 : index  %s22 = arith.select %t21, %c0, %s21 : index
  %t22 = arith.cmpi slt, %s22, %c0 : index  %s23 = arith.select %t22, %c0, %s22 : index
  %t23 = arith.cmpi slt, %s23, %c0 : index  %s24 = arith.select %t23, %c0, %s23 : index
  %empty = tensor.empty(%s24) : !M
  %copy = linalg.add ins(%x, %x : !M, !M) outs(%empty : !M) -> !M
  %r = linalg.softmax dimension(1) ins(%copy : !M) outs(%empty : !M) -> !M
  return %r : !M
}
