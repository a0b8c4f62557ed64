//! The interpreter. It shares nothing with the compiler.
//!
//! It also decides what is a fair test: it stops at anything that MLIR leaves undefined, and at any
//! float that would be rounded in some order of evaluation.

mod machine;
mod nest;
mod number;

pub use machine::{Expected, Machine, Value, View, evaluate};
pub use nest::{Access, Axis, Nest};
pub use number::{Binary, Number};

pub type Array = ndarray::ArrayD<Number>;

/// The program has no single right answer, or takes too long to find it.
#[derive(Debug)]
pub struct Unfair {
    /// The innermost step that was running.
    pub step: Option<u64>,
}

pub type Outcome<T> = Result<T, Unfair>;

pub fn require(condition: bool) -> Outcome<()> {
    if condition { Ok(()) } else { Err(Unfair { step: None }) }
}

/// The same elements, in row-major order, in another shape.
pub fn reshaped<T: Clone>(array: &ndarray::ArrayD<T>, shape: &[usize]) -> ndarray::ArrayD<T> {
    ndarray::ArrayD::from_shape_vec(shape, array.iter().cloned().collect()).unwrap()
}

/// An array whose elements are computed from their indices.
pub fn tabulate(
    shape: &[usize],
    mut element: impl FnMut(&[usize]) -> Outcome<Number>,
) -> Outcome<Array> {
    use ndarray::Dimension;
    let elements = ndarray::indices(shape).into_iter().map(|index| element(index.slice()));
    Ok(Array::from_shape_vec(shape, elements.collect::<Outcome<_>>()?).unwrap())
}
