//! Arguments that are given up, and globals that are updated in place.

use mlir_memref::{
    Arena, Compiler, Donated, ErrorKind, Function, In, InOut, LoadOptions, Value, args, donate,
};
use ndarray::{Array1, Array2, Ix1, Ix2, ShapeBuilder, array};

use crate::counting::measure;
use crate::support::*;

const ROWS: usize = 1000;

fn write_row(mark: &str) -> String {
    format!(
        "!Cache = tensor<?x4xi32>
         func.func @f(%row: tensor<4xi32>, %at: index, %cache: !Cache {mark}) -> (i32, !Cache) {{
           %c0 = arith.constant 0 : index
           %old = tensor.extract %cache[%at, %c0] : !Cache
           %new = tensor.insert_slice %row into %cache[%at, 0] [1, 4] [1, 1] : tensor<4xi32> into !Cache
           return %old, %new : i32, !Cache
         }}"
    )
}

fn each_way_to_ask() -> impl Iterator<Item = Function> {
    let marks = [
        "{bufferization.writable = true}",
        "{tf.aliasing_output = 1 : i32}",
        "{jax.buffer_donor = true}",
    ];
    let marked = marks.into_iter().map(|mark| function(&write_row(mark)));
    let asked = [Compiler::new(), plain()].map(|compiler| compiler.donate("f", 2, 1));
    marked.chain(asked.into_iter().map(|compiler| function_with(&compiler, &write_row(""))))
}

#[test]
fn a_donated_tensor_is_updated_in_place_and_a_borrowed_one_is_not_changed() {
    for f in each_way_to_ask() {
        assert_eq!(f.signature().parameters()[2].donated_to(), Some(1));
        let typed = f.typed::<(In<i32, Ix1>, usize, Donated<i32, Ix2>), i32>().unwrap();
        let (row, mut cache) = (array![1, 2, 3, 4], Array2::from_elem((ROWS, 4), 7));
        let (mut arena, mut old) = (Arena::new(), 0);
        let usage = measure(|| {
            assert_eq!(typed.call((&row, 0, donate(&mut cache))).unwrap(), 7);
            assert_eq!(f.call(args![&row, 1usize, donate(&mut cache)]).unwrap().len(), 1);
            typed.call_into(&mut arena, (&row, 2, donate(&mut cache)), &mut old).unwrap();
        });
        assert!(usage.bytes < ROWS * 4, "{usage:?}");
        let usage = measure(|| {
            typed.call_into(&mut arena, (&row, 2, donate(&mut cache)), &mut old).unwrap()
        });
        assert_eq!((usage.bytes, old, cache.sum()), (0, 1, 30 + 28 * (ROWS as i32 - 3)));

        let before = cache.clone();
        for results in
            [f.call(args![&row, 5usize, &cache]), f.call(args![&row, 5usize, &mut cache])]
        {
            assert_eq!(results.unwrap()[1].view::<i32, Ix2>().unwrap().row(5), row);
        }
        assert_eq!(cache, before);
    }
}

#[test]
fn a_donated_array_of_another_layout_is_copied_in_and_out() {
    let (f, mut cache) = (each_way_to_ask().next().unwrap(), Array2::<i32>::ones((2, 4).f()));
    f.call(args![&[5, 6, 7, 8], 1usize, donate(&mut cache)]).unwrap();
    assert_eq!(cache, array![[1, 1, 1, 1], [5, 6, 7, 8]]);
}

#[test]
fn a_failed_check_leaves_the_module_and_the_arena_usable() {
    let f = each_way_to_ask().next().unwrap();
    let f = f.typed::<(&[i32], usize, Donated<i32, Ix2>), i32>().unwrap();
    let (mut arena, mut cache, mut old) = (Arena::new(), Array2::zeros((2, 4)), -1);
    let error = f.call_into(&mut arena, (&[1; 4], 2, donate(&mut cache)), &mut old).unwrap_err();
    assert_eq!((error.kind(), old), (ErrorKind::CheckFailed, -1));
    f.call_into(&mut arena, (&[1; 4], 1, donate(&mut cache)), &mut old).unwrap();
    assert_eq!((cache.sum(), old), (4, 0));
}

