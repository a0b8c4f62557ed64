/// A custom pipeline that bufferizes with upstream's pass gets values too.
// OPTIONS: custom=convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops},convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts
// RUN: @twice([1, 2]) -> [2, 4], [9, 4]
// RUN: @captured([1, 2]) -> [4, 2]
// PASS: guard-one-shot
// CHECK-COUNT-2: bufferization.alloc_tensor() copy
!T = tensor<2xi32>
func.func private @both(%x: !T) -> (!T, !T) {
  %s = arith.addi %x, %x : !T
  return %s, %s : !T, !T
}
func.func @twice(%x: !T) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %a, %b = call @both(%x) : (!T) -> (!T, !T)
  %edited = tensor.insert %nine into %b[%c0] : !T
  return %a, %edited : !T, !T
}
func.func @captured(%x: !T) -> !T {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %t = arith.addi %x, %x : !T
  %r = tensor.generate {
  ^bb0(%i: index):
    %rest = tensor.insert %zero into %t[%i] : !T
    %first = tensor.extract %rest[%c0] : !T
    %second = tensor.extract %rest[%c1] : !T
    %sum = arith.addi %first, %second : i32
    tensor.yield %sum : i32
  } : !T
  return %r : !T
}
