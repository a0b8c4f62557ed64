//! What kernels call while they run: allocation, failure, host functions, threads and helpers.

mod constants;
mod heap;
pub(crate) mod helpers;
mod instance;
mod pool;
mod print;
pub(crate) mod table;
mod threads;

pub(crate) const MAX_THREADS: usize = 1024;

pub(crate) use constants::is_constant;
pub(crate) use heap::Heap;
pub(crate) use instance::{CallState, Entry, HostFunction, Instance};
