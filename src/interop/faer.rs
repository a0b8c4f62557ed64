//! faer's matrices and columns as arguments, and results as its matrices.

use ::faer::{Col, ColMut, ColRef, Mat, MatMut, MatRef};
use ndarray::{Ix1, Ix2};

use super::matrix::Parts;
use crate::call::{Arg, DirectFrame, In, InOut, Marker, Param, Pattern};
use crate::dense::Buffer;
use crate::element::Element;

#[inline(always)]
fn matrix<T>(view: MatRef<'_, T>) -> Parts<T> {
    let (shape, strides) = (view.shape().into(), [view.row_stride(), view.col_stride()]);
    Parts { data: view.as_ptr(), rank: 2, shape, strides }
}

#[inline(always)]
fn column<T>(view: ColRef<'_, T>) -> Parts<T> {
    Parts { rank: 1, ..matrix(view.as_mat()) }
}

macro_rules! views {
    ($($view:ident, $marker:ident<$rank:ident>, $parts:ident, $is_mutable:literal, $owner:ident::$lend:ident $(, $mut:tt)?;)*) => {$(
        impl<'a, T: Element> From<$view<'a, T>> for Arg<'a> {
            #[inline]
            fn from(view: $view<'a, T>) -> Self {
                $parts(view.as_ref()).lend($is_mutable)
            }
        }

        impl<'a, T: Element> From<&'a $($mut)? $owner<T>> for Arg<'a> {
            #[inline]
            fn from(owner: &'a $($mut)? $owner<T>) -> Self {
                owner.$lend().into()
            }
        }

        impl<T: Element> Marker for $view<'_, T> {
            const PATTERN: Pattern = $marker::<T, $rank>::PATTERN;
        }

        impl<T: Element> Param for $view<'_, T> {
            type Argument<'a> = $view<'a, T>;

            #[inline(always)]
            fn write(view: &mut $view<'_, T>, frame: &mut DirectFrame<'_>) -> bool {
                $parts($view::as_ref(view)).push(frame)
            }
        }
    )*};
}

views! {
    MatRef, In<Ix2>, matrix, false, Mat::as_ref;
    MatMut, InOut<Ix2>, matrix, true, Mat::as_mut, mut;
    ColRef, In<Ix1>, column, false, Col::as_ref;
    ColMut, InOut<Ix1>, column, true, Col::as_mut, mut;
}

impl<T: Element> Buffer<T, Ix2> {
    /// Views the matrix as one of faer's, whatever its layout.
    pub fn as_faer(&self) -> MatRef<'_, T> {
        let ((rows, columns), strides) = (self.dim(), self.strides());
        // SAFETY: these are the buffer's elements, and it is borrowed for as long as the view.
        unsafe { MatRef::from_raw_parts(self.as_ptr(), rows, columns, strides[0], strides[1]) }
    }

    /// As [`as_faer`](Self::as_faer), for writing.
    pub fn as_faer_mut(&mut self) -> MatMut<'_, T> {
        let (data, (rows, columns), strides) = (self.as_mut_ptr(), self.dim(), self.strides());
        // SAFETY: as in `as_faer`. The elements are distinct, and the borrow is exclusive.
        unsafe { MatMut::from_raw_parts_mut(data, rows, columns, strides[0], strides[1]) }
    }
}
