//! Compiles and calls generated functions in a child process, so that crashes and hangs are
//! failures like any other.

mod allocator;
mod call;
mod child;
mod parent;
pub mod reach;
mod wild;

pub use child::serve;
pub use parent::{Failure, attempt};

/// The variable that holds the recipes for a child to run.
pub const CASE: &str = "RANDOM_CASE";
