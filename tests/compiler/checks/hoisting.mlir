/// A nest runs with no checks if its indices are all in bounds. If not, it runs up to the first that is not.
// RUN: @f([[1, 2, 3], [4, 5, 6]], [[0, 0]], 1, 2) -> arg1 = [[6, 8]]
// RUN: @f([[1, 2, 3], [4, 5, 6]], [[0, 0]], 0, 9) ->
// RUN: @f([[1, 2, 3], [4, 5, 6]], [[0, 0, 0]], 1, 3) fails: index 3 is out of bounds for axis 1
// RUN: @f([[1, 2, 3], [4, 5, 6]], [[0, 0], [0, 0]], 9, 2) fails: index 2 is out of bounds for axis 0
// PASS: hoist-checks
// CHECK: scf.if
// CHECK-NOT: mlir_memref.check
// CHECK: } else {
// CHECK: mlir_memref.check
func.func @f(%a: memref<?x?xi32>, %b: memref<?x?xi32>, %m: index, %n: index) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<?x?xi32>
      %y = affine.load %a[%i + 1, %j + 1] : memref<?x?xi32>
      %sum = arith.addi %x, %y : i32
      affine.store %sum, %b[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

// -----
/// `start + i * stride + j` for every sign, step and width, and where it wraps to a place in bounds.
// FOR: T, WIDEN, HALF = index, arith.index_cast, 4611686018427387904 | i32, arith.extsi, 1073741824
// RUN: @f([1, 2, 4, 8, 16, 32], 0, 2, 3, 1) -> 63
// RUN: @f([1, 2, 4, 8, 16, 32], 4, -2, 3, 1) -> 63
// RUN: @f([1, 2, 4, 8, 16, 32], 0, 2, 4, 2) -> 51
// RUN: @f([1, 2, 4, 8, 16, 32], 0, 2, 5, 2) fails: index 8 is out
// RUN: @f([1, 2, 4, 8, 16, 32], 1, 2, 3, 1) fails: index 6 is out
// RUN: @f([1, 2, 4, 8, 16, 32], 3, -2, 3, 1) fails: index -1 is out
// RUN: @f([1, 2, 4, 8, 16, 32], 0, $HALF, 5, 1) fails: index $HALF is out
// PASS: hoist-checks
// CHECK: scf.if
// CHECK-NOT: mlir_memref.check
// CHECK: } else {
func.func @f(%a: memref<?xi32>, %start: $T, %stride: $T, %n: $T, %step: $T) -> i32 {
  %c0 = arith.constant 0 : $T
  %c1 = arith.constant 1 : $T
  %c2 = arith.constant 2 : $T
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %n step %step iter_args(%outer = %zero) -> i32 : $T {
    %row = scf.for %j = %c0 to %c2 step %c1 iter_args(%sum = %outer) -> i32 : $T {
      %offset = arith.muli %i, %stride : $T
      %first = arith.addi %start, %offset : $T
      %place = arith.addi %first, %j : $T
      %wide = $WIDEN %place : $T to i64
      %index = arith.index_cast %wide : i64 to index
      %x = memref.load %a[%index] : memref<?xi32>
      %next = arith.addi %sum, %x : i32
      scf.yield %next : i32
    }
    scf.yield %row : i32
  }
  return %total : i32
}

// -----
/// Sums and products of counters and symbols, whose overflow is checked too.
// RUN: @f([1, 2, 4, 8], 2, 2) -> 15
// RUN: @f([1, 2, 4, 8], 2, 3) fails: index 4 is out
// RUN: @f([1, 2, 4, 8], 2, 9223372036854775807) fails: index 9223372036854775807 is out
// PASS: hoist-checks
// CHECK: scf.if
// CHECK-NOT: mlir_memref.check
// CHECK: } else {
func.func @f(%a: memref<?xi32>, %n: index, %stride: index) -> i32 {
  %zero = arith.constant 0 : i32
  %total = affine.for %i = 0 to %n iter_args(%outer = %zero) -> i32 {
    %row = affine.for %j = 0 to %n iter_args(%sum = %outer) -> i32 {
      %x = affine.load %a[%i * symbol(%stride) + %j] : memref<?xi32>
      %next = arith.addi %sum, %x : i32
      affine.yield %next : i32
    }
    affine.yield %row : i32
  }
  return %total : i32
}

// -----
/// In a triangle, `i - j` is checked before each row. An index from memory, or under a branch, keeps its check.
// RUN: @f([1, 2, 4], [2, 1, 0], 3) -> 32
// RUN: @f([1, 2, 4], [2, 1, 0, 0], 4) fails: index 3 is out
// RUN: @f([1, 2, 4], [2, 7, 0], 3) fails: index 7 is out
// PASS: hoist-checks
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK-COUNT-2: mlir_memref.check
// CHECK-NOT: mlir_memref.check
// CHECK: } else {
// CHECK-NEXT: scf.yield
func.func @f(%a: memref<?xi32>, %places: memref<?xindex>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %zero) -> i32 {
    %end = arith.addi %i, %c1 : index
    %row = scf.for %j = %c0 to %end step %c1 iter_args(%sum = %outer) -> i32 {
      %back = arith.subi %i, %j : index
      %x = memref.load %a[%back] : memref<?xi32>
      %place = memref.load %places[%j] : memref<?xindex>
      %y = memref.load %a[%place] : memref<?xi32>
      %both = arith.addi %x, %y : i32
      %has_left = arith.cmpi ne, %j, %c0 : index
      %term = scf.if %has_left -> i32 {
        %left = arith.subi %j, %c1 : index
        %z = memref.load %a[%left] : memref<?xi32>
        %all = arith.addi %both, %z : i32
        scf.yield %all : i32
      } else {
        scf.yield %both : i32
      }
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    scf.yield %row : i32
  }
  return %total : i32
}

// -----
/// With static sizes, nothing is copied.
// RUN: @f([1, 2, 3, 4]) -> arg0 = [1, 2, 2, 1]
// PASS: hoist-checks
// CHECK-LABEL: func.func @f
// CHECK-NOT: {{scf.if|mlir_memref.check}}
func.func @f(%a: memref<4xi32>) {
  affine.parallel (%i) = (0) to (2) {
    %x = affine.load %a[%i] : memref<4xi32>
    affine.store %x, %a[3 - %i] : memref<4xi32>
  }
  return
}

// -----
/// What was written before a failure stays written.
// RUN: @fill(6) fails: index 4 is out
// RUN: @last() -> 6
memref.global "private" @kept : memref<4xindex> = dense<0>
func.func @fill(%n: index) {
  %kept = memref.get_global @kept : memref<4xindex>
  affine.for %i = 0 to %n {
    affine.store %n, %kept[%i] : memref<4xindex>
  }
  return
}
func.func @last() -> index {
  %kept = memref.get_global @kept : memref<4xindex>
  %x = affine.load %kept[3] : memref<4xindex>
  return %x : index
}

// -----
/// The bounds of a loop that threads share may be too far apart to subtract.
// OPTIONS: threads=1,3
// RUN: @f([0, 0, 0], 1, 3) -> arg0 = [0, 1, 2]
// RUN: @f([0, 0, 0], 100, -9223372036854775800) -> arg0 = [0, 0, 0]
// RUN: @f([0, 0, 0], -9223372036854775800, 100) fails: index -9223372036854775800 is out
func.func @f(%a: memref<?xindex>, %start: index, %end: index) {
  affine.for %i = %start to %end {
    affine.store %i, %a[%i] : memref<?xindex>
  }
  return
}
