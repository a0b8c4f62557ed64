//! Arguments are checked, and results are owned.

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::{Complex32, Complex64};
use mlir_memref::{Arg, Buffer, Compiler, Error, ErrorKind, In, InOut, LoadOptions, args};
use ndarray::{Array1, ArrayD, Ix0, Ix1, Ix2, IxDyn, arr0, array, s};

use crate::support::*;

const ADD: &str = "
    func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
      %sum = tosa.add %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %sum : tensor<2xf32>
    }";

const COPY: &str = "
    func.func @f(%from: memref<?xi32>, %to: memref<?xi32>) {
      memref.copy %from, %to : memref<?xi32> to memref<?xi32>
      return
    }";

#[test]
fn a_typed_call_takes_any_storage_and_a_later_shorter_borrow() {
    let add = function(ADD).typed::<(In<f32, Ix1>, In<f32, Ix1>), Buffer<f32, Ix1>>().unwrap();
    let a = array![1.0, 2.0];
    let sum = {
        let wide = array![3.0, 0.0, 4.0];
        add.call((&a, &wide.slice(s![..;2]))).unwrap()
    };
    assert_eq!(sum, array![4.0, 6.0]);
    assert_eq!(add.call((&sum, &a.to_shared())).unwrap(), array![5.0, 8.0]);
    assert_fails(
        add.call((&a, &array![1.0])),
        ErrorKind::Mismatch,
        &["@f", "argument 1", "tensor<2xf32>", "tensor<1xf32>"],
    );
}

#[test]
fn each_kind_of_wrong_argument_is_named() {
    let (add, good) = (function(ADD), [1.0f32, 2.0]);
    assert_fails(add.call(args![&good]), ErrorKind::Mismatch, &["@f", "2 arguments", "got 1"]);
    assert_fails(
        add.call(args![&good, &[1.0f64, 2.0]]),
        ErrorKind::Mismatch,
        &["argument 1", "tensor<2xf32>", "tensor<2xf64>"],
    );
    assert_fails(
        add.call(args![&array![[1.0f32, 2.0]], &good]),
        ErrorKind::Mismatch,
        &["argument 0", "tensor<1x2xf32>"],
    );
    assert_fails(add.call(args![&good, 1.0f32]), ErrorKind::Mismatch, &["got f32"]);
    assert_fails(
        function(COPY).call(args![&[1], &[2]]),
        ErrorKind::Mismatch,
        &["argument 1", "&mut"],
    );
    assert_fails(load(ADD).function("g"), ErrorKind::UnknownFunction, &["@g", "@f"]);
}

#[test]
fn rust_types_are_matched_with_the_signature_once() {
    let copy = function(COPY);
    assert_fails(
        copy.typed::<(In<i32, Ix1>, In<i32, Ix1>), ()>(),
        ErrorKind::Mismatch,
        &["argument 1", "InOut"],
    );
    assert_fails(
        copy.typed::<(In<i32, Ix2>, InOut<i32, Ix1>), ()>(),
        ErrorKind::Mismatch,
        &["memref<?xi32>", "memref<?x?x"],
    );
    assert_fails(copy.typed::<In<i32, Ix1>, ()>(), ErrorKind::Mismatch, &["1 argument"]);
    assert_fails(
        copy.typed::<(In<i32, Ix1>, InOut<i32, Ix1>), i32>(),
        ErrorKind::Mismatch,
        &["1 result"],
    );

    let any_rank = copy.typed::<(In<u32, IxDyn>, InOut<u32, Ix1>), ()>().unwrap();
    let mut target = Array1::zeros(2);
    any_rank.call((&array![7, 8].into_dyn(), &mut target)).unwrap();
    assert_eq!(target, array![7, 8]);
    assert_fails(
        any_rank.call((&array![[7, 8]].into_dyn(), &mut target)),
        ErrorKind::Mismatch,
        &["memref<1x2x"],
    );
}

#[test]
fn copies_can_be_refused() {
    let copy = try_load(&Compiler::new(), COPY, &LoadOptions::new().allow_copies(false))
        .unwrap()
        .function("f")
        .unwrap();
    let (source, mut target) = (array![1, 2, 3], [0; 2]);
    assert_fails(
        copy.call(args![source.slice(s![..;2]), &mut target]),
        ErrorKind::CopyNeeded,
        &["argument 0", "strides [2]"],
    );
    copy.call(args![source.slice(s![1..]), &mut target]).unwrap();
    assert_eq!(target, [2, 3]);
}

