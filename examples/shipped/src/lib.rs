//! Dense and sparse kernels that are written in MLIR, and need none to run.
#![forbid(unsafe_code)]

pub use mlir_memref::{Result, Sparse, ndarray, signature::Encoding};

mlir_memref::include_kernels!("blas");
mlir_memref::include_kernels!("sparse");
