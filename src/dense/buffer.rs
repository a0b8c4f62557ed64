//! Arrays that own their memory.

use std::alloc::{Layout, handle_alloc_error};
use std::cmp::Reverse;
use std::fmt;
use std::ops::{Deref, DerefMut};

use ndarray::{
    Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, Data, Dimension, ErrorKind, Order,
    ShapeArg, Slice,
};

use super::Allocation;
use crate::abi::shape::{self, Strides};
use crate::abi::strided::Strided;
use crate::element::{Element, ElementType};
use crate::error::{Result, error};

/// An array that a kernel returned. It owns its memory, and outlives the module that made it.
///
/// It dereferences to ndarray's [`ArrayRef`], so it can be indexed, sliced, viewed and passed to
/// the next call with no copy. A borrow of it iterates, and does arithmetic as one of an [`Array`]
/// does. [`into_array`](Self::into_array) makes it an `Array`, and [`From`] converts both ways.
pub struct Buffer<T: Element, D: Dimension> {
    /// The lifetime is really that of `memory`. Only reborrows of the view are given out.
    view: ArrayViewMut<'static, T, D>,
    memory: Option<Allocation>,
}

impl<T: Element, D: Dimension> Buffer<T, D> {
    /// Hands the memory to an [`Array`], with no copy unless an `Array` cannot own it. That is so
    /// when:
    ///
    /// - there are gaps between the elements;
    /// - the memory came from `malloc`, as the results of code that this crate did not compile do;
    /// - the elements are complex, and the global allocator aligned them to less than their size;
    /// - no built-in pipeline of this release lowered the function, and it returns a larger array whose
    ///   elements have another size or alignment. A dynamic shape counts as larger than a static one.
    pub fn into_array(mut self) -> Array<T, D> {
        let elements = self.view.as_slice_memory_order().filter(|elements| !elements.is_empty());
        let (Some(elements), Some(memory)) =
            (elements, self.memory.take_if(|_| elements.is_some()))
        else {
            return self.view.to_owned();
        };
        // SAFETY: these are the buffer's elements, and it owns nothing else in its memory.
        match unsafe { memory.into_vec(elements.as_ptr(), elements.len()) } {
            Ok((vector, before)) => lay_out(vector, before, &self.view.raw_dim(), self.strides()),
            Err(_memory) => self.view.to_owned(),
        }
    }

    /// Gives the elements another shape with no copy, as [`Array::into_shape_with_order`] does.
    ///
    /// # Errors
    ///
    /// Fails if the shape has another number of elements, or if they do not lie in that order.
    pub fn into_shape_with_order<E: ShapeArg>(self, shape: E) -> Result<Buffer<T, E::Dim>> {
        let (shape, order) = shape.into_shape_and_order();
        let (old, order) = (Strided::of_array(&self), order.unwrap_or(Order::RowMajor));
        match self.view.into_shape_with_order((shape.clone(), order)) {
            Ok(view) => Ok(Buffer { view, memory: self.memory }),
            Err(cause) if cause.kind() == ErrorKind::IncompatibleLayout => Err(error!(
                CopyNeeded,
                "an array with the strides {:?} cannot be reshaped in {order:?} order without a copy",
                old.strides
            )),
            Err(_) => Err(error!(
                Mismatch,
                "an array of shape {:?} cannot take the shape {:?}",
                old.shape,
                shape.slice()
            )),
        }
    }
}

/// The array whose elements, with these strides, fill `vector` from `before` on.
fn lay_out<T, D: Dimension>(
    vector: Vec<T>,
    before: usize,
    shape: &D,
    strides: &[isize],
) -> Array<T, D> {
    // ndarray takes no offset together with strides, so it is led there from a row-major array.
    let mut outermost_first: Vec<_> = (0..shape.ndim()).collect();
    outermost_first.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs()));
    let (mut sizes, mut places) = (shape.clone(), shape.clone());
    for (place, &axis) in outermost_first.iter().enumerate() {
        (sizes[place], places[axis]) = (shape[axis], place);
    }
    let mut array = Array::from_vec(vector)
        .slice_axis_move(Axis(0), Slice::from(before..))
        .into_shape_with_order(sizes)
        .expect("the elements fill the rest of the vector")
        .permuted_axes(places);
    for axis in (0..shape.ndim()).filter(|&axis| strides[axis] < 0) {
        array.invert_axis(Axis(axis));
    }
    array
}

/// As [`Buffer::into_array`].
impl<T: Element, D: Dimension> From<Buffer<T, D>> for Array<T, D> {
    fn from(buffer: Buffer<T, D>) -> Self {
        buffer.into_array()
    }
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
        // SAFETY: passed on to the caller.
        unsafe { Self::aligned_copy_of(source, strides, 1) }
    }

    /// # Safety
    ///
    /// As for [`copy_of`](Self::copy_of).
    pub unsafe fn aligned_copy_of(
        source: &Strided,
        strides: Strides,
        alignment: usize,
    ) -> Result<Self> {
        debug_assert!(!shape::may_overlap_itself(&source.shape, &strides));
        let mut array = Strided { data: std::ptr::null_mut(), strides, ..source.clone() };
        // With a null start, this refuses negative strides along with those that overflow.
        let bytes = array.bytes().ok_or_else(|| {
            error!(OutOfMemory, "no memory can have the strides {:?}", array.strides)
        })?;
        let memory = Allocation::aligned(bytes.end, alignment, array.element, false)?;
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

    pub fn rename_element(&mut self, element: ElementType) {
        assert!(self.array.element.is_compatible_with(element));
        self.array.element = element;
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

/// Keeps the order of the axes in memory, unless there are gaps or reversed axes.
impl Clone for OwnedArray {
    fn clone(&self) -> Self {
        let Strided { shape, strides, .. } = &self.array;
        let size = self.array.packed_size().unwrap_or(0);
        let is_compact = self.array.bytes().is_some_and(|bytes| bytes.len() == size)
            && strides.iter().all(|&stride| stride >= 0);
        let strides = if is_compact { strides.clone() } else { shape::row_major_strides(shape) };
        // SAFETY: `self` owns the elements.
        unsafe { Self::copy_of(&self.array, strides) }.unwrap_or_else(|_| {
            handle_alloc_error(Layout::array::<u8>(size).unwrap_or(Layout::new::<u8>()))
        })
    }
}
