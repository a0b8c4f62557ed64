//! Steers round the faults of MLIR's own passes.

pub(crate) mod alignment;
mod atomics;
pub(crate) mod broadcasts;
pub(crate) mod buffers;
pub(crate) mod globals;
pub(crate) mod math;
pub(crate) mod merging;
pub(crate) mod one_shot;
mod positions;
pub(crate) mod repair;
pub(crate) mod sparse;
pub(crate) mod subviews;
pub(crate) mod tosa;
pub(crate) mod tosa_elements;
mod transfers;
