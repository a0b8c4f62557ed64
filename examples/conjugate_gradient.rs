//! Solves a Poisson problem from sprs by conjugate gradients. The kernel is written on tensors, and
//! updates its three vectors in place.

use mlir_memref::ndarray::{Array1, Ix1};
use mlir_memref::sprs::{CsMat, TriMat};
use mlir_memref::{Arena, Compiler, Donated, LoadOptions, Result, Sparse, SparseIn, donate};

const SIDE: usize = 40;

type Vector = Donated<'static, f64, Ix1>;

/// The five-point Laplacian of a square grid.
fn laplacian() -> CsMat<f64> {
    let mut matrix = TriMat::new((SIDE * SIDE, SIDE * SIDE));
    for point in 0..SIDE * SIDE {
        matrix.add_triplet(point, point, 4.0);
        let (left, above) = ((point % SIDE > 0).then(|| point - 1), point.checked_sub(SIDE));
        for neighbour in left.into_iter().chain(above) {
            matrix.add_triplet(point, neighbour, -1.0);
            matrix.add_triplet(neighbour, point, -1.0);
        }
    }
    matrix.to_csr()
}

fn main() -> Result<()> {
    let compiled = Compiler::new().compile(include_str!("kernels/conjugate_gradient.mlir"))?;
    // SAFETY: the module is ours, and keeps the contract of loading.
    let module = unsafe { compiled.load_with(&LoadOptions::new().allow_copies(false))? };
    let step =
        module.function("step")?.typed::<(SparseIn<f64>, Vector, Vector, Vector, f64), f64>()?;

    let matrix = laplacian();
    let solution = Array1::from_shape_fn(SIDE * SIDE, |point| (point as f64).sin());
    let product = |row: usize| matrix.outer_view(row).map_or(0.0, |row| row.dot(&solution));
    let mut residual = Array1::from_shape_fn(SIDE * SIDE, product);
    let (mut x, mut direction) = (Array1::zeros(SIDE * SIDE), residual.clone());

    let (a, mut arena) = (Sparse::try_from(matrix.view())?, Arena::new());
    let (mut norm, mut steps) = (residual.dot(&residual), 0);
    while norm > 1e-20 && steps < 500 {
        let arguments = (&a, donate(&mut x), donate(&mut residual), donate(&mut direction), norm);
        step.call_into(&mut arena, arguments, &mut norm)?;
        steps += 1;
    }

    let error = (&x - &solution).fold(0.0, |worst: f64, error| worst.max(error.abs()));
    println!("{steps} steps, error {error:.1e}, with {} bytes of scratch", arena.capacity());
    assert!(error < 1e-8 && x.iter().all(|value| value.is_finite()));
    Ok(())
}
