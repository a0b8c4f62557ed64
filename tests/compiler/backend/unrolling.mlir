/// The two inner loops may be unrolled, but the one around them would make too many copies.
// PASS: bound-unrolling
// CHECK: #llvm.loop_unroll<disable = true>
// CHECK: llvm.br {{.*}} {loop_annotation
// CHECK-NOT: llvm.br {{.*}} {loop_annotation
// RUN: @f([1, 2, 3, 4, 5, 6, 7, 8]) -> 2304
func.func @f(%a: memref<8xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %r = affine.for %i = 0 to 8 iter_args(%p = %zero) -> i32 {
    %s = affine.for %j = 0 to 64 step 8 iter_args(%q = %p) -> i32 {
      %t = affine.for %k = 0 to 8 iter_args(%sum = %q) -> i32 {
        %x = affine.load %a[%k] : memref<8xi32>
        %y = arith.addi %sum, %x : i32
        affine.yield %y : i32
      }
      affine.yield %t : i32
    }
    affine.yield %s : i32
  }
  return %r : i32
}

// -----

/// A small nest is left to LLVM when its bounds come from a call or an outer loop. A large one is not.
// FOR: SIZE, SUM, CHECK = 4, 6, CHECK-NOT | 100, 4950, CHECK
// PASS: bound-unrolling
// $CHECK: loop_annotation
// RUN: @f() -> $SUM
func.func private @pairs(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %c0) -> index {
    %s = scf.for %j = %c0 to %i step %c1 iter_args(%q = %p) -> index {
      %more = arith.addi %q, %c1 : index
      scf.yield %more : index
    }
    scf.yield %s : index
  }
  return %r : index
}
func.func @f() -> index {
  %n = arith.constant $SIZE : index
  %r = call @pairs(%n) : (index) -> index
  return %r : index
}

// -----

/// Jumps make loops too.
// PASS: bound-unrolling
// CHECK: llvm.cond_br
// CHECK-NOT: loop_annotation
// CHECK: llvm.icmp
// CHECK: llvm.cond_br {{.*}} {loop_annotation
// RUN: @f() -> 5700
func.func @f() -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 20 : index
  %rows = arith.constant 30 : index
  cf.br ^row(%c0, %c0 : index, index)
^row(%i: index, %before: index):
  cf.br ^column(%c0, %before : index, index)
^column(%j: index, %sum: index):
  %more = arith.addi %sum, %j : index
  %next_j = arith.addi %j, %c1 : index
  %in_row = arith.cmpi ult, %next_j, %size : index
  cf.cond_br %in_row, ^column(%next_j, %more : index, index), ^row_done
^row_done:
  %next_i = arith.addi %i, %c1 : index
  %has_rows = arith.cmpi ult, %next_i, %rows : index
  cf.cond_br %has_rows, ^row(%next_i, %more : index, index), ^done
^done:
  return %more : index
}

// -----

/// A loop of unknown length round a short fixed one will be innermost, and is left to LLVM.
// PASS: bound-unrolling
// CHECK-NOT: loop_annotation
// RUN: @f([[1, 2], [3, 4], [5, 6]]) -> 21
func.func @f(%a: memref<?x2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %rows = memref.dim %a, %c0 : memref<?x2xi32>
  %r = affine.for %i = 0 to %rows iter_args(%p = %zero) -> i32 {
    %s = affine.for %j = 0 to 2 iter_args(%sum = %p) -> i32 {
      %x = affine.load %a[%i, %j] : memref<?x2xi32>
      %y = arith.addi %sum, %x : i32
      affine.yield %y : i32
    }
    affine.yield %s : i32
  }
  return %r : i32
}
