//! A program with two small kernels.
#![forbid(unsafe_code)]

use shipped::blas;
use shipped::ndarray::array;

fn main() -> shipped::Result<()> {
    assert_eq!(blas::add(&array![1.0], &array![2.0])?[0], 3.0);
    let mut product = array![[0.0]];
    blas::matmul(&array![[1.0, 2.0]], &array![[3.0], [4.0]], &mut product)?;
    assert_eq!(product[[0, 0]], 11.0);
    Ok(())
}
