// VERDICT: verified
// RUN: @f(100000) -> 100000
func.func @f(%n: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %n step %one iter_args(%count = %zero) -> index {
    %m = memref.alloca() : memref<64xindex>
    memref.store %count, %m[%one] : memref<64xindex>
    %old = memref.load %m[%one] : memref<64xindex>
    %new = arith.addi %old, %one : index
    scf.yield %new : index
  }
  return %r : index
}

// -----
// FOR: CALLEE = f | g
// OPTIONS: plain O0
// VERDICT: `func.call` & recursive
func.func @f() { call @$CALLEE() : () -> () return }
func.func @g() { call @f() : () -> () return }

// -----
// FOR: ALLOCA, WORDS = (%n) : memref<?xf32>, dynamic size | () : memref<70000xf32>, 256 KiB
//   | () {alignment = 1048576} : memref<f32>, 256 KiB
// OPTIONS: plain O0
// VERDICT: `memref.alloca` & $WORDS
func.func @f(%n: index) {
  %m = memref.alloca$ALLOCA
  return
}

// -----
/// Each fits, but not one on top of the other.
// OPTIONS: plain O0
// VERDICT: `func.call` & 256 KiB
func.func @f() {
  %m = memref.alloca() : memref<40000xf32>
  call @g() : () -> ()
  return
}
func.func private @g() {
  %m = memref.alloca() : memref<40000xf32>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `vector.broadcast` & 256 KiB
func.func @f(%x: f64) {
  %v = vector.broadcast %x : f64 to vector<65536xf64>
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.alloca` & follows a jump
func.func @f(%again: i1) {
  cf.br ^loop
^loop:
  %m = memref.alloca() : memref<4xf32>
  cf.cond_br %again, ^loop, ^end
^end:
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `affine.for` & unranked array in a loop
func.func @f(%any: memref<*xf32>, %m: memref<4xf32>, %n: index) {
  %r = affine.for %i = 0 to %n iter_args(%old = %any) -> memref<*xf32> {
    %new = memref.cast %m : memref<4xf32> to memref<*xf32>
    affine.yield %new : memref<*xf32>
  }
  return
}

// -----
// OPTIONS: plain O0
// VERDICT: `memref.reshape` & any rank
func.func @f(%m: memref<1xf32>, %shape: memref<?xindex>) {
  %r = memref.reshape %m(%shape) : (memref<1xf32>, memref<?xindex>) -> memref<*xf32>
  return
}
