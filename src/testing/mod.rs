//! For tests of kernels and of compilers: seeded arguments, and comparisons that explain themselves.
//!
//! ```
//! use mlir_memref::{assert_close, ndarray::Ix1, testing};
//!
//! let signature = "(tensor<?xf32>) -> f32".parse()?;
//! let inputs = testing::random_arguments(&signature, 7)?;
//! let x = inputs[0].view::<f32, Ix1>()?;
//! assert_close!(x.mapv(|x| x.abs().sqrt().powi(2)), x.abs(), ulps = 2);
//! # Ok::<(), mlir_memref::Error>(())
//! ```

mod close;
mod compare;
mod random;

pub use close::{Tolerance, compare_values};
#[cfg(any(feature = "jit", docsrs))]
pub use compare::compare_compilers;
pub use compare::{args, compare_functions, compare_modules};
pub use random::{random_arguments, random_value};

/// What `assert_close!` takes.
#[doc(hidden)]
pub use close::Compared;
