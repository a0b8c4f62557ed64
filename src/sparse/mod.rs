//! Sparse tensors, in the storage that MLIR's sparsifier works on.

mod build;
mod entries;
mod formats;
mod indices;
mod slab;
#[cfg(feature = "sprs")]
mod sprs;
mod storage;
mod tensor;
mod validate;

pub use indices::{IndexElement, Indices};
pub(crate) use slab::Slab;
pub(crate) use storage::Storage;
pub use tensor::Sparse;
