//! A strided array with its type erased: the form in which every layer handles dense data.

use std::ops::Range;
use std::ptr;

use ndarray::{
    ArrayRef, Axis, Dimension, RawArrayView, RawArrayViewMut, ShapeBuilder, StrideShape,
};

use super::shape::{self, Shape, Strides};
use crate::element::{Element, ElementType};
use crate::error::{Result, bail, error};
use crate::signature::MAX_RANK;

/// Describes memory without borrowing it. Whoever holds one says how long it is valid.
#[derive(Clone, Debug)]
pub(crate) struct Strided {
    pub element: ElementType,
    /// The element whose indices are all zero.
    pub data: *mut u8,
    pub shape: Shape,
    pub strides: Strides,
}

// SAFETY: this only describes memory. Access to it is `unsafe`, and all elements are `Send + Sync`.
unsafe impl Send for Strided {}
// SAFETY: as for `Send`.
unsafe impl Sync for Strided {}

impl Strided {
    #[inline]
    pub fn of_array<T: Element, D: Dimension>(array: &ArrayRef<T, D>) -> Self {
        Self {
            element: T::TYPE,
            data: array.as_ptr().cast_mut().cast(),
            shape: Shape::from_slice(array.shape()),
            strides: Strides::from_slice(array.strides()),
        }
    }

    #[inline]
    pub fn contiguous(element: ElementType, data: *mut u8, shape: &[usize]) -> Self {
        Self {
            element,
            data,
            shape: Shape::from_slice(shape),
            strides: shape::row_major_strides(shape),
        }
    }

    /// Reads the words of a ranked descriptor that was made from a Rust array.
    pub fn from_valid_descriptor(element: ElementType, words: &[u64]) -> Self {
        let (sizes, strides) = words[3..].split_at((words.len() - 3) / 2);
        Self {
            element,
            data: ptr::with_exposed_provenance_mut::<u8>(words[1] as usize)
                .wrapping_add((words[2] as usize).wrapping_mul(element.size())),
            shape: sizes.iter().map(|&size| size as usize).collect(),
            strides: strides.iter().map(|&stride| stride as isize).collect(),
        }
    }

    /// Reads the words of a ranked descriptor, refusing sizes that no array can have.
    pub fn from_descriptor(element: ElementType, words: &[u64]) -> Result<Self> {
        let array = Self::from_valid_descriptor(element, words);
        if array.packed_size().is_none() || array.bytes().is_none() {
            let sizes: Vec<_> = array.shape.iter().map(|&size| size as i64).collect();
            bail!(
                InvalidData,
                "no array has the sizes {sizes:?} and the strides {:?}",
                array.strides
            );
        }
        Ok(array)
    }

