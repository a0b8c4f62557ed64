//! `PackedArgs` with melior's own engine.

use mlir_memref::abi::{DynMemRef, MemRef, result_offsets};
use mlir_memref::melior::{ExecutionEngine, ir};
use mlir_memref::num_complex::Complex32;
use mlir_memref::{PackedArgs, Sparse, Value, args};
use ndarray::{Ix1, array};

use crate::support::*;

fn invoke(source: &str, passes: &str, mut packed: PackedArgs<'_>) -> Vec<Value> {
    let context = melior_context();
    let module = ir::Module::parse(
        &context,
        &lower(source, &format!("func.func(llvm-request-c-wrappers),{passes}")),
    )
    .unwrap();
    let engine = ExecutionEngine::new(&module, 2, &[], false, false);
    // SAFETY: each test gives `@f`'s own signature, and its results come from `malloc`.
    unsafe {
        engine.invoke_packed("f", packed.slots().unwrap()).unwrap();
        packed.finish().unwrap()
    }
}

fn packed<'a>(signature: &str) -> PackedArgs<'a> {
    PackedArgs::new(&signature.parse().unwrap())
}

#[test]
fn a_result_struct_goes_first_and_is_padded_as_in_c() {
    let signature = "(memref<?xi32> {readonly}, complex<f32>, i8) -> (i8, f64, memref<?xi32>, i16, complex<f32>, memref<?xi32>)";
    assert_eq!(result_offsets(&signature.parse().unwrap()), [0, 8, 16, 56, 60, 72]);
    let (data, z, mut arguments) = ([1, 2, 3], Complex32::new(1.0, -2.0), packed(signature));
    arguments.push(MemRef::from(&data[1..])).unwrap().push(z).unwrap().push(-7i8).unwrap();
    let results = invoke(
        "func.func @f(%m: memref<?xi32>, %z: complex<f32>, %b: i8) -> (i8, f64, memref<?xi32>, i16, complex<f32>, memref<?xi32>) {
           %wide = arith.sitofp %b : i8 to f64
           %short = arith.extsi %b : i8 to i16
           %copy = bufferization.clone %m : memref<?xi32> to memref<?xi32>
           return %b, %wide, %m, %short, %z, %copy : i8, f64, memref<?xi32>, i16, complex<f32>, memref<?xi32>
         }",
        &format!("convert-bufferization-to-memref,{TO_LLVM}"),
        arguments,
    );
    assert_eq!(
        (
            results[0].scalar().unwrap(),
            results[1].scalar().unwrap(),
            results[3].scalar().unwrap(),
            results[4].scalar().unwrap()
        ),
        (-7i8, -7.0f64, -7i16, z)
    );
    for array in [&results[2], &results[5]] {
        assert_eq!(array.view::<i32, Ix1>().unwrap(), array![2, 3]);
    }
}

#[test]
fn a_lone_scalar_goes_last_and_nothing_dangles_as_the_builder_grows_and_moves() {
    let data: Vec<_> = (0..100).map(|n| array![n]).collect();
    let mut arguments =
        packed(&format!("({}) -> i32", vec!["memref<*xi32> {readonly}"; 100].join(", ")));
    for array in &data {
        arguments.push(DynMemRef::from(array.view())).unwrap();
        arguments = *Box::new(arguments);
    }
    let parameters: Vec<_> = (0..100).map(|n| format!("%a{n}: memref<*xi32>")).collect();
    let body = "%m = memref.cast %a3 : memref<*xi32> to memref<1xi32> %x = affine.load %m[0] : memref<1xi32> return %x : i32";
    assert_eq!(
        invoke(
            &format!("func.func @f({}) -> i32 {{ {body} }}", parameters.join(", ")),
            TO_LLVM,
            arguments
        )[0]
        .scalar::<i32>()
        .unwrap(),
        3
    );
}

/// This pins the sparsifier's storage layout, which is internal to MLIR.
#[test]
fn sparse_arguments_and_results_have_the_layout_of_upstream() {
    let ty = format!("tensor<?x?xf64, {}>", encoding("i : dense, j : compressed"));
    let matrix = Sparse::csr([2, 3], &[0usize, 1, 3], &[1usize, 0, 2], &[5.0, 6.0, 7.0]).unwrap();
    let mut arguments = packed(&format!("({ty}, {ty}) -> {ty}"));
    for argument in args![&matrix, &matrix] {
        arguments.push(argument).unwrap();
    }
    let passes = format!(
        "linalg-generalize-named-ops,sparsification-and-bufferization,sparse-storage-specifier-to-llvm,expand-realloc,{TO_LLVM}"
    );
    let sum = invoke(&format!("!T = {ty} {ADD_MATRICES}"), &passes, arguments)[0]
        .sparse::<f64>()
        .unwrap();
    assert_eq!(
        sum,
        Sparse::csr([2, 3], &[0usize, 1, 3], &[1usize, 0, 2], &[10.0, 12.0, 14.0]).unwrap()
    );
}
