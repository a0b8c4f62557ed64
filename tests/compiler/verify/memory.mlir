// VERDICT: verified
// RUN: @f([1, 2]) -> [2, 4]
func.func @f(%t: tensor<2xf32>) -> tensor<2xf32> {
  %m = memref.alloc() : memref<2xf32>
  %place = bufferization.to_tensor %m restrict writable : memref<2xf32> to tensor<2xf32>
  %r = linalg.add ins(%t, %t : tensor<2xf32>, tensor<2xf32>) outs(%place : tensor<2xf32>) -> tensor<2xf32>
  memref.dealloc %m : memref<2xf32>
  return %r : tensor<2xf32>
}

// -----
/// Uses after a free: direct, of a view, of a tensor, a second free, and by returning.
// FOR: USE = %x = memref.load %m[] : memref<f32> | %x = memref.load %view[] : memref<f32, strided<[], offset: ?>>
//   | %x = tensor.extract %t[] : tensor<f32> | memref.dealloc %m : memref<f32> | func.call @use(%m) : (memref<f32>) -> ()
// OPTIONS: plain O0
// VERDICT: `memref.dealloc` & not plainly the last use
func.func private @use(%m: memref<f32>) { return }
func.func @f() {
  %m = memref.alloc() : memref<f32>
  %view = memref.cast %m : memref<f32> to memref<f32, strided<[], offset: ?>>
  %t = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  memref.dealloc %m : memref<f32>
  $USE
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.dealloc` & not plainly the last use
func.func @f(%n: index) {
  %m = memref.alloc() : memref<f32>
  affine.for %i = 0 to %n {
    memref.dealloc %m : memref<f32>
  }
  return
}

// -----
/// A constant may be read, and returned to Rust, which copies it.
// VERDICT: verified
// RUN: @f() -> 7, 7
memref.global constant @k : memref<f32> = dense<7.0>
func.func @f() -> (f32, memref<f32>) {
  %k = memref.get_global @k : memref<f32>
  %x = memref.load %k[] : memref<f32>
  return %x, %k : f32, memref<f32>
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.get_global` & may then be written
memref.global constant @k : memref<f32> = dense<7.0>
func.func private @set(%x: f32, %m: memref<f32>) {
  memref.store %x, %m[] : memref<f32>
  return
}
func.func @f(%x: f32, %c: i1, %m: memref<f32>) {
  %k = memref.get_global @k : memref<f32>
  %either = arith.select %c, %k, %m : memref<f32>
  call @set(%x, %either) : (f32, memref<f32>) -> ()
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.get_global` & may then be written
memref.global constant @k : memref<f32> = dense<7.0>
func.func @get() -> memref<f32> {
  %k = memref.get_global @k : memref<f32>
  return %k : memref<f32>
}
func.func @f(%x: f32) {
  %k = call @get() : () -> memref<f32>
  memref.store %x, %k[] : memref<f32>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `bufferization.to_buffer` & read_only
func.func @f(%t: tensor<f32>, %x: f32) {
  %m = bufferization.to_buffer %t read_only : tensor<f32> to memref<f32>
  memref.store %x, %m[] : memref<f32>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.view` & do not fill them
func.func @f(%bytes: memref<4xi8>, %start: index) {
  %flags = memref.view %bytes[%start][] : memref<4xi8> to memref<4xi1>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.copy` & overlap
func.func @f(%bytes: memref<64xi8>, %i: index, %j: index) {
  %a = memref.view %bytes[%i][] : memref<64xi8> to memref<32xi8>
  %b = memref.view %bytes[%j][] : memref<64xi8> to memref<32xi8>
  memref.copy %a, %b : memref<32xi8> to memref<32xi8>
  return
}
