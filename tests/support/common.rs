//! What the tests share, with or without LLVM.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use mlir_memref::{Element, ErrorKind, Result, Value};
use ndarray::{ArrayD, IxDyn};
use proptest::test_runner::{Config, RngSeed};

/// The first result, as an array.
#[track_caller]
pub fn array<T: Element>(results: Result<Vec<Value>>) -> ArrayD<T> {
    results.unwrap()[0].view::<T, IxDyn>().unwrap().to_owned()
}

/// The elements of the first result, in row-major order.
#[track_caller]
pub fn elements<T: Element>(results: Result<Vec<Value>>) -> Vec<T> {
    array(results).iter().copied().collect()
}

#[track_caller]
pub fn scalar<T: Element>(results: Result<Vec<Value>>) -> T {
    results.unwrap()[0].scalar().unwrap()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 32,
        ..Config::with_cases(cases)
    }
}

/// Small whole numbers in no order, so that sums of their products are exact.
pub fn noise<T: From<i8>>(shape: &[usize], seed: u64) -> ArrayD<T> {
    let mut state = seed;
    ArrayD::from_shape_simple_fn(shape, || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        T::from(((state >> 33) % 9) as i8 - 4)
    })
}

/// Builds `folder/libNAME.so` from one file of C or object code.
#[track_caller]
pub fn link(folder: &Path, file: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> PathBuf {
    let (input, output) =
        (folder.join(file), folder.join(format!("lib{file}")).with_extension("so"));
    std::fs::write(&input, contents).unwrap();
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-O1", "-o"])
            .args([&output, &input])
            .args(flags)
            .status()
            .unwrap()
            .success()
    );
    output
}

pub fn encoding(levels: &str) -> String {
    format!("#sparse_tensor.encoding<{{ map = (i, j) -> ({levels}) }}>")
}
