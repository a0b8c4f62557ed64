//! The libraries in tests/fixtures/format_1, which the first release built, still give its answers.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use mlir_memref::half::{bf16, f16};
use mlir_memref::num_complex::{Complex32, Complex64};
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{ErrorKind, Function, In, InOut, LoadOptions, Module, Sparse, args};
use ndarray::{Array1, Array2, Ix1, Ix2, IxDyn, arr0, array, s};

use crate::common::*;
use crate::counting::measure;

pub fn open(library: &str, options: &LoadOptions) -> Module {
    // SAFETY: these libraries keep the contract, as they are called here.
    unsafe { Module::open_with(crate::library_path(library), options) }.unwrap()
}

pub fn function(library: &str, name: &str) -> Function {
    open(library, &LoadOptions::new()).function(name).unwrap()
}

#[test]
fn scalars_of_every_size() {
    type Arguments = (bool, i8, u16, i32, i64, usize, f16, bf16, f32, f64, Complex32, Complex64);
    type Reversed = (Complex64, Complex32, f64, f32, bf16, f16, usize, i64, i32, u16, i8, bool);
    let f = function("values", "scalars").typed::<Arguments, Reversed>().unwrap();
    let (c, z) = (Complex32::new(1.0, -2.0), Complex64::new(0.1, 3.0));
    let (h, g) = (f16::from_f32, bf16::from_f32);
    assert_eq!(
        f.call((true, -3, 65535, -7, -1 << 40, 1 << 33, h(0.75), g(-3.0), 1.5, 0.3, c, z)).unwrap(),
        (z + z, c + c, 0.6, 3.0, g(-6.0), h(1.5), 1 << 34, -1 << 41, -7, 65535, -6, false)
    );
}

#[test]
fn ranked_and_strided_arrays() {
    let (a, b) = (array![[1.0f32, 2.0], [3.0, 4.0]], array![[10.0f32, 20.0], [30.0, 40.0]]);
    assert_eq!(
        array::<f32>(function("values", "add").call(args![&a, b.t()])),
        (&a + &b.t()).into_dyn()
    );

    let fill = open("values", &LoadOptions::new().allow_copies(false)).function("fill_column");
    let mut matrix = Array2::<i32>::zeros((3, 4));
    let column = fill.unwrap().call(args![matrix.slice_mut(s![1.., ..;2]), 1usize, 5]);
    assert_eq!(elements::<i32>(column), [5, 5]);
    assert_eq!(matrix, array![[0, 0, 0, 0], [0, 0, 5, 0], [0, 0, 5, 0]]);

    let odd = function("values", "odd_elements").call(args![&[0, 1, 2, 3, 4, 5]]);
    assert_eq!(elements::<i32>(odd), [1, 3, 5]);
    assert_eq!(elements::<i8>(function("values", "zeros").call(args![5usize])), [0; 5]);
}

#[test]
fn unranked_results_outlive_their_module_and_are_freed() {
    let cube = noise::<i64>(&[2, 1, 3], 1);
    let results = function("values", "unranked").call(args![&cube]).unwrap();
    assert_eq!(results[0].scalar::<usize>().unwrap(), 3);
    assert_eq!(
        [1, 2, 3].map(|result| results[result].view::<i64, IxDyn>().unwrap().to_owned()),
        [cube.clone(), array![2, 3, 5].into_dyn(), arr0(7).into_dyn()]
    );

    let f = function("values", "unranked");
    let call = || drop(f.call(args![&cube]).unwrap());
    call();
    assert_eq!(measure(call).live, 0);
}

#[test]
fn failures_have_their_numbers_and_locations() {
    let pick = function("values", "pick");
    assert_eq!(scalar::<i32>(pick.call(args![&[4, 6], 1usize])), 6);
    let failed = pick.call(args![&[4, 6], 5usize]);
    let location = failed.as_ref().unwrap_err().location().unwrap();
    assert_eq!((location.file(), location.line(), location.column()), ("values.mlir", 61, 8));
    assert_fails(failed, ErrorKind::CheckFailed, &["@pick", "index 5 is out of bounds", "size 2"]);

    let failed = function("values", "divide_nowhere").call(args![1, 0]);
    assert_eq!(failed.as_ref().unwrap_err().location(), None);
    assert_fails(failed, ErrorKind::CheckFailed, &["division by zero"]);

    assert_fails(
        function("values", "zeros").call(args![1usize << 62]),
        ErrorKind::OutOfMemory,
        &[],
    );
}

