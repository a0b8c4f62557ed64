/// A memory space means nothing, wherever it stands.
// FOR: S = 1 | #gpu.address_space<workgroup> | "sram"
// OPTIONS: fast plain library
// VERDICT: verified
// RUN: @f([1, 2, 3]) -> [11, 24, 39], arg0 = [1, 4, 9]
// PASS: plain-types
// CHECK: @f(%arg0: memref<?xi32>) -> memref<3xi32>
memref.global "private" constant @tens : memref<3xi32, $S> = dense<[10, 20, 30]>

func.func private @square(%m: memref<*xi32, $S>) {
  %r = memref.cast %m : memref<*xi32, $S> to memref<3xi32, $S>
  %t = memref.alloca() : memref<3xi32, $S>
  memref.copy %r, %t : memref<3xi32, $S> to memref<3xi32, $S>
  linalg.mul ins(%t, %t : memref<3xi32, $S>, memref<3xi32, $S>) outs(%r : memref<3xi32, $S>)
  return
}

func.func @f(%m: memref<?xi32, $S>) -> memref<3xi32, $S> {
  %any = memref.cast %m : memref<?xi32, $S> to memref<*xi32, $S>
  call @square(%any) : (memref<*xi32, $S>) -> ()
  %plain = memref.memory_space_cast %m : memref<?xi32, $S> to memref<?xi32>
  %tens = memref.get_global @tens : memref<3xi32, $S>
  %r = memref.alloc() : memref<3xi32, $S>
  linalg.add ins(%plain, %tens : memref<?xi32>, memref<3xi32, $S>) outs(%r : memref<3xi32, $S>)
  return %r : memref<3xi32, $S>
}

// -----
// RUN: @quantize([-1, 0, 2.5]) -> [126, 128, 133]
// RUN: @dequantize([[1, 2], [3, 4]]) -> [[0, 1], [1, 2]]
// RUN: @stored([200, 3]) -> [-56, 3]
// RUN: @round_trip([1.6, 20]) -> [1.5, 3.5]
// RUN: @constant() -> [200, 1]
// RUN: @rescale([-3, 7, 127]) -> [4, 9, 69]
!Byte = !quant.uniform<u8:f32, 0.5:128>
!ByColumn = !quant.uniform<i8:f32:1, {0.5:1, 0.5}>
!In = tensor<3x!quant.uniform<i8:f32, 0.05:-3>>
!Out = tensor<3x!quant.uniform<i8:f32, 0.1:4>>
func.func @quantize(%x: tensor<?xf32>) -> tensor<?x!Byte> {
  %q = quant.qcast %x : tensor<?xf32> to tensor<?x!Byte>
  return %q : tensor<?x!Byte>
}

func.func @dequantize(%q: tensor<2x2x!ByColumn>) -> tensor<2x2xf32> {
  %x = quant.dcast %q : tensor<2x2x!ByColumn> to tensor<2x2xf32>
  return %x : tensor<2x2xf32>
}

