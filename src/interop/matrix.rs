//! What the matrices of faer and nalgebra share.

use crate::abi::shape::{Shape, Strides};
use crate::abi::strided::Strided;
use crate::call::{Arg, DirectFrame};
use crate::element::Element;

/// Where a matrix lies. A column vector has rank 1, and its second axis is ignored.
pub(super) struct Parts<T> {
    pub data: *const T,
    pub rank: usize,
    pub shape: [usize; 2],
    pub strides: [isize; 2],
}

impl<T: Element> Parts<T> {
    /// The caller must have borrowed the matrix for `'a`, and exclusively if `is_mutable`.
    #[inline]
    pub fn lend<'a>(self, is_mutable: bool) -> Arg<'a> {
        let array = Strided {
            element: T::TYPE,
            data: self.data.cast_mut().cast(),
            shape: Shape::from_slice(&self.shape[..self.rank]),
            strides: Strides::from_slice(&self.strides[..self.rank]),
        };
        Arg::array(array, is_mutable)
    }

    #[inline(always)]
    pub fn push(self, frame: &mut DirectFrame<'_>) -> bool {
        frame.push_array(self.data.cast(), &self.shape[..self.rank], &self.strides[..self.rank])
    }
}
