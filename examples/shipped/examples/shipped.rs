//! Calls each kernel. It prints the same on every platform.
#![forbid(unsafe_code)]

use shipped::ndarray::{Array2, array};
use shipped::{Encoding, Result, Sparse, blas, sparse};

fn main() -> Result<()> {
    let (x, y) = (array![1.0f32, 2.0, 3.0], array![0.5, 0.25, 0.125]);
    let z = blas::add(&x, &y)?;
    println!("x + y = {}", z.view());
    assert_eq!(z, &x + &y);

    let a = Array2::from_shape_fn((20, 30), |(i, j)| (i as f32) - (j as f32));
    let b = Array2::from_shape_fn((30, 40), |(i, j)| ((i + j) % 5) as f32);
    let mut c = Array2::zeros((20, 40));
    blas::matmul(&a, &b, &mut c)?;
    println!("the sum of A B is {}", c.sum());
    assert_eq!(c, a.dot(&b));

    println!("{}", blas::matmul(&a, &a, &mut c).unwrap_err());

    let m = Sparse::from_dense(&Encoding::csr(), &array![[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]])?;
    let twice = sparse::add(&m, &m)?;
    let product = sparse::multiply(&twice, &array![1.0, 10.0, 100.0])?;
    println!("(M + M) v = {}", product.view());
    assert_eq!(product, array![402.0, 60.0]);

    eprintln!("on the CPU level {}", blas::module::cpu()?);
    Ok(())
}
