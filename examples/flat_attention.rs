//! Calls attention behind a flat C function, with `float*` buffers and `int` sizes, and compares it
//! with the same attention written in MLIR.
//!
//! An argument names a library to call in place of kernels/attention.c. `make check-sycl` gives it one
//! of kernels/attention.cpp, which is in SYCL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use mlir_memref::ndarray::{Array2, Ix2};
use mlir_memref::{BoxError, Compiler, Convention, ForeignLibrary, args};

/// `sizes` ties each `int` to the arrays, so that no call can send the C code out of bounds.
const SIGNATURE: &str = "
    !Matrix = memref<?x?xf32>
    (!Matrix {readonly}, !Matrix {readonly}, !Matrix {readonly}, !Matrix,
     i32 {sizes = [[0, 0], [1, 0], [2, 0], [3, 0]]},
     i32 {sizes = [[0, 1], [1, 1], [2, 1], [3, 1]]}) -> i32";

fn build_in_c(folder: &Path) -> Result<PathBuf, BoxError> {
    let (source, path) = (folder.join("attention.c"), folder.join("libattention.so"));
    std::fs::write(&source, include_str!("kernels/attention.c"))?;
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-O3", "-o"]).args([&path, &source]).arg("-lm");
    if compiler.status()?.success() { Ok(path) } else { Err("the C compiler failed".into()) }
}

fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = match std::env::args_os().nth(1) {
        Some(given) => given.into(),
        None => build_in_c(folder.path())?,
    };
    let library = ForeignLibrary::new(path).function(
        "attention",
        SIGNATURE.parse()?,
        Convention::BarePointers,
    );
    let compiled = Compiler::new().compile(include_str!("kernels/attention.mlir"))?;
    // SAFETY: the signature is true, and both kernels keep the contract of loading.
    let (flat, in_mlir) = unsafe {
        (library.open()?.function("attention")?, compiled.load()?.function("attention")?)
    };

    let (length, features) = (256, 64);
    let [q, k, v] = [1, 2, 3].map(|seed| {
        Array2::from_shape_fn((length, features), |(i, j)| ((i * 31 + j * seed) as f32).sin())
    });
    let mut from_flat = Array2::<f32>::zeros((length, features));
    let start = Instant::now();
    let status = flat.call(args![&q, &k, &v, &mut from_flat, length as i32, features as i32])?;
    let (flat_time, start) = (start.elapsed(), Instant::now());
    let from_mlir = in_mlir.call(args![&q, &k, &v])?;
    let mlir_time = start.elapsed();

    let difference = (&from_flat - &from_mlir[0].view::<f32, Ix2>()?).mapv(f32::abs);
    assert_eq!(status[0].scalar::<i32>()?, 0);
    assert!(difference.iter().all(|&difference| difference < 1e-5));
    println!("the library takes {flat_time:.2?}, MLIR takes {mlir_time:.2?}, and they agree");
    Ok(())
}
