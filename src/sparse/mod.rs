//! Sparse tensors, in the storage that MLIR's sparsifier works on.

mod build;
mod entries;
mod flat_buffer;
mod formats;
mod indices;
#[cfg(feature = "sprs")]
mod sprs;
mod storage;
mod tensor;
mod validate;

pub(crate) use flat_buffer::FlatBuffer;
pub use indices::{IndexElement, Indices};
pub(crate) use storage::Storage;
pub use tensor::Sparse;
