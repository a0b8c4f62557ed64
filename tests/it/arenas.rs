//! Temporaries that are kept between calls.

use mlir_memref::{Arena, Buffer, Compiler, ErrorKind, In, args};
use ndarray::{Array1, Array2, Ix1, Ix2};

use crate::counting::measure;
use crate::support::*;

/// `softmax(x x) x`, a number of times over.
fn layers(count: usize) -> String {
    let layer = |n: usize| {
        format!(
            "%p{n} = linalg.matmul ins(%v{n}, %x : !M, !M) outs(%zeros : !M) -> !M
             %s{n} = linalg.softmax dimension(1) ins(%p{n} : !M) outs(%zeros : !M) -> !M
             %v{} = linalg.matmul ins(%s{n}, %x : !M, !M) outs(%zeros : !M) -> !M\n",
            n + 1
        )
    };
    format!(
        "!M = tensor<?x?xf32>
         func.func @f(%x: !M) -> !M {{
           %c0 = arith.constant 0 : index
           %zero = arith.constant 0.0 : f32
           %n = tensor.dim %x, %c0 : !M
           %zeros = tensor.splat %zero[%n, %n] : !M
           %v0 = arith.negf %x : !M
           {}
           return %v{count} : !M
         }}",
        (0..count).map(layer).collect::<String>()
    )
}

fn square(size: usize) -> Array2<f32> {
    Array2::from_shape_fn((size, size), |(row, column)| ((row * 3 + column) % 7) as f32 / 64.0)
}

#[test]
fn a_warm_call_allocates_nothing_and_the_arena_is_as_large_as_what_is_live() {
    let f = function(&layers(4)).typed::<In<f32, Ix2>, Buffer<f32, Ix2>>().unwrap();
    let mut arena = Arena::new();
    for size in [40, 200] {
        let (x, mut out) = (square(size), Array2::zeros((size, size)));
        let mut expected = None;
        let peak = measure(|| expected = Some(f.call(&x).unwrap())).peak as usize;
        f.call_into(&mut arena, &x, &mut out).unwrap();
        out.fill(f32::NAN);
        assert_eq!(measure(|| f.call_into(&mut arena, &x, &mut out).unwrap()).allocations, 0);
        assert_eq!(expected.unwrap(), out);
        assert!(
            (4 * size * size..=peak + peak / 4).contains(&arena.capacity()),
            "{arena:?} {peak}"
        );
    }
    let capacity = arena.capacity() as isize;
    assert!(measure(|| drop(arena)).live <= -capacity);
}

#[test]
fn threads_work_in_the_arena_too() {
    let f = function_with(&Compiler::new().threads(3), &layers(1));
    let (x, mut out, mut arena) = (square(300), Array2::<f32>::zeros((300, 300)), Arena::new());
    let expected = function(&layers(1)).call(args![&x]).unwrap().remove(0);
    for _ in 0..3 {
        f.call_into(&mut arena, args![&x], args![&mut out]).unwrap();
        assert_eq!(out, expected.view::<f32, Ix2>().unwrap());
    }
}

const SUM_OF_NEW_MEMORY: &str = "func.func @f(%n: index, %at: index) -> i8 {
      %one = arith.constant 1 : i8
      %m = memref.alloc(%n) : memref<?xi8>
      %old = memref.load %m[%at] : memref<?xi8>
      %new = arith.addi %old, %one : i8
      linalg.fill ins(%new : i8) outs(%m : memref<?xi8>)
      %sum = memref.load %m[%at] : memref<?xi8>
      return %sum : i8
    }";

#[test]
fn reused_memory_is_zeroed_and_failures_leave_the_arena_as_it_was() {
    let f = function(SUM_OF_NEW_MEMORY).typed::<(usize, usize), i8>().unwrap();
    let (mut arena, mut sum) = (Arena::new(), 0);
    for _ in 0..3 {
        f.call_into(&mut arena, (1000, 999), &mut sum).unwrap();
        let kinds = [(1000, 1000), (1 << 60, 0)]
            .map(|bad| f.call_into(&mut arena, bad, &mut sum).unwrap_err().kind());
        assert_eq!((sum, kinds), (1, [ErrorKind::CheckFailed, ErrorKind::OutOfMemory]));
        assert!((1000..1200).contains(&arena.capacity()));
    }
}

#[test]
fn a_module_keeps_large_temporaries_for_plain_calls_until_it_is_dropped() {
    const LARGE: usize = 3 << 20;
    let f = function(SUM_OF_NEW_MEMORY).typed::<(usize, usize), i8>().unwrap();
    let [first, second, third] =
        [(); 3].map(|()| measure(|| assert_eq!(f.call((LARGE, 5)).unwrap(), 1)));
    assert_eq!((first.live, second.live as usize / LARGE, third.bytes), (0, 1, 0));
    assert!(measure(|| drop(f)).live <= -second.live);
}

#[test]
fn more_buffers_can_be_live_than_an_arena_holds() {
    let f = function(
        "func.func @f(%count: index) -> tensor<?xindex> {
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %all = memref.alloc(%count) : memref<?xmemref<1xindex>>
           scf.for %i = %c0 to %count step %c1 {
             %one = memref.alloc() : memref<1xindex>
             memref.store %i, %one[%c0] : memref<1xindex>
             memref.store %one, %all[%i] : memref<?xmemref<1xindex>>
           }
           %r = tensor.generate %count { ^bb0(%i: index):
             %one = memref.load %all[%i] : memref<?xmemref<1xindex>>
             %x = memref.load %one[%c0] : memref<1xindex>
             tensor.yield %x : index
           } : tensor<?xindex>
           return %r : tensor<?xindex>
         }",
    );
    let (f, mut arena) = (f.typed::<usize, Buffer<usize, Ix1>>().unwrap(), Arena::new());
    for count in [2000, 2000, 400] {
        let mut out = Array1::zeros(count);
        let usage = measure(|| f.call_into(&mut arena, count, &mut out).unwrap());
        assert_eq!(out, Array1::from_iter(0..count));
        assert_eq!(usage.allocations == 0, count == 400);
    }
}

#[test]
fn writing_booleans_allocates_nothing() {
    let f = function(
        "func.func @f(%flags: memref<2xi1>) {
           %true = arith.constant true
           affine.store %true, %flags[1] : memref<2xi1>
           return
         }",
    );
    let (mut arena, mut flags) = (Arena::new(), [false; 2]);
    let mut call = || f.call_into(&mut arena, args![&mut flags], args![]).unwrap();
    call();
    assert_eq!((measure(call).bytes, flags), (0, [false, true]));
}