#[test]
fn memory_is_reallocated() {
    let f = function("values", "reallocate");
    assert_eq!(scalar::<i32>(f.call(args![77, 1i64 << 20])), 77);
    assert_fails(f.call(args![77, 1i64 << 62]), ErrorKind::OutOfMemory, &[]);
}

#[test]
fn names_are_unescaped_and_a_refused_function_keeps_its_entry() {
    let module = open("values", &LoadOptions::new());
    assert_eq!(scalar::<i32>(module.function("100%\tof\nit").unwrap().call(args![])), 100);
    assert_fails(module.function("lanes"), ErrorKind::Signature, &["vector<4xf32>"]);
    assert_eq!(elements::<i64>(module.function("last").unwrap().call(args![])), [2, 3, 5]);
}

#[test]
fn sparse_arguments_and_results() {
    let csr = Encoding::csr().with_widths(IndexWidth::U32, IndexWidth::U16);
    let [a, b] = [1, 2].map(|seed| crate::sparse_data::mostly_zero(&[30, 40], seed));
    let [left, right] = [&a, &b].map(|dense| Sparse::from_dense(&csr, dense).unwrap());
    let sum =
        function("sparse", "add").call(args![&left, &right]).unwrap()[0].sparse::<f64>().unwrap();
    assert_eq!((sum.encoding(), sum.to_dense().unwrap()), (&csr, a + b));

    let dense = array![[0.0f32, 0.0, 5.0, 0.0], [0.0, 0.0, 6.0, 7.0]];
    let coo = function("sparse", "to_coo").call(args![&dense]).unwrap()[0].sparse().unwrap();
    assert_eq!(coo, Sparse::coo(&[2, 4], &[0usize, 2, 1, 2, 1, 3], &[5.0f32, 6.0, 7.0]).unwrap());
    let bsr = Sparse::from_dense(&Encoding::bsr([2, 2]), &-&dense).unwrap();
    let results = function("sparse", "to_dense").call(args![&coo, &bsr]).unwrap();
    assert_eq!(
        [0, 1].map(|result| results[result].view::<f32, Ix2>().unwrap()),
        [&dense, &-&dense]
    );
}

#[test]
fn imports_are_closures_c_functions_or_helpers() {
    let folder = tempfile::tempdir().unwrap();
    let native =
        link(folder.path(), "imports.c", include_str!("../fixtures/format_1/imports.c"), &[]);
    let options = LoadOptions::new()
        .library(native)
        .bind::<(In<i32, Ix1>, InOut<i32, IxDyn>, Complex32), (bool, f64)>(
            "accumulate",
            |(values, mut sums, z)| {
                if values.is_empty() {
                    return Err("nothing to add".into());
                }
                sums += &values;
                Ok((true, z.im.into()))
            },
        );
    let module = open("imports", &options);
    let f = |name| module.function(name).unwrap();

    let (mut sums, z) = ([10, 20], Complex32::new(1.0, -2.0));
    let results = f("host").call(args![&[1, 2], &mut sums, z]).unwrap();
    assert_eq!(
        (sums, results[0].scalar().unwrap(), results[1].scalar().unwrap()),
        ([11, 22], true, -2.0)
    );
    assert_fails(
        f("host").call(args![&[0; 0], &mut sums, z]),
        ErrorKind::Host,
        &["nothing to add"],
    );

    let (root, length, now) =
        f("system").typed::<f64, (f64, i64, f64)>().unwrap().call(8.0).unwrap();
    assert_eq!((root, length, now > 1e9), (2.0, 6, true));

    let mut counted = [0; 3];
    assert_eq!(elements::<i32>(f("native").call(args![&mut counted])), [8, 9]);
    assert_eq!(counted, [1, 2, 3]);

    let mut copy = Array2::<i32>::zeros((2, 2));
    f("copy").call(args![&array![[1, 2], [3, 4]], &mut copy]).unwrap();
    assert_eq!(copy, array![[1, 2], [3, 4]]);
}

