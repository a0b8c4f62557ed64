//! Nothing is leaked, freed twice or needlessly copied.

use mlir_memref::num_complex::Complex;
use mlir_memref::signature::Encoding;
use mlir_memref::{Buffer, Compiler, Element, Function, In, InOut, Sparse, args};
use ndarray::{Array1, Array2, Ix1, Ix2, s};

use crate::counting::{measure, with_least_alignment};
use crate::support::*;

/// Far more bytes than a call's bookkeeping, so that a copy shows.
const LARGE: usize = 100_000;

#[test]
fn calls_that_fit_allocate_nothing() {
    let f = function(
        "func.func @f(%a: memref<?x?xf32, strided<[?, ?], offset: ?>>, %b: memref<?x?xf32>) {
           linalg.copy ins(%a : memref<?x?xf32, strided<[?, ?], offset: ?>>) outs(%b : memref<?x?xf32>)
           return
         }",
    );
    let typed = f.typed::<(In<f32, Ix2>, InOut<f32, Ix2>), ()>().unwrap();
    let (a, mut b) = (Array2::<f32>::eye(4), Array2::<f32>::zeros((4, 4)));
    let usage = measure(|| {
        typed.call((&a, &mut b)).unwrap();
        typed.call((&a.t(), &mut b)).unwrap();
        f.call(args![a.slice(s![1.., ..]), b.slice_mut(s![1.., ..])]).unwrap();
    });
    assert_eq!((usage.allocations, b), (0, a));
}

#[test]
fn one_modules_result_goes_into_another_with_no_copy() {
    let source = "func.func @f(%t: tensor<?xi8>) -> tensor<?xi8> { %r = arith.addi %t, %t : tensor<?xi8> return %r : tensor<?xi8> }";
    let (first, second, input) = (function(source), function(source), Array1::<i8>::ones(LARGE));
    let usage = measure(|| {
        let doubled = first.call(args![&input]).unwrap();
        let result: Buffer<i8, Ix1> =
            second.call(args![&doubled[0]]).unwrap().remove(0).into_buffer().unwrap();
        assert_eq!(result[LARGE - 1], 4);
    });
    assert_eq!((usage.bytes / LARGE, usage.live), (2, 0));
}

#[test]
fn each_result_of_any_type_becomes_an_array_with_no_copy() {
    fn check<T: Element>(ty: &str, value: T) {
        let f = function(&format!(
            "func.func @f(%x: {ty}, %n: index) -> (tensor<3xi16>, tensor<?x{ty}>) {{
               %small = arith.constant dense<[2, 4, 0]> : tensor<3xi16>
               %c2 = arith.constant 2 : index
               %six = arith.constant 6 : i16
               %sum = tensor.insert %six into %small[%c2] : tensor<3xi16>
               %large = tensor.splat %x[%n] : tensor<?x{ty}>
               return %sum, %large : tensor<3xi16>, tensor<?x{ty}>
             }}"
        ));
        let f = f.typed::<(T, usize), (Buffer<i16, Ix1>, Buffer<T, Ix1>)>().unwrap();
        let call = |stays_in_place| {
            let (small, large) = f.call((value, 101)).unwrap();
            let (address, large) = (large.as_ptr(), large.into_array());
            assert_eq!(large.as_ptr() == address, stays_in_place, "{ty}");
            assert_eq!(large, Array1::from_elem(101, value));
            let (address, small) = (small.as_ptr(), small.into_array());
            assert_eq!((small.as_ptr(), small.to_vec()), (address, vec![2, 4, 6]));
        };
        assert_eq!(measure(|| call(true)).live, 0);
        // No whole number of complex elements leads from half of one to an aligned address.
        let is_real = size_of::<T>() == align_of::<T>();
        assert_eq!(measure(|| with_least_alignment(|| call(is_real))).live, 0);
    }
    check("i1", true);
    check("f32", 1.5f32);
    check("complex<f32>", Complex::new(1.0f32, 2.0));
    check("complex<f64>", Complex::new(1.0f64, 2.0));
}

