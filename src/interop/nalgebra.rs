//! nalgebra's matrices and vectors as arguments, and results as its matrices.

use ::nalgebra::{
    Const, DMatrixView, Dim, Dyn, Matrix, MatrixView, MatrixViewMut, RawStorage, RawStorageMut, U1,
    ViewStorage,
};
use ndarray::{ArrayView2, Ix1, Ix2};

use super::matrix::Parts;
use crate::call::{Arg, DirectFrame, In, InOut, Marker, Param, Pattern};
use crate::dense::Buffer;
use crate::element::Element;
use crate::error::{Result, bail};

/// A matrix whose type has one column is a vector.
#[inline(always)]
fn parts<T, R: Dim, C: Dim, S: RawStorage<T, R, C>>(matrix: &Matrix<T, R, C, S>) -> Parts<T> {
    let (row_stride, column_stride) = matrix.strides();
    Parts {
        data: matrix.as_ptr(),
        rank: if C::try_to_usize() == Some(1) { 1 } else { 2 },
        shape: matrix.shape().into(),
        strides: [row_stride as isize, column_stride as isize],
    }
}

#[inline(always)]
fn parts_mut<T, R: Dim, C: Dim, S: RawStorageMut<T, R, C>>(
    matrix: &mut Matrix<T, R, C, S>,
) -> Parts<T> {
    let layout = parts(matrix);
    Parts { data: matrix.as_mut_ptr(), ..layout }
}

macro_rules! views {
    ($($view:ident, $marker:ident, $storage:ident, $parts:ident, $is_mutable:literal $(, $mut:tt)?;)*) => {$(
        impl<'a, T: Element, R: Dim, C: Dim, S: $storage<T, R, C>> From<&'a $($mut)? Matrix<T, R, C, S>> for Arg<'a> {
            #[inline]
            fn from(matrix: &'a $($mut)? Matrix<T, R, C, S>) -> Self {
                $parts(matrix).lend($is_mutable)
            }
        }

        impl<'a, T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim> From<$view<'a, T, R, C, RS, CS>> for Arg<'a> {
            #[inline]
            fn from($($mut)? view: $view<'a, T, R, C, RS, CS>) -> Self {
                $parts(&$($mut)? view).lend($is_mutable)
            }
        }

        impl<T: Element, R: Dim, RS: Dim, CS: Dim> Marker for $view<'_, T, R, Dyn, RS, CS> {
            const PATTERN: Pattern = $marker::<T, Ix2>::PATTERN;
        }

        impl<T: Element, R: Dim, const C: usize, RS: Dim, CS: Dim> Marker for $view<'_, T, R, Const<C>, RS, CS> {
            const PATTERN: Pattern =
                if C == 1 { $marker::<T, Ix1>::PATTERN } else { $marker::<T, Ix2>::PATTERN };
        }

        impl<T: Element, R: Dim, C: Dim, RS: Dim, CS: Dim> Param for $view<'_, T, R, C, RS, CS>
        where
            Self: Marker,
        {
            type Argument<'a> = $view<'a, T, R, C, RS, CS>;

            #[inline(always)]
            fn write(view: &mut Self::Argument<'_>, frame: &mut DirectFrame<'_>) -> bool {
                $parts(view).push(frame)
            }
        }
    )*};
}

views! {
    MatrixView, In, RawStorage, parts, false;
    MatrixViewMut, InOut, RawStorageMut, parts_mut, true, mut;
}

impl<T: Element> Buffer<T, Ix2> {
    /// Views a column-major matrix as one of nalgebra's.
    ///
    /// # Errors
    ///
    /// Fails with [`CopyNeeded`](crate::ErrorKind::CopyNeeded) unless the elements of each column
    /// are adjacent, and no axis is reversed.
    pub fn as_nalgebra(&self) -> Result<DMatrixView<'_, T>> {
        column_major(self.view())
    }

    /// Views the transpose of a row-major matrix, which is what most kernels return.
    ///
    /// # Errors
    ///
    /// As for [`as_nalgebra`](Self::as_nalgebra), with rows in place of columns.
    pub fn as_nalgebra_transposed(&self) -> Result<DMatrixView<'_, T>> {
        column_major(self.t())
    }
}

// nalgebra has views with any stride between rows, but its products run past the ends of them.
fn column_major<T>(array: ArrayView2<'_, T>) -> Result<DMatrixView<'_, T>> {
    let ((rows, columns), strides) = (array.dim(), array.strides());
    let step = if columns > 1 && rows > 0 { strides[1] } else { rows as isize };
    if step < 0 || (strides[0] != 1 && rows > 1 && columns > 0) {
        bail!(
            CopyNeeded,
            "nalgebra needs column-major strides, not {strides:?}: view a row-major matrix with \
             `as_nalgebra_transposed`, and a column-major one with `as_nalgebra`"
        );
    }
    let (shape, strides) = ((Dyn(rows), Dyn(columns)), (U1, Dyn(step as usize)));
    // SAFETY: this addresses the elements of `array`, for as long as that borrows them.
    Ok(Matrix::from_data(unsafe { ViewStorage::from_raw_parts(array.as_ptr(), shape, strides) }))
}
