//! Modules whose `@main(%n: index) -> f32` works `%n` times.

/// Modules that make a temporary in each iteration, and so need no more memory for more of them.
pub fn with_temporaries() -> [(&'static str, String); 5] {
    [
        ("tensor_loop", main(TENSOR_LOOP) + UNRELATED_DEALLOC),
        ("memref_loop", main(MEMREF_LOOP)),
        ("cf_loop", main(CF_LOOP)),
        ("forall", main(IF_IN_FORALL)),
        ("global", main(WITH_GLOBAL) + GLOBAL),
    ]
}

pub fn frees_in_order() -> String {
    main(
        "%list = memref.alloc(%n) : memref<?xmemref<4xf32>>
         scf.for %i = %c0 to %n step %c1 {
           %buffer = memref.alloc() : memref<4xf32>
           memref.store %buffer, %list[%i] : memref<?xmemref<4xf32>>
         }
         scf.for %i = %c0 to %n step %c1 {
           %buffer = memref.load %list[%i] : memref<?xmemref<4xf32>>
           memref.dealloc %buffer : memref<4xf32>
         }
         return %one : f32",
    )
}

fn main(body: &str) -> String {
    format!(
        "!T = tensor<?xf32> !M = memref<?xf32>
         func.func @main(%n: index) -> f32 {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %size = arith.constant 10000 : index
           %one = arith.constant 1.0 : f32
           {body}
         }}"
    )
}

const TENSOR_LOOP: &str = "
    %ones = tensor.splat %one[%size] : !T
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%t = %ones) -> !T {
      %head = tensor.extract_slice %t[0] [1] [1] : !T to tensor<1xf32>
      %tail = tensor.extract_slice %t[1] [9999] [1] : !T to tensor<9999xf32>
      %turned = tensor.concat dim(0) %tail, %head : (tensor<9999xf32>, tensor<1xf32>) -> !T
      scf.yield %turned : !T
    }
    %first = tensor.extract %last[%c0] : !T
    return %first : f32";

const UNRELATED_DEALLOC: &str = "
    func.func @unrelated(%m: !M, %n: index) {
      %a = memref.alloc(%n) : !M
      memref.copy %a, %m : !M to !M
      memref.dealloc %a : !M
      return
    }";

const MEMREF_LOOP: &str = "
    %start = memref.alloc(%size) : !M
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %start) -> !M {
      %new = memref.alloc(%size) : !M
      linalg.exp ins(%old : !M) outs(%new : !M)
      scf.yield %new : !M
    }
    %first = memref.load %last[%c0] : !M
    return %first : f32";

const CF_LOOP: &str = "
    cf.br ^again(%c0, %one : index, f32)
  ^again(%i: index, %x: f32):
    %scratch = memref.alloc(%size) : !M
    linalg.fill ins(%x : f32) outs(%scratch : !M)
    %at = arith.remui %i, %size : index
    %y = memref.load %scratch[%at] : !M
    %j = arith.addi %i, %c1 : index
    %more = arith.cmpi ult, %j, %n : index
    cf.cond_br %more, ^again(%j, %y : index, f32), ^done
  ^done:
    return %y : f32";

const IF_IN_FORALL: &str = "
    %out = memref.alloc(%size) : !M
    scf.forall (%i) in (%n) {
      %at = arith.remui %i, %size : index
      %is_later = arith.cmpi ugt, %i, %c0 : index
      %t = scf.if %is_later -> !T {
        %ones = tensor.splat %one[%size] : !T
        scf.yield %ones : !T
      } else {
        %single = tensor.splat %one[%c1] : !T
        scf.yield %single : !T
      }
      %x = tensor.extract %t[%at] : !T
      memref.store %x, %out[%at] : !M
    }
    %first = memref.load %out[%c0] : !M
    return %first : f32";

const WITH_GLOBAL: &str = "
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%x = %one) -> f32 {
      %y = func.call @count(%x, %i, %size) : (f32, index, index) -> f32
      scf.yield %y : f32
    }
    return %last : f32";

const GLOBAL: &str = "
    llvm.mlir.global internal @calls(0 : i64) : i64
    func.func private @count(%x: f32, %i: index, %size: index) -> f32 {
      %place = llvm.mlir.addressof @calls : !llvm.ptr
      %before = llvm.load %place : !llvm.ptr -> i64
      %one = arith.constant 1 : i64
      %after = arith.addi %before, %one : i64
      llvm.store %after, %place : i64, !llvm.ptr
      %scratch = memref.alloc(%size) : !M
      linalg.fill ins(%x : f32) outs(%scratch : !M)
      %at = arith.remui %i, %size : index
      %y = memref.load %scratch[%at] : !M
      return %y : f32
    }";
