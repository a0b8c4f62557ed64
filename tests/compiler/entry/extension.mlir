// ALONE: note-unsigned
// CHECK: func.func private @native(i1, i8, ui8 {llvm.zeroext}, i32)
// CHECK: func.func @unsigned(%{{.*}}: ui16) -> (ui16 {llvm.zeroext})
// PASS: entries
// CHECK-LABEL: llvm.func @native(%{{[a-z0-9]*}}: i1, %{{[a-z0-9]*}}: i8, %{{[a-z0-9]*}}: i8,
// CHECK: (i1 {llvm.zeroext}, i8 {llvm.signext}, i8 {llvm.zeroext}, i32)
// CHECK: llvm.func @unsigned({{.*}}) -> (i16 {llvm.zeroext})
// CHECK: llvm.func @f({{.*}}) -> (i1 {llvm.zeroext})
// CHECK: (i1 {llvm.zeroext}, i8 {llvm.signext})
// CHECK: llvm.return
func.func private @native(i1, i8, ui8, i32)
func.func @unsigned(%x: ui16) -> ui16 {
  return %x : ui16
}
func.func @f(%a: i1, %b: i8, %c: ui8, %d: i32, %address: !llvm.ptr) -> i1 {
  %pointer = builtin.unrealized_conversion_cast %address : !llvm.ptr to (i1, i8) -> ()
  call @native(%a, %b, %c, %d) : (i1, i8, ui8, i32) -> ()
  call_indirect %pointer(%a, %b) : (i1, i8) -> ()
  return %a : i1
}