    /// The words of the ranked descriptor that an unranked one points to.
    ///
    /// # Safety
    ///
    /// `unranked` holds a rank and the address of a descriptor of that rank, which outlives `'a`.
    pub unsafe fn ranked_words<'a>(unranked: &[u64]) -> Result<&'a [u64]> {
        let rank = unranked[0] as usize;
        if rank > MAX_RANK {
            bail!(InvalidData, "the rank {} is outside the limit of {MAX_RANK}", rank as isize);
        }
        // SAFETY: the caller vouches for the address.
        Ok(unsafe {
            std::slice::from_raw_parts(
                ptr::with_exposed_provenance(unranked[1] as usize),
                3 + 2 * rank,
            )
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn is_aligned(&self) -> bool {
        self.data.addr().is_multiple_of(self.element.alignment())
    }

    pub fn is_row_major(&self) -> bool {
        shape::is_row_major(&self.shape, &self.strides)
    }

    /// The bytes that the elements would take with no gaps, unless no array can be so large.
    pub fn packed_size(&self) -> Option<usize> {
        Some(shape::element_count(&self.shape, self.element.size())? * self.element.size())
    }

    /// The addresses that the elements span, unless they overflow.
    pub fn bytes(&self) -> Option<Range<usize>> {
        let (start, size) = (self.data.addr(), self.element.size() as isize);
        if self.is_empty() {
            return Some(start..start);
        }
        let (low, high) = shape::offset_range(&self.shape, &self.strides)?;
        let end = start.checked_add_signed(high.checked_add(1)?.checked_mul(size)?)?;
        Some(start.checked_add_signed(low.checked_mul(size)?)?..end)
    }

    /// Calls `visit` with the byte offsets at which each innermost row starts, here and in an
    /// array of the same shape with `other` strides.
    #[inline(never)]
    fn for_each_row(&self, other: &[isize], visit: &mut dyn FnMut(isize, isize)) {
        if self.is_empty() {
            return;
        }
        let size = self.element.size() as isize;
        let mut index = Shape::from_elem(0, self.shape.len().saturating_sub(1));
        loop {
            let offset = |strides: &[isize]| {
                index.iter().zip(strides).map(|(&i, s)| i as isize * s * size).sum()
            };
            visit(offset(&self.strides), offset(other));
            let Some(axis) = (0..index.len()).rfind(|&axis| index[axis] + 1 < self.shape[axis])
            else {
                return;
            };
            index[axis] += 1;
            index[axis + 1..].fill(0);
        }
    }

    /// The length of the innermost rows, and the stride along them.
    fn row(&self) -> (usize, isize) {
        (self.shape.last().copied().unwrap_or(1), self.strides.last().copied().unwrap_or(1))
    }

    /// Calls `visit` with the address of each element, in row-major order.
    pub fn for_each_element(&self, mut visit: impl FnMut(*mut u8)) {
        let (length, stride) = self.row();
        let step = stride.wrapping_mul(self.element.size() as isize);
        self.for_each_row(&self.strides, &mut |start, _| {
            (0..length as isize).for_each(|i| visit(self.data.wrapping_offset(start + i * step)));
        });
    }

    /// Copies every element into `target`.
    ///
    /// # Safety
    ///
    /// `self` is readable, `target` is writable, and they have one shape and one element size.
    pub unsafe fn copy_to(&self, target: &Self) {
        // SAFETY: passed on to the caller.
        unsafe {
            match self.element.size() {
                _ if self.is_row_major() && target.is_row_major() => {
                    self.data.copy_to(target.data, self.packed_size().unwrap_or(0))
                }
                1 => self.copy_as::<[u8; 1]>(target),
                2 => self.copy_as::<[u8; 2]>(target),
                4 => self.copy_as::<[u8; 4]>(target),
                8 => self.copy_as::<[u8; 8]>(target),
                _ => self.copy_as::<[u8; 16]>(target),
            }
        }
    }

    unsafe fn copy_as<Bytes>(&self, target: &Self) {
        let ((length, from_step), (_, to_step)) = (self.row(), target.row());
        self.for_each_row(&target.strides, &mut |from, to| {
            // SAFETY: the offsets are those of elements, and byte arrays need no alignment.
            unsafe {
                let (from, to) = (
                    self.data.offset(from).cast::<Bytes>(),
                    target.data.offset(to).cast::<Bytes>(),
                );
                if from_step == 1 && to_step == 1 {
                    from.copy_to(to, length);
                } else {
                    (0..length as isize).for_each(|i| {
                        from.offset(i * from_step).copy_to(to.offset(i * to_step), 1)
                    });
                }
            }
        });
    }

    /// Clears the undefined upper bits of `i1` elements, which Rust's `bool` must not have.
    ///
    /// # Safety
    ///
    /// The elements are initialised and writable.
    #[inline]
    pub unsafe fn normalize_booleans(&self) {
        if self.element == ElementType::Bool {
            // SAFETY: passed on to the caller.
            self.for_each_element(|byte| unsafe { *byte &= 1 });
        }
    }

    /// The same array for ndarray, if it has this element type and rank.
    ///
    /// # Safety
    ///
    /// The elements are aligned and lie within one allocation.
    pub unsafe fn raw_view<T: Element, D: Dimension>(&self) -> Result<RawArrayView<T, D>> {
        let (shape, lowest) = self.unreversed::<T, D>()?;
        // SAFETY: this addresses the same elements, for which the caller vouches.
        let mut view = unsafe { RawArrayView::from_shape_ptr(shape, lowest) };
        self.reversed_axes().for_each(|axis| view.invert_axis(axis));
        Ok(view)
    }

    /// As [`raw_view`](Self::raw_view), for writing.
    ///
    /// # Safety
    ///
    /// The elements are also distinct.
    pub unsafe fn raw_view_mut<T: Element, D: Dimension>(&self) -> Result<RawArrayViewMut<T, D>> {
        let (shape, lowest) = self.unreversed::<T, D>()?;
        // SAFETY: this addresses the same elements, for which the caller vouches.
        let mut view = unsafe { RawArrayViewMut::from_shape_ptr(shape, lowest) };
        self.reversed_axes().for_each(|axis| view.invert_axis(axis));
        Ok(view)
    }

    fn reversed_axes(&self) -> impl Iterator<Item = Axis> {
        (0..self.shape.len()).filter(|&axis| self.strides[axis] < 0).map(Axis)
    }

    /// The layout from the lowest address, because ndarray takes no negative strides.
    fn unreversed<T: Element, D: Dimension>(&self) -> Result<(StrideShape<D>, *mut T)> {
        crate::element::require_readable_as::<T>(self.element)?;
        let rank = self.shape.len();
        if let Some(wanted) = D::NDIM.filter(|&wanted| wanted != rank) {
            return Err(error!(
                Mismatch,
                "an array of rank {rank} cannot be read as one of rank {wanted}"
            ));
        }
        let (mut shape, mut strides) = (D::zeros(rank), D::zeros(rank));
        shape.slice_mut().copy_from_slice(&self.shape);
        if self.is_empty() {
            // ndarray gives an empty array zero strides, so the pointer is never moved.
            return Ok((shape.into(), ptr::dangling_mut()));
        }
        let mut lowest = self.data.cast::<T>();
        for (axis, &stride) in
            self.strides.iter().enumerate().filter(|&(axis, _)| self.shape[axis] > 1)
        {
            strides[axis] = stride.unsigned_abs();
            lowest = lowest.wrapping_offset(stride.min(0) * (shape[axis] as isize - 1));
        }
        Ok((shape.strides(strides), lowest))
    }
}