#[test]
fn a_result_that_cannot_be_computed_in_place_still_reaches_its_donor() {
    let f = function(
        "!V = tensor<3xi32>
         func.func @f(%a: !V {tf.aliasing_output = 1 : i32}, %b: !V {tf.aliasing_output = 0 : i32}) -> (!V, !V, !V) {
           %reversed = tosa.reverse %a {axis = 0 : i32} : (!V) -> !V
           return %a, %reversed, %b : !V, !V, !V
         }",
    );
    let (mut a, mut b) = (array![1, 2, 3], array![4, 5, 6]);
    let results = f.call(args![donate(&mut a), donate(&mut b)]).unwrap();
    assert_eq!((a, b), (array![3, 2, 1], array![1, 2, 3]));
    assert_eq!(results[0].view::<i32, Ix1>().unwrap(), array![4, 5, 6]);
}

#[test]
fn the_modules_own_calls_of_a_function_give_nothing_up() {
    let module = load(
        "!V = tensor<2xi32>
         func.func @f(%a: !V {bufferization.writable = true}) -> !V {
           %twice = arith.addi %a, %a : !V
           return %twice : !V
         }
         func.func @g(%a: !V) -> (!V, !V) {
           %twice = call @f(%a) : (!V) -> !V
           return %a, %twice : !V, !V
         }",
    );
    let mut a = array![1, 2];
    module.function("f").unwrap().call(args![donate(&mut a)]).unwrap();
    let results = module.function("g").unwrap().call(args![&a]).unwrap();
    assert_eq!(format!("{a} {} {}", results[0], results[1]), "[2, 4] [2, 4] [4, 8]");
}

#[test]
fn what_cannot_be_donated_is_named() {
    let says = |error: mlir_memref::Error, words: &str| {
        assert!(error.to_string().contains(words), "{error}")
    };
    let (source, mut cache) = (write_row(""), Array2::<i32>::zeros((2, 4)));
    let f = function(&source);
    says(
        f.call(args![&[0; 4], 0usize, donate(&mut cache)]).unwrap_err(),
        "argument 2: it is donated, but its parameter is no donor",
    );
    says(f.typed::<(&[i32], usize, Donated<i32, Ix2>), i32>().unwrap_err(), "no donor");
    let f = each_way_to_ask().next().unwrap();
    let borrowed = mlir_memref::Arg::from(&cache).donate();
    says(f.call(args![&[0; 4], 0usize, borrowed]).unwrap_err(), "borrowed with `&mut`");
    says(f.typed::<(&[i32], usize, Donated<i32, Ix2>), (i32, i32)>().unwrap_err(), "is left out");

    let refusal = |compiler: Compiler| compiler.compile(&source).unwrap_err();
    says(refusal(Compiler::new().donate("g", 0, 0)), "argument 0 of @g");
    says(refusal(Compiler::new().donate("f", 3, 0)), "argument 3 of @f");
    says(refusal(Compiler::new().donate("f", 1, None)), "index is no dense, ranked tensor");
    says(refusal(Compiler::new().donate("f", 2, 2)), "result 2, which does not exist");
    says(refusal(Compiler::new().donate("f", 0, 1)), "cannot receive result 1");
    // A front end's mark is only a hint.
    let f = function(&write_row("{tf.aliasing_output = 7 : i32}"));
    assert_eq!(f.signature().parameters()[2].donated_to(), Some(1));
}