#[test]
fn each_open_has_its_own_globals() {
    let options = LoadOptions::new().bind::<(), i32>("step", |()| Ok(2));
    let [first, second] = [(); 2].map(|()| open("globals", &options).function("advance").unwrap());
    assert_eq!([&first, &first, &second].map(|f| scalar::<i32>(f.call(args![]))), [12, 14, 12]);
}

#[test]
fn calls_take_turns_at_globals() {
    let advance = Arc::new(OnceLock::<Function>::new());
    let inner = Arc::downgrade(&advance);
    let options = LoadOptions::new().bind::<(), i32>("step", move |()| {
        let error = inner.upgrade().unwrap().get().unwrap().call(args![]).unwrap_err();
        Ok((error.kind() == ErrorKind::Reentered).into())
    });
    let advance = advance.get_or_init(|| open("globals", &options).function("advance").unwrap());
    assert_eq!(scalar::<i32>(advance.call(args![])), 11);
}

#[test]
fn memory_lasts_from_the_constructor_to_the_destructor() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = reports.clone();
    let options = LoadOptions::new().bind::<i32, ()>("report", move |report| {
        sink.lock().unwrap().push(report);
        Ok(())
    });
    let module = open("memory", &options);
    assert_eq!(*reports.lock().unwrap(), [3]);

    let (keep, values) = (module.function("keep").unwrap(), Array1::from_iter(0..1000));
    assert!(measure(|| drop(keep.call(args![&values]).unwrap())).live >= 4000);
    assert_eq!(scalar::<i32>(module.function("scaled").unwrap().call(args![7usize])), 21);
    drop((module, keep));
    assert_eq!(*reports.lock().unwrap(), [3, -1]);
}

#[test]
fn packed_weights_multiply_on_any_number_of_threads() {
    let weights = Array2::from_shape_fn((12, 20), |(k, n)| ((3 * k + n * n) % 7) as f32);
    let x = noise::<f32>(&[20_001, 12], 1).into_dimensionality::<Ix2>().unwrap();
    let expected = x.dot(&weights).into_dyn();
    for options in
        [LoadOptions::new(), LoadOptions::new().threads(1), LoadOptions::new().threads(3)]
    {
        let layer = open("threads", &options).function("layer").unwrap();
        assert_eq!(array::<f32>(layer.call(args![&x])), expected);
    }
}

#[test]
fn a_worker_shares_a_loop() {
    let workers = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
    let options = LoadOptions::new().bind::<f64, f64>("cbrt", move |x| {
        // The first thread waits for the second, or it might finish the loop alone.
        let (mut seen, arrival) = (workers.0.lock().unwrap(), &workers.1);
        if seen.insert(thread::current().id()) {
            arrival.notify_all();
        }
        let patience = Duration::from_secs(60);
        let (seen, _) = arrival.wait_timeout_while(seen, patience, |seen| seen.len() < 2).unwrap();
        if seen.len() < 2 { Err("no second thread came".into()) } else { Ok(-x) }
    });
    let x = Array1::range(0.0, 200_000.0, 1.0);
    let roots = open("threads", &options).function("roots").unwrap().call(args![&x]);
    assert_eq!(array::<f64>(roots), (-x).into_dyn());
}

#[test]
fn a_check_fails_anywhere_in_a_shared_loop() {
    let divide = function("threads", "divide");
    let (a, mut b) = (Array1::from_iter(0..400_000), Array1::from_elem(400_000, 3));
    for place in [0, 200_000, 399_999] {
        b[place] = 0;
        let words = ["threads.mlir:37:8", "division by zero"];
        assert_fails(divide.call(args![&a, &b]), ErrorKind::CheckFailed, &words);
        b[place] = 3;
    }
    assert_eq!(array::<i32>(divide.call(args![&a, &b])), (a / 3).into_dyn());
}
