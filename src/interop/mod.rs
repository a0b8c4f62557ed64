//! The arrays of other libraries, each behind a feature.

#[cfg(feature = "dlpack")]
mod dlpack;
#[cfg(feature = "faer")]
mod faer;
#[cfg(any(feature = "faer", feature = "nalgebra"))]
mod matrix;
#[cfg(feature = "nalgebra")]
mod nalgebra;

#[cfg(feature = "dlpack")]
pub use dlpack::DlpackTensor;