#[test]
fn aliased_unranked_and_forgotten_buffers_are_each_freed_once() {
    let f = function(
        "func.func @f(%a: memref<?xi8>, %n: index, %succeed: i1) -> (memref<?xi8>, memref<?xi8>, memref<*xi8>) {
           %forgotten = memref.alloc(%n) : memref<?xi8>
           %address = memref.extract_aligned_pointer_as_index %forgotten : memref<?xi8> -> index
           %freed = memref.alloc(%n) : memref<?xi8>
           %m = memref.alloc(%n) : memref<?xi8>
           memref.copy %a, %freed : memref<?xi8> to memref<?xi8>
           memref.copy %freed, %m : memref<?xi8> to memref<?xi8>
           cf.assert %succeed, \"told to fail\"
           memref.dealloc %freed : memref<?xi8>
           %u = memref.cast %m : memref<?xi8> to memref<*xi8>
           return %a, %m, %u : memref<?xi8>, memref<?xi8>, memref<*xi8>
         }",
    );
    let input = Array1::<i8>::ones(2 * LARGE);
    for succeed in [true, false] {
        let usage = measure(|| {
            assert_eq!(f.call(args![input.slice(s![..;2]), LARGE, succeed]).is_ok(), succeed)
        });
        assert!(usage.bytes > 3 * LARGE && usage.live == 0, "{usage:?}");
    }
}

fn peak_in_arrays(f: &Function) -> usize {
    let input = Array1::<i8>::ones(LARGE);
    let usage = measure(|| drop(f.call(args![&input]).unwrap()));
    assert_eq!(usage.live, 0);
    usage.peak as usize / LARGE
}

#[test]
fn a_chain_holds_two_buffers_however_long_it_is() {
    let step = |n: usize| format!("%v{} = arith.muli %v{n}, %v0 : !T\n", n + 1);
    let source = format!(
        "!T = tensor<?xi8> func.func @f(%v0: !T) -> !T {{ {} return %v300 : !T }}",
        (0..300).map(step).collect::<String>()
    );
    let with_destinations = source
        .replace("arith.muli", "tosa.bitwise_and")
        .replace(": !T\n", ": (!T, !T) -> !T\n")
        .replace('?', &LARGE.to_string());
    for source in [source, with_destinations] {
        assert!(peak_in_arrays(&function(&source)) <= 2);
        assert!(
            peak_in_arrays(&function_with(&plain().opt_level(mlir_memref::OptLevel::O0), &source))
                <= 2
        );
    }
}

#[test]
fn a_loop_that_carries_a_new_buffer_frees_the_old_one() {
    let source = "
        func.func @f(%start: tensor<?xi8>) -> tensor<?xi8> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c50 = arith.constant 50 : index
          %r = scf.for %i = %c0 to %c50 step %c1 iter_args(%t = %start) -> tensor<?xi8> {
            %next = tensor.pad %t low[0] high[1] { ^bb0(%j: index): %z = arith.constant 0 : i8 tensor.yield %z : i8 } : tensor<?xi8> to tensor<?xi8>
            scf.yield %next : tensor<?xi8>
          }
          return %r : tensor<?xi8>
        }";
    assert!(peak_in_arrays(&function(source)) <= 3);
}

#[test]
fn sparse_arguments_are_not_copied_and_temporaries_do_not_leak() {
    let ty = format!("!T = tensor<?x?xi64, {}>", encoding("i : dense, j : compressed"));
    let count = function(&format!(
        "{ty} func.func @f(%a: !T) -> index {{ %n = sparse_tensor.number_of_entries %a : !T return %n : index }}"
    ));
    let matrix = Sparse::from_triplets(
        &Encoding::csr(),
        &[LARGE, LARGE],
        (0..LARGE).map(|n| ([n, n], 1i64)),
    )
    .unwrap();
    assert!(
        measure(|| assert_eq!(scalar::<usize>(count.call(args![&matrix])), LARGE)).bytes < 1000
    );

    let source = format!(
        "{ty} {}",
        ADD_MATRICES.replace(
            "return %sum",
            "%twice = linalg.add ins(%sum, %b : !T, !T) outs(%empty : !T) -> !T return %twice"
        )
    );
    for compiler in [Compiler::new(), plain()] {
        let add = function_with(&compiler, &source);
        let usage = measure(|| {
            assert_eq!(
                add.call(args![&matrix, &matrix]).unwrap()[0].sparse::<i64>().unwrap().values()[7],
                3
            )
        });
        assert!(usage.bytes > LARGE && usage.live == 0, "{usage:?}");
    }
}
