//! Loops that are written by hand, with their checks.

use mlir_memref::args;

use crate::{compare, dense};

/// Loops as a user writes them, with checks, beside the same in safe Rust.
pub fn written_loops() {
    let grid = dense::<f32, _>((600, 600), 1);
    compare(
        "loops: stencil 600",
        include_str!("../modules/stencil.mlir"),
        || args![&grid],
        "Rust",
        || {
            let mut result = Vec::with_capacity(598 * 598);
            for rows in grid.as_slice().unwrap().windows(3 * 600).step_by(600) {
                let columns = rows[1..].iter().zip(&rows[1201..]).zip(rows[600..1200].windows(3));
                result.extend(
                    columns.map(|((up, down), own)| up + down + (own[0] + own[2]) - own[1] * 4.0),
                );
            }
            result
        },
    );
    let (a, b) = (dense::<f32, _>((300, 300), 1), dense::<f32, _>((300, 300), 2));
    compare(
        "loops: matmul 300",
        include_str!("../modules/loops_product.mlir"),
        || args![&a, &b],
        "Rust",
        || {
            let mut result = vec![0.0; 300 * 300];
            for (sums, factors) in result.chunks_mut(300).zip(a.as_slice().unwrap().chunks(300)) {
                for (factor, row) in factors.iter().zip(b.as_slice().unwrap().chunks(300)) {
                    sums.iter_mut().zip(row).for_each(|(sum, other)| *sum += factor * other);
                }
            }
            result
        },
    );
}
