//! Runs the kernel of `kernels/sddmm.mlir` beside a plain computation, wherever it came from.

use std::time::{Duration, Instant};

use mlir_memref::ndarray::{Array2, Ix2};
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{In, Module, Result, Sparse, SparseIn};

const SIZE: usize = 10_000;
const DENSITY: f64 = 1e-4;
const DEPTH: usize = 256;

fn best_of_five<T>(mut work: impl FnMut() -> T) -> (T, Duration) {
    let mut timed = || {
        let start = Instant::now();
        (work(), start.elapsed())
    };
    (1..5).fold(timed(), |best, _| std::cmp::min_by_key(best, timed(), |(_, time)| *time))
}

pub fn check_and_time(module: &Module) -> Result<()> {
    let sddmm = module
        .function("sddmm")?
        .typed::<(In<f64, Ix2>, In<f64, Ix2>, SparseIn<f64>), Sparse<f64>>()?;
    let a = Array2::from_shape_fn((SIZE, DEPTH), |(i, k)| ((i + 3 * k) % 17) as f64 / 17.0);
    let b = Array2::from_shape_fn((DEPTH, SIZE), |(k, j)| ((5 * k + j) % 13) as f64 / 13.0);
    let scattered =
        (0..(DENSITY * (SIZE * SIZE) as f64) as usize).map(|n| n * 61_803_399 % (SIZE * SIZE));
    let encoding = Encoding::csr().with_widths(IndexWidth::U32, IndexWidth::U32);
    let sample = Sparse::from_triplets(
        &encoding,
        &[SIZE, SIZE],
        scattered.map(|place| ([place / SIZE, place % SIZE], 0.5)),
    )?;

    let (result, kernel_time) = best_of_five(|| sddmm.call((&a, &b, &sample)));
    let (expected, plain_time) = best_of_five(|| {
        sample
            .entries()
            .map(|(at, weight)| weight * a.row(at[0]).dot(&b.column(at[1])))
            .collect::<Vec<_>>()
    });
    let result = result?;
    assert_eq!(
        (result.positions(1), result.coordinates(1)),
        (sample.positions(1), sample.coordinates(1))
    );
    assert!(
        result
            .values()
            .iter()
            .zip(&expected)
            .all(|(got, expected)| (got - expected).abs() <= 1e-12 * expected)
    );
    println!(
        "{SIZE} x {SIZE}, {} entries: the kernel takes {kernel_time:.2?}, and plain Rust {plain_time:.2?}",
        expected.len()
    );
    Ok(())
}