#[test]
fn scalars_of_every_kind_go_in_and_out_beside_arrays() {
    let f = function(
        "func.func @f(%a: i8, %b: f64, %c: memref<f32>, %d: complex<f32>, %e: f16, %g: bf16, %h: index, %i: complex<f64>, %j: ui16)
           -> (i8, f64, memref<f32>, complex<f32>, f16, bf16, index, complex<f64>, ui16, i1) {
           %odd = arith.trunci %a : i8 to i1
           return %a, %b, %c, %d, %e, %g, %h, %i, %j, %odd : i8, f64, memref<f32>, complex<f32>, f16, bf16, index, complex<f64>, ui16, i1
         }",
    );
    type Arguments = (i8, f64, In<f32, Ix0>, Complex32, f16, bf16, usize, Complex64, u16);
    type Returned = (i8, f64, Buffer<f32, Ix0>, Complex32, f16, bf16, usize, Complex64, u16, bool);
    let (z, w, half, brain) = (
        Complex32::new(1.0, -2.0),
        Complex64::new(3.0, 4.0),
        f16::from_f32(1.5),
        bf16::from_f32(-2.5),
    );
    let results = f
        .typed::<Arguments, Returned>()
        .unwrap()
        .call((-2, 0.5, &arr0(9.0), z, half, brain, 1 << 40, w, 65535))
        .unwrap();
    // The `i1` comes back with the upper bits of -2 still set.
    assert_eq!(results, (-2, 0.5, arr0(9.0).into(), z, half, brain, 1 << 40, w, 65535, false));

    let values = f.call(args![-3i8, 0.5, &arr0(9.0f32), z, half, brain, 7usize, w, 1u16]).unwrap();
    assert_eq!(
        (values[0].scalar::<u8>().unwrap(), values[3].scalar::<Complex32>().unwrap()),
        (253, z)
    );
    assert!(values[9].scalar::<bool>().unwrap());
    assert_fails(values[8].scalar::<i16>(), ErrorKind::Mismatch, &["ui16"]);
    assert_fails(values[2].view::<f32, Ix1>(), ErrorKind::Mismatch, &["rank 0"]);
}

#[test]
fn any_number_of_arguments_can_be_chosen_at_run_time() {
    let parameters: Vec<_> = (0..60).map(|n| format!("%a{n}: memref<1xi32>")).collect();
    let f = function(&format!(
        "func.func @f({}) -> memref<1xi32> {{ return %a57 : memref<1xi32> }}",
        parameters.join(", ")
    ));
    let data: Vec<_> = (0..60).map(|n| [n]).collect();
    assert_eq!(elements::<i32>(f.call(data.iter().map(Arg::from).collect::<Vec<_>>())), [57]);
}

#[test]
fn a_tensor_argument_is_never_changed() {
    let f = function(
        "func.func @f(%t: tensor<2xi32>, %x: i32) -> tensor<2xi32> {
           %c0 = arith.constant 0 : index
           %r = tensor.insert %x into %t[%c0] : tensor<2xi32>
           return %r : tensor<2xi32>
         }",
    );
    let mut original = [1, 2];
    assert_eq!(elements::<i32>(f.call(args![&mut original, 9])), [9, 2]);
    assert_eq!(original, [1, 2]);
}

#[test]
fn writes_are_followed_through_views_calls_and_choices() {
    let f = function(
        "func.func private @view(%m: memref<4xf32>) -> memref<?xf32> {
           %v = memref.cast %m : memref<4xf32> to memref<?xf32>
           return %v : memref<?xf32>
         }
         func.func private @first(%m: memref<4xf32>) -> f32 {
           %x = affine.load %m[0] : memref<4xf32>
           return %x : f32
         }
         func.func @f(%read: memref<4xf32>, %returned: memref<4xf32>, %sliced: memref<4xf32>, %chosen: memref<4xf32>, %unused: memref<4xf32>, %c: i1) {
           %x = call @first(%read) : (memref<4xf32>) -> f32
           %v = call @view(%returned) : (memref<4xf32>) -> memref<?xf32>
           affine.store %x, %v[0] : memref<?xf32>
           %s = memref.subview %sliced[0] [4] [1] : memref<4xf32> to memref<4xf32, strided<[1]>>
           linalg.copy ins(%read : memref<4xf32>) outs(%s : memref<4xf32, strided<[1]>>)
           %either = arith.select %c, %chosen, %sliced : memref<4xf32>
           affine.store %x, %either[1] : memref<4xf32>
           return
         }",
    );
    let written: Vec<_> =
        f.signature().parameters().iter().map(|parameter| parameter.is_written()).collect();
    assert_eq!(written, [false, true, true, true, false, false]);
}

