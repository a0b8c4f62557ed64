//! Arrays that own their memory.

use std::fmt;
use std::ops::{Deref, DerefMut};

use ndarray::{Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, Dimension};

use super::Allocation;
use crate::abi::shape::{self, Strides};
use crate::abi::strided::Strided;
use crate::element::Element;
use crate::error::{Result, error};

/// An array that a kernel returned. It owns its memory, and outlives the module that made it.
///
/// It dereferences to ndarray's [`ArrayRef`], so it can be indexed, sliced, viewed and passed to
/// the next call with no copy. [`to_owned`](ArrayRef::to_owned) on a [`view`](ArrayRef::view) copies it
/// into an [`Array`].
pub struct Buffer<T: Element, D: Dimension> {
    /// The lifetime is really that of `memory`. Only reborrows of the view are given out.
    view: ArrayViewMut<'static, T, D>,
    memory: Option<Allocation>,
}

impl<T: Element, D: Dimension> Deref for Buffer<T, D> {
    type Target = ArrayRef<T, D>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.view
    }
}

impl<T: Element, D: Dimension> DerefMut for Buffer<T, D> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.view
    }
}

/// Takes over the array's memory, with no copy.
impl<T: Element, D: Dimension> From<Array<T, D>> for Buffer<T, D> {
    fn from(mut array: Array<T, D>) -> Self {
        let view = array.raw_view_mut();
        let memory = Allocation::from_vec(array.into_raw_vec_and_offset().0);
        // SAFETY: the elements have not moved, and `memory` now owns them.
        Self { view: unsafe { view.deref_into_view_mut() }, memory }
    }
}

impl<T: Element, D: Dimension> Clone for Buffer<T, D> {
    fn clone(&self) -> Self {
        self.view.to_owned().into()
    }
}

impl<T: Element, D: Dimension> fmt::Debug for Buffer<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}

impl<T: Element + fmt::Display, D: Dimension> fmt::Display for Buffer<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.fmt(f)
    }
}

impl<T: Element, D: Dimension> PartialEq for Buffer<T, D> {
    fn eq(&self, other: &Self) -> bool {
        self.view == other.view
    }
}

impl<T: Element, D: Dimension, S: Data<Elem = T>> PartialEq<ArrayBase<S, D>> for Buffer<T, D> {
    fn eq(&self, other: &ArrayBase<S, D>) -> bool {
        self.view == *other
    }
}

impl<T: Element, D: Dimension, S: Data<Elem = T>> PartialEq<Buffer<T, D>> for ArrayBase<S, D> {
    fn eq(&self, other: &Buffer<T, D>) -> bool {
        *self == other.view
    }
}

/// A [`Buffer`] with its type erased.
#[derive(Debug)]
pub(crate) struct OwnedArray {
    array: Strided,
    memory: Option<Allocation>,
}

impl OwnedArray {
    /// # Safety
    ///
    /// The elements are initialised, aligned and distinct, and they lie within `memory`.
    pub unsafe fn new(array: Strided, memory: Allocation) -> Self {
        // SAFETY: the elements are initialised, and now ours.
        unsafe { array.normalize_booleans() };
        Self { array, memory: Some(memory) }
    }

    /// Copies `source` into new memory with these strides, which must keep the elements apart.
    ///
    /// # Safety
    ///
    /// The elements of `source` are initialised and readable.
    pub unsafe fn copy_of(source: &Strided, strides: Strides) -> Result<Self> {
        debug_assert!(!shape::may_overlap_itself(&source.shape, &strides));
        let mut array = Strided { data: std::ptr::null_mut(), strides, ..source.clone() };
        // With a null start, this refuses negative strides along with those that overflow.
        let bytes = array.bytes().ok_or_else(|| {
            error!(OutOfMemory, "no memory can have the strides {:?}", array.strides)
        })?;
        let memory = Allocation::new(bytes.end, false)?;
        array.data = memory.start();
        // SAFETY: `memory` spans every element of `array`, and the copy initialises them.
        unsafe {
            source.copy_to(&array);
            Ok(Self::new(array, memory))
        }
    }

    #[inline]
    pub fn strided(&self) -> &Strided {
        &self.array
    }

    pub fn into_parts(self) -> (Strided, Option<Allocation>) {
        (self.array, self.memory)
    }

    pub fn view<T: Element, D: Dimension>(&self) -> Result<ArrayView<'_, T, D>> {
        // SAFETY: `self` owns the elements, and is borrowed for as long as the view.
        Ok(unsafe { self.array.raw_view()?.deref_into_view() })
    }

    pub fn into_buffer<T: Element, D: Dimension>(self) -> Result<Buffer<T, D>> {
        Ok(Buffer {
            // SAFETY: the elements are distinct, and the buffer takes over their memory.
            view: unsafe { self.array.raw_view_mut()?.deref_into_view_mut() },
            memory: self.memory,
        })
    }
}

impl<T: Element, D: Dimension> From<Buffer<T, D>> for OwnedArray {
    fn from(buffer: Buffer<T, D>) -> Self {
        Self { array: Strided::of_array(&buffer), memory: buffer.memory }
    }
}
