//! The libraries in tests/fixtures/format_2 still give the answers of the release that built them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use mlir_memref::signature::Encoding;
use mlir_memref::{
    Arena, ElementType, ErrorKind, Function, In, LoadOptions, Module, Sparse, args, donate,
};
use ndarray::{Array1, Array2, Ix1, Ix2, arr0, array};

use crate::common::*;
use crate::counting::measure;

fn open(library: &str, options: &LoadOptions) -> Module {
    let path = format!("{}/tests/fixtures/format_2/{library}.so", env!("CARGO_MANIFEST_DIR"));
    // SAFETY: these libraries keep the contract.
    unsafe { Module::open_with(path, options) }.unwrap()
}

fn function(library: &str, name: &str) -> Function {
    open(library, &LoadOptions::new().allow_copies(false)).function(name).unwrap()
}

#[test]
fn donors_and_outputs_are_written_where_they_lie() {
    let (step, mut arena) = (function("calls", "step"), Arena::new());
    let (x, mut sum, mut both) = (array![1.0f32, 2.0], array![10.0f32, 20.0], [0.0f32; 4]);
    let mut call = || step.call_into(&mut arena, args![&x, donate(&mut sum)], args![&mut both]);
    call().unwrap();
    call().unwrap();
    assert_eq!((&sum, both), (&array![12.0, 24.0], [12.0, 24.0, 1.0, 2.0]));

    // The result's shape is known before the kernel runs.
    let short = step.call_into(&mut arena, args![&x, donate(&mut sum)], args![&mut both[..3]]);
    assert_fails(short, ErrorKind::Mismatch, &["4"]);
    assert_eq!(sum, array![12.0, 24.0]);
}

#[test]
fn a_failure_has_its_numbers_and_location() {
    let failed = function("calls", "pick").call(args![&[4.0f32, 6.0], 5usize]);
    assert_fails(failed, ErrorKind::CheckFailed, &["calls.mlir:12:8", "index 5", "size 2"]);
}

#[test]
fn a_loop_is_swept_of_what_it_drops() {
    let fibonacci = function("calls", "fibonacci");
    assert_eq!(elements::<i32>(fibonacci.call(args![&[1, 1], 40usize])), [267_914_296; 2]);
    let long = measure(|| drop(fibonacci.call(args![&[0, 0], 10_000usize]).unwrap()));
    assert!(long.peak < 10_000, "{}", long.peak);
}

#[test]
fn wide_odd_and_small_types_and_vectors() {
    let small = mlir_memref::Value::from(0x3cu8).with_element(ElementType::F8E4M3Fn).unwrap();
    let results = function("calls", "types").call(args![-3i128 << 70, 5i8, &small, &[3, -4]]);
    let printed: Vec<_> = results.unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(printed, [&(-3i128 << 71).to_string(), "-6", "1.5", "[9, 16]"]);
}

#[test]
fn a_sparse_argument_and_result() {
    let dense = crate::sparse_data::mostly_zero(&[30, 40], 1);
    let matrix = Sparse::from_dense(&Encoding::csr(), &dense).unwrap();
    let results = function("calls", "transpose").call(args![&matrix]).unwrap();
    assert_eq!(results[0].sparse::<f64>().unwrap().to_dense().unwrap(), dense.t());
}

#[test]
fn globals_of_every_origin_and_a_host_function_that_returns_an_array() {
    let options = LoadOptions::new()
        .weight("scale", array![2.0f32, 3.0])
        .bind::<In<f32, Ix1>, Array1<f32>>("shift", |x| Ok(&x + 0.5));
    let module = open("state", &options);
    module.set_global("state", &[10.0f32, 100.0]).unwrap();
    assert_eq!(scalar::<i32>(module.function("step").unwrap().call(args![])), 1);
    assert_eq!(module.global("state").unwrap().to_string(), "[20.5, 300.5]");
    assert_eq!(module.global("limit").unwrap().to_string(), "7");

    let counted = open("state", &options.weight("count", arr0(41)));
    assert_eq!(scalar::<i32>(counted.function("step").unwrap().call(args![])), 42);
}

#[test]
fn large_constants_on_one_level_and_on_two_with_threads() {
    let weights = Array2::from_shape_fn((32, 64), |(k, n)| ((3 * k + n * n) % 7) as f64);
    let [x, bias] =
        [32, 64].map(|n| noise::<f64>(&[1001, n], 1).into_dimensionality::<Ix2>().unwrap());
    let expected = (x.dot(&weights) + &bias).into_dyn();
    for library in ["layer", "levels"] {
        assert_eq!(array::<f64>(function(library, "layer").call(args![&x, &bias])), expected);
    }
}

#[test]
fn calls_are_stopped_heard_and_profiled() {
    let count = function("watched", "count");
    let limited = count.with_timeout(Duration::from_millis(10)).unwrap();
    assert_fails(limited.call(args![1i64, 0i64]), ErrorKind::TimedOut, &["watched.mlir:9:5"]);

    let heard = Arc::new(Mutex::new(String::new()));
    let sink = heard.clone();
    let count = count.with_printer(move |text| sink.lock().unwrap().push_str(text));
    assert_eq!(scalar::<i64>(count.call(args![10i64, 3i64])), 12);
    assert_eq!(*heard.lock().unwrap(), "12\n");

    let profile = function("watched", "square").profile(|f| f.call(args![&[3.0f32; 9]])).unwrap();
    let row = profile.rows().iter().find(|row| row.operation == "arith.mulf").unwrap();
    assert_eq!((row.calls, row.location.as_ref().unwrap().line()), (1, 16));
}
