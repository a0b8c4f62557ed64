//! melior's own engine, through `PackedArgs` and as a `Module`.

use mlir_memref::abi::{DynMemRef, MemRef, result_offsets};
use mlir_memref::melior::{ExecutionEngine, ir};
use mlir_memref::num_complex::Complex32;
use mlir_memref::{
    Buffer, ErrorKind, Function, In, LoadOptions, Module, PackedArgs, Result, Sparse, Value, args,
};
use ndarray::{Ix1, array, s};

use crate::support::*;

fn engine_of(source: &str) -> ExecutionEngine {
    let context = melior_context();
    ExecutionEngine::new(&ir::Module::parse(&context, source).unwrap(), 2, &[], false, false)
}

fn engine(source: &str, passes: &str) -> ExecutionEngine {
    engine_of(&lower(source, &format!("func.func(llvm-request-c-wrappers),{passes}")))
}

fn wrap(
    engine: ExecutionEngine,
    name: &str,
    signature: &str,
    options: &LoadOptions,
) -> Result<Function> {
    // SAFETY: each test gives the true signature, and results come from `malloc`.
    unsafe { Module::from_engine_with(engine, [(name, signature.parse()?)], options) }?
        .function(name)
}

fn invoke(source: &str, passes: &str, mut packed: PackedArgs<'_>) -> Vec<Value> {
    let engine = engine(source, passes);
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
    let (source, signature) =
        (format!("!T = {ty} {ADD_MATRICES}"), format!("({ty}, {ty}) -> {ty}"));
    let sum = invoke(&source, &passes, arguments)[0].sparse::<f64>().unwrap();
    let wrapped = wrap(engine(&source, &passes), "f", &signature, &LoadOptions::new()).unwrap();
    assert_eq!(wrapped.call(args![&matrix, &matrix]).unwrap()[0].sparse().unwrap(), sum);
    assert_eq!(
        sum,
        Sparse::csr([2, 3], &[0usize, 1, 3], &[1usize, 0, 2], &[10.0, 12.0, 14.0]).unwrap()
    );
}

#[test]
fn a_wrapped_engine_checks_its_arguments_and_its_results_outlive_it() {
    let source = "
        func.func @f(%m: memref<2xi32>, %z: complex<f32>, %b: i8) -> (i8, memref<2xi32>, complex<f32>, memref<2xi32>) {
          %copy = memref.alloc() : memref<2xi32>
          memref.copy %m, %copy : memref<2xi32> to memref<2xi32>
          return %b, %m, %z, %copy : i8, memref<2xi32>, complex<f32>, memref<2xi32>
        }";
    let signature = "(memref<2xi32> {readonly}, complex<f32>, i8) -> (i8, memref<2xi32>, complex<f32>, memref<2xi32>)";
    let open = |options| wrap(engine(source, TO_LLVM), "f", signature, &options).unwrap();
    let (data, z) = (array![1, 2, 3], Complex32::new(1.0, -2.0));

    let strict = open(LoadOptions::new().allow_copies(false));
    assert_fails(strict.call(args![&data, z, 0i8]), ErrorKind::Mismatch, &["@f", "argument 0"]);
    assert_fails(strict.call(args![data.slice(s![..;2]), z, 0i8]), ErrorKind::CopyNeeded, &[]);

    type Vector = Buffer<i32, Ix1>;
    let f = open(LoadOptions::new())
        .typed::<(In<i32, Ix1>, Complex32, i8), (i8, Vector, Complex32, Vector)>()
        .unwrap();
    // Only the first call goes through melior. The engine is dropped on the other thread.
    let calls = move || [-7, 9].map(|b| (b, f.call((&data.slice(s![..;2]), z, b)).unwrap()));
    for (b, (byte, same, complex, copy)) in std::thread::spawn(calls).join().unwrap() {
        assert_eq!((byte, complex), (b, z));
        assert_eq!([same.into_array(), copy.into_array()], [array![1, 3], array![1, 3]]);
    }
}

#[test]
fn a_wrapped_engine_runs_its_constructors_once() {
    let source = "
        llvm.mlir.global internal @count(0 : i32) : i32
        llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
        llvm.func @bump(%by: i32) -> i32 {
          %place = llvm.mlir.addressof @count : !llvm.ptr
          %old = llvm.load %place : !llvm.ptr -> i32
          %new = llvm.add %old, %by : i32
          llvm.store %new, %place : i32, !llvm.ptr
          llvm.return %new : i32
        }
        llvm.func @start() {
          %hundred = llvm.mlir.constant(100 : i32) : i32
          %count = llvm.call @bump(%hundred) : (i32) -> i32
          llvm.return
        }
        func.func @f(%by: i32) -> i32 {
          %count = llvm.call @bump(%by) : (i32) -> i32
          return %count : i32
        }";
    let f = wrap(engine(source, TO_LLVM), "f", "(i32) -> i32", &LoadOptions::new()).unwrap();
    assert_eq!([1, 2, 3].map(|by| scalar::<i32>(f.call(args![by]))), [101, 103, 106]);
}

#[test]
fn what_is_wrong_with_an_engine_is_named() {
    let (plain, none) = ("llvm.func @f() { llvm.return }", LoadOptions::new());
    let needy = "llvm.func @nowhere()
                 llvm.func @f() { llvm.call @nowhere() : () -> () llvm.return }";
    for (source, name, options, words) in [
        ("func.func @f() { return }", "f", none.clone(), "could not make the engine"),
        (plain, "f", none.clone(), "llvm.emit_c_interface"),
        (plain, "g", none.clone(), "no function @g"),
        (needy, "f", none.clone(), "missing symbol"),
        (plain, "f", none.clone().library("libm.so.6"), "libm.so.6"),
        (plain, "f", none.bind::<(), ()>("host", |()| Ok(())), "@host"),
    ] {
        assert_fails(wrap(engine_of(source), name, "()", &options), ErrorKind::Load, &[words]);
    }
}

#[test]
fn a_donor_must_be_donated_since_nothing_is_copied() {
    let (borrowed, mut given) = (array![1, 2], array![3, 4]);
    let mut arguments = packed("(tensor<2xi32> {donor}) -> ()");
    assert_fails(arguments.push(&borrowed), ErrorKind::CopyNeeded, &["argument 0", "donate it"]);
    arguments.push(mlir_memref::donate(&mut given)).unwrap();
}
