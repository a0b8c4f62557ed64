/// A chain of dynamic TOSA broadcasts each axis of each argument once.
// PASS: drop-broadcasts
// CHECK-COUNT-4: scf.if
// CHECK-NOT: scf.if
// RUN: @f([[1, 2, 3], [4, 5, 6]], [[1, 0, -1], [2, 3, 4]]) -> [[21, 2, -17], [44, 65, 86]]
// RUN: @f([[1, 2, 3]], [[1], [2]]) -> [[21, 22, 23], [41, 42, 43]]
// RUN: @f([[1], [2]], [[3]]) -> [[61], [62]]
// RUN: @f([[5]], [[1, 0, -1], [2, 3, 4]]) -> [[25, 5, -15], [45, 65, 85]]
// RUN: @f(random:2x3, random:2x2) fails: size 2
!T = tensor<?x?xf32>
func.func @f(%v0: !T, %w: !T) -> !T {
  %v1 = tosa.add %v0, %w : (!T, !T) -> !T
  %v2 = tosa.add %v1, %w : (!T, !T) -> !T
  %v3 = tosa.add %v2, %w : (!T, !T) -> !T
  %v4 = tosa.add %v3, %w : (!T, !T) -> !T
  %v5 = tosa.add %v4, %w : (!T, !T) -> !T
  %v6 = tosa.add %v5, %w : (!T, !T) -> !T
  %v7 = tosa.add %v6, %w : (!T, !T) -> !T
  %v8 = tosa.add %v7, %w : (!T, !T) -> !T
  %v9 = tosa.add %v8, %w : (!T, !T) -> !T
  %v10 = tosa.add %v9, %w : (!T, !T) -> !T
  %v11 = tosa.add %v10, %w : (!T, !T) -> !T
  %v12 = tosa.add %v11, %w : (!T, !T) -> !T
  %v13 = tosa.add %v12, %w : (!T, !T) -> !T
  %v14 = tosa.add %v13, %w : (!T, !T) -> !T
  %v15 = tosa.add %v14, %w : (!T, !T) -> !T
  %v16 = tosa.add %v15, %w : (!T, !T) -> !T
  %v17 = tosa.add %v16, %w : (!T, !T) -> !T
  %v18 = tosa.add %v17, %w : (!T, !T) -> !T
  %v19 = tosa.add %v18, %w : (!T, !T) -> !T
  %v20 = tosa.add %v19, %w : (!T, !T) -> !T
  return %v20 : !T
}