#[test]
fn results_that_alias_anything_are_copied_and_outlive_their_module() {
    let f = function(
        "memref.global \"private\" constant @table : memref<2xi32> = dense<[5, 6]>
         func.func @f(%a: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32, strided<[0]>>) {
           %g = memref.get_global @table : memref<2xi32>
           %m = memref.alloc() : memref<2xi32>
           memref.copy %a, %m : memref<2xi32> to memref<2xi32>
           %cell = memref.alloc() : memref<2xi32>
           memref.copy %g, %cell : memref<2xi32> to memref<2xi32>
           %same = memref.reinterpret_cast %cell to offset: [0], sizes: [2], strides: [0] : memref<2xi32> to memref<2xi32, strided<[0]>>
           return %a, %g, %m, %m, %same : memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32>, memref<2xi32, strided<[0]>>
         }",
    );
    let argument = [1, 2];
    let mut results: Vec<Buffer<i32, Ix1>> = f
        .call(args![&argument])
        .unwrap()
        .into_iter()
        .map(|value| value.into_buffer().unwrap())
        .collect();
    drop(f);
    results.iter_mut().zip(10..).for_each(|(result, mark)| result[1] += mark);
    assert_eq!(
        results.iter().map(|result| result.to_vec()).collect::<Vec<_>>(),
        [[1, 12], [5, 17], [1, 14], [1, 15], [5, 19]]
    );
    assert_eq!(argument, [1, 2]);
}

#[test]
fn a_result_that_reaches_outside_its_allocation_is_an_error() {
    let f = function(
        "func.func @f(%n: index) -> memref<?xi32> {
           %m = memref.alloc() : memref<2xi32>
           %r = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<2xi32> to memref<?xi32>
           return %r : memref<?xi32>
         }",
    );
    assert_fails(f.call(args![1000usize]), ErrorKind::InvalidData, &["result 0", "outside"]);
    assert_fails(f.call(args![-1isize]), ErrorKind::InvalidData, &["[-1]"]);
}

#[test]
fn unranked_and_high_rank_arrays_go_in_and_out() {
    let module = load(
        "func.func @unranked(%u: memref<*xi32>) -> (index, memref<*xi32>) {
           %rank = memref.rank %u : memref<*xi32>
           return %rank, %u : index, memref<*xi32>
         }
         func.func @eight(%t: tensor<2x1x1x2x1x1x1x?xi32>) -> tensor<2x1x1x2x1x1x1x?xi32> {
           %r = arith.addi %t, %t : tensor<2x1x1x2x1x1x1x?xi32>
           return %r : tensor<2x1x1x2x1x1x1x?xi32>
         }",
    );
    let tensor: ArrayD<i32> = noise(&[2, 1, 1, 2, 1, 1, 1, 3], 1);
    assert_eq!(array::<i32>(module.function("eight").unwrap().call(args![&tensor])), &tensor * 2);
    for view in [tensor.view(), tensor.t(), arr0(4).into_dyn().view()] {
        let results = module.function("unranked").unwrap().call(args![&view]).unwrap();
        assert_eq!(
            (results[0].scalar::<usize>().unwrap(), results[1].view::<i32, IxDyn>().unwrap()),
            (view.ndim(), view)
        );
    }
}

#[test]
fn the_error_is_one_word_and_handles_cross_threads() {
    fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(
        Error,
        mlir_memref::Module,
        mlir_memref::TypedFunction<In<f32, Ix1>, ()>,
        mlir_memref::Value,
        mlir_memref::Compiled,
        Compiler,
    )>();
    assert_eq!(size_of::<Error>(), size_of::<usize>());
}

#[test]
fn a_typed_call_takes_32_parameters_and_slices_among_them() {
    let scalars: String = (0..30).map(|n| format!("%a{n}: i8, ")).collect();
    let stores: String =
        (0..30).map(|n| format!("affine.store %a{n}, %seen[{n}] : memref<30xi8>\n")).collect();
    let f = function(&format!(
        "func.func @f({scalars}%x: memref<?xi8>, %seen: memref<30xi8>) -> i8 {{
           {stores} %last = affine.load %x[1] : memref<?xi8>
           return %last : i8
         }}"
    ));
    #[rustfmt::skip]
    type Parameters<'a> = (
        i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8,
        i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8,
        &'a [i8], &'a mut [i8],
    );
    let (f, mut seen) = (f.typed::<Parameters<'_>, i8>().unwrap(), vec![-1; 30]);
    #[rustfmt::skip]
    let last = f.call((
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
        15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29,
        &[5, 6], &mut seen,
    ));
    assert_eq!((last.unwrap(), seen), (6, (0..30).collect()));
}