func.func @round_trip(%x: tensor<2xf32>) -> tensor<2xf32> {
  %q = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.uniform<u8<0:7>:f32, 0.5>>
  %y = quant.dcast %q : tensor<2x!quant.uniform<u8<0:7>:f32, 0.5>> to tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func @stored(%q: tensor<2x!Byte>) -> tensor<2xi8> {
  %x = quant.scast %q : tensor<2x!Byte> to tensor<2xi8>
  return %x : tensor<2xi8>
}

func.func @constant() -> tensor<2x!Byte> {
  %q = "tosa.const"() <{values = dense<[200, 1]> : tensor<2xui8>}> : () -> tensor<2x!Byte>
  return %q : tensor<2x!Byte>
}

func.func @rescale(%x: !In) -> !Out {
  %half = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %from = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %to = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %half, %shift, %from, %to
      {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (!In, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> !Out
  return %y : !Out
}

// -----
/// A number that the storage cannot hold is clamped, with or without narrower bounds.
// FOR: F = f16 | f32 | f64
// RUN: @signed([1000, -1000, inf, -inf, 65, 65.5, -62.5, -63, -1.25]) -> [127, -128, 127, -128, 127, 127, -128, -128, -5]
// RUN: @by_column([[300, 600], [-2, -2], [10, 10]]) -> [[200, 200], [1, 1], [23, 5]]
// RUN: @scalar(60000) -> 15, 2147483647
// RUN: @scalar(-60000) -> 0, -2147483648
// RUN: @scalar(0.5) -> 8, 32768
// RUN: @own(2.5) -> 2, 5
// VERDICT: verified
!Signed = tensor<?x!quant.uniform<i8:$F, 0.5:-3>>
!ByColumn = tensor<?x2x!quant.uniform<u8<1:200>:$F:1, {0.5:3, 2.0}>>
!Nibble = !quant.uniform<u4:$F, 1.0:8>
!Word = !quant.uniform<i32:$F, 1.52587890625e-05>
func.func @signed(%x: tensor<?x$F>) -> !Signed {
  %q = quant.qcast %x : tensor<?x$F> to !Signed
  return %q : !Signed
}

func.func @by_column(%x: tensor<?x2x$F>) -> !ByColumn {
  %q = quant.qcast %x : tensor<?x2x$F> to !ByColumn
  return %q : !ByColumn
}

func.func @scalar(%x: $F) -> (!Nibble, !Word) {
  %nibble = quant.qcast %x : $F to !Nibble
  %word = quant.qcast %x : $F to !Word
  return %nibble, %word : !Nibble, !Word
}

func.func @own(%x: $F) -> (i64, !quant.uniform<i8:$F, 0.5>) {
  %own = arith.fptosi %x : $F to i64
  %q = quant.qcast %x : $F to !quant.uniform<i8:$F, 0.5>
  return %own, %q : i64, !quant.uniform<i8:$F, 0.5>
}

// -----
// OPTIONS: fast plain custom=convert-to-llvm
// RUN: @f([1, 2, 3], 4294967296) -> 4294967299
// PASS: data-layout
// CHECK-NOT: dlti
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64, !llvm.ptr = dense<32> : vector<4xi64>>} {
  func.func @f(%m: memref<?xf32>, %n: index) -> index {
    %c0 = arith.constant 0 : index
    %size = memref.dim %m, %c0 : memref<?xf32>
    %sum = arith.addi %size, %n : index
    return %sum : index
  }
}

// -----
/// Lowering a cast folds nothing round it, and a type with no storage stops no other function.
// RUN: @f(1, [7], 1, 1e20) -> 2, [7, 7, 7], 0
!Q = !quant.uniform<i8:f32, 0.5>
func.func @f(%x: f32, %t: tensor<?xi32>, %a: complex<f32>, %b: complex<f32>) -> (!Q, tensor<?xi32>, complex<f32>) {
  %q = quant.qcast %x : f32 to !Q
  %zeros = "tosa.const"() <{values = dense<0> : tensor<3xi32>}> : () -> tensor<3xi32>
  %broadcast = tosa.add %t, %zeros : (tensor<?xi32>, tensor<3xi32>) -> tensor<?xi32>
  %sum = complex.add %a, %b : complex<f32>
  %lost = complex.sub %sum, %b : complex<f32>
  return %q, %broadcast, %lost : !Q, tensor<?xi32>, complex<f32>
}

func.func @calibrated(%t: tensor<2x!quant.calibrated<f32<-1.0:1.0>>>) { return }

// -----
/// The verdict names the cast, and not what it becomes.
// FOR: Q = !quant.uniform<i8:f32, 0.5> | !quant.uniform<i8:f32:0, {0.5, 0.5}>
// RUN: @f([1, 2]) -> [0.5, 1]
// VERDICT: `quant.dcast` & of an unranked tensor
func.func @f(%q: tensor<*x$Q>) -> tensor<*xf32> {
  %x = quant.dcast %q : tensor<*x$Q> to tensor<*xf32>
  return %x : tensor<*xf32>
}
