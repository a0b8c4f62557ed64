//! Generates a function as a series of steps. A step takes values from a pool, emits a few
//! statements, and offers their results to the pool.

mod arithmetic;
mod branches;
mod builder;
mod calls;
mod contractions;
mod function;
mod generic;
mod layers;
mod loops;
mod memrefs;
mod named;
mod operands;
mod reshapes;
mod slices;
mod sparse;
mod steps;
mod tensors;
mod tosa;
mod vectors;

use builder::{Builder, Memory, Place};
pub use function::generate;
pub use steps::Theme;