#[test]
fn a_global_is_updated_in_place() {
    let source = "!Cache = tensor<1000x4xi32>
        ml_program.global public mutable @cache(dense<7> : !Cache) : !Cache
        func.func @f(%row: tensor<4xi32>, %at: index) -> tensor<4xi32> {
          %old = ml_program.global_load @cache : !Cache
          %new = tensor.insert_slice %row into %old[%at, 0] [1, 4] [1, 1] : tensor<4xi32> into !Cache
          ml_program.global_store @cache = %new : !Cache
          %first = tensor.extract_slice %new[0, 0] [1, 4] [1, 1] : !Cache to tensor<4xi32>
          return %first : tensor<4xi32>
        }";
    for compiler in [Compiler::new(), plain()] {
        let module = try_load(&compiler, source, &LoadOptions::new()).unwrap();
        let (f, mut first) = (module.function("f").unwrap(), Vec::new());
        let usage = measure(|| {
            for (row, at) in [([1; 4], 3usize), ([2; 4], 0)] {
                first.push(f.call(args![&row, at]).unwrap()[0].to_string());
            }
        });
        assert!(usage.bytes < 4000, "{usage:?}");
        assert_eq!(first, ["[7, 7, 7, 7]", "[2, 2, 2, 2]"]);
        assert_eq!(
            module.global("cache").unwrap().view::<i32, Ix2>().unwrap().sum(),
            998 * 28 + 12
        );
    }
}

#[test]
fn a_parameter_can_be_asked_to_take_any_strides() {
    let source = "func.func @f(%a: tensor<?x3xf32>, %x: tensor<3xf32>, %y: memref<?xf32>) {
        %old = bufferization.to_tensor %y restrict : memref<?xf32> to tensor<?xf32>
        %new = linalg.matvec ins(%a, %x : tensor<?x3xf32>, tensor<3xf32>) outs(%old : tensor<?xf32>) -> tensor<?xf32>
        bufferization.materialize_in_destination %new in writable %y : (tensor<?xf32>, memref<?xf32>) -> ()
        return
      }
      func.func @g(%m: memref<2xf32>) { linalg.add ins(%m, %m : memref<2xf32>, memref<2xf32>) outs(%m : memref<2xf32>) return }
      func.func @h(%m: memref<2xf32>) { call @g(%m) : (memref<2xf32>) -> () return }";
    let compiler = Compiler::new().any_strides("f", 0).any_strides("g", 0);
    let module = try_load(&compiler, source, &LoadOptions::new().allow_copies(false)).unwrap();
    let (mut a, mut y) = (array![[1.0f32, 2.0], [3.0, 4.0], [5.0, 6.0]], Array1::zeros(2));
    let f = module.function("f").unwrap().typed::<(In<f32, Ix2>, &[f32], InOut<f32, Ix1>), ()>();
    f.unwrap().call((&a.t(), &[1.0, 10.0, 100.0], &mut y)).unwrap();
    assert_eq!(y, array![531.0, 642.0]);
    module.function("g").unwrap().call(args![a.slice_mut(ndarray::s![1.., 0])]).unwrap();
    assert_eq!(a.column(0), array![1.0, 6.0, 10.0]);

    let error = Compiler::new().any_strides("h", 0).compile(source).unwrap_err().to_string();
    assert!(
        error.contains("`func.call` depends on its layout") && error.contains("strided<[?]>"),
        "{error}"
    );
}

#[test]
fn a_borrowed_donor_of_another_layout_is_copied_once() {
    let f = each_way_to_ask().next().unwrap();
    let cache = Array2::from_shape_fn((ROWS, 4).f(), |(row, column)| (4 * row + column) as i32);
    let mut results = Vec::new();
    let usage = measure(|| results = f.call(args![&[5, 6, 7, 8], 1usize, &cache]).unwrap());
    let mut expected = cache.clone();
    expected.row_mut(1).assign(&array![5, 6, 7, 8]);
    assert_eq!(results[1].view::<i32, Ix2>().unwrap(), expected);
    assert!(usage.bytes < 2 * cache.len() * size_of::<i32>(), "{usage:?}");
}

#[test]
fn a_missing_donor_is_not_taken_for_a_missing_output() {
    let (f, mut old) = (each_way_to_ask().next().unwrap(), Value::from(0));
    let outcome = f.call_into(&mut Arena::new(), args![&[5, 6, 7, 8], 1usize], args![&mut old]);
    assert_fails(outcome, ErrorKind::Mismatch, &["expected 3 arguments, got 2"]);
}
