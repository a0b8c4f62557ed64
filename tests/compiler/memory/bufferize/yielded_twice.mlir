/// One tensor that comes out twice is two values: updating one leaves the other as it was.
// FOR: KIND = for | affine | while | if | switch | nested | call
// OPTIONS: library
// RUN: @f([1, 2], 2) -> [2, 4], [9, 4]
!T = tensor<2xi32>
func.func @f(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %a, %b = call @$KIND(%x, %n) : (!T, index) -> (!T, !T)
  %edited = tensor.insert %nine into %b[%c0] : !T
  return %a, %edited : !T, !T
}
func.func private @for(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (!T, !T) {
    %s = arith.addi %x, %x : !T
    scf.yield %s, %s : !T, !T
  }
  return %r#0, %r#1 : !T, !T
}
func.func private @affine(%x: !T, %n: index) -> (!T, !T) {
  %r:2 = affine.for %i = 1 to %n iter_args(%a = %x, %b = %x) -> (!T, !T) {
    %s = arith.addi %a, %b : !T
    affine.yield %s, %s : !T, !T
  }
  return %r#0, %r#1 : !T, !T
}
func.func private @while(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %r:3 = scf.while (%a = %x, %left = %n) : (!T, index) -> (!T, !T, index) {
    %goes_on = arith.cmpi ne, %left, %c0 : index
    scf.condition(%goes_on) %a, %a, %left : !T, !T, index
  } do {
  ^bb0(%a: !T, %b: !T, %left: index):
    %s = arith.addi %a, %b : !T
    scf.yield %s, %c0 : !T, index
  }
  return %r#0, %r#1 : !T, !T
}
func.func private @if(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %some = arith.cmpi ne, %n, %c0 : index
  %s = arith.addi %x, %x : !T
  %r:2 = scf.if %some -> (!T, !T) { scf.yield %s, %s : !T, !T } else { scf.yield %x, %s : !T, !T }
  return %r#0, %r#1 : !T, !T
}
func.func private @switch(%x: !T, %n: index) -> (!T, !T) {
  %r:2 = scf.index_switch %n -> !T, !T
  case 2 {
    %s = arith.addi %x, %x : !T
    scf.yield %s, %s : !T, !T
  }
  default { scf.yield %x, %x : !T, !T }
  return %r#0, %r#1 : !T, !T
}
func.func private @nested(%x: !T, %n: index) -> (!T, !T) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (!T, !T) {
    %is_last = arith.cmpi eq, %i, %c1 : index
    %next:2 = scf.if %is_last -> (!T, !T) {
      %s = arith.addi %a, %b : !T
      scf.yield %s, %s : !T, !T
    } else {
      scf.yield %b, %a : !T, !T
    }
    scf.yield %next#0, %next#1 : !T, !T
  }
  return %r#0, %r#1 : !T, !T
}
func.func private @call(%x: !T, %n: index) -> (!T, !T) attributes {no_inline} {
  %s = arith.addi %x, %x : !T
  return %s, %s : !T, !T
}
