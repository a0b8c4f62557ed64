//! Owned dense arrays, and the memory behind them.

mod allocation;
mod buffer;
mod operators;

pub(crate) use allocation::Allocation;
pub use buffer::Buffer;
pub(crate) use buffer::OwnedArray;
