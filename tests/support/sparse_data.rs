//! Formats and values for tests of sparse tensors.

use mlir_memref::signature::{Encoding, IndexWidth};
use ndarray::ArrayD;

use crate::common::noise;

pub fn matrix_formats() -> Vec<Encoding> {
    let (coo, soa) = (Encoding::coo(2), Encoding::coo_soa(2));
    vec![
        Encoding::csr(),
        Encoding::csc(),
        coo.clone(),
        soa.clone(),
        Encoding::csf(2),
        Encoding::bsr([2, 3]),
        Encoding::dense(2),
        coo.unordered(),
        soa.unordered(),
    ]
}

pub const WIDTHS: [IndexWidth; 5] =
    [IndexWidth::U8, IndexWidth::U16, IndexWidth::U32, IndexWidth::U64, IndexWidth::Index];

/// About two elements in nine are not zero.
pub fn mostly_zero(shape: &[usize], seed: u64) -> ArrayD<f64> {
    noise::<f64>(shape, seed).mapv(|x| if x.abs() == 4.0 { x + seed as f64 % 3.0 } else { 0.0 })
}
