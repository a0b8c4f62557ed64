//! A run of elements that is borrowed or owned, with its type erased.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::dense::{Allocation, OwnedArray};
use crate::element::{Element, ElementType};

/// Clones share their elements until one of them is to be written.
#[derive(Clone, Debug)]
pub(crate) struct FlatBuffer<'a> {
    element: ElementType,
    data: *const u8,
    len: usize,
    /// Absent when the elements are borrowed for `'a`, or when there are none.
    owner: Option<Arc<Allocation>>,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: this is a `&[T]` or an `Arc<[T]>` in another form, and elements are `Send + Sync`.
unsafe impl Send for FlatBuffer<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for FlatBuffer<'_> {}

impl<'a, T: Element> From<Cow<'a, [T]>> for FlatBuffer<'a> {
    fn from(elements: Cow<'a, [T]>) -> Self {
        let len = elements.len();
        let (data, owner) = match elements {
            Cow::Borrowed(slice) => (slice.as_ptr().cast(), None),
            // Unlike a slice's, a vector's own pointer stays valid when the elements are written.
            Cow::Owned(vector) => {
                (vector.as_ptr().cast(), Allocation::from_vec(vector).map(Arc::new))
            }
        };
        Self { element: T::TYPE, data, len, owner, borrow: PhantomData }
    }
}

impl FlatBuffer<'_> {
    /// Takes over an array, if it has rank 1 and no gaps.
    pub fn from_array(array: OwnedArray) -> Option<Self> {
        let (array, memory) = array.into_parts();
        (array.shape.len() == 1 && array.is_row_major()).then(|| Self {
            element: array.element,
            data: array.data,
            len: array.shape[0],
            owner: memory.map(Arc::new),
            borrow: PhantomData,
        })
    }

    pub fn element(&self) -> ElementType {
        self.element
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.data
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The elements, if they are of type `T` or are integers of its width.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let same_bits = self.element.is_integer()
            && T::TYPE.is_integer()
            && self.element.size() == T::TYPE.size();
        if self.element != T::TYPE && !same_bits {
            return None;
        }
        Some(if self.len == 0 {
            &[]
        } else {
            // SAFETY: the elements are initialised, aligned, valid as `T`, and live as long as `self`.
            unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) }
        })
    }

    /// Lends the elements, after copying them if they are borrowed or shared. `T` is as for
    /// [`as_slice`](Self::as_slice).
    pub fn make_mut<T: Element>(&mut self) -> &mut [T] {
        if self.as_slice::<T>().is_none_or(<[T]>::is_empty) {
            return &mut [];
        }
        if self.owner.as_mut().and_then(Arc::get_mut).is_none() {
            *self = self.copy::<T>();
        }
        let Some(owner) = &self.owner else { return &mut [] };
        let data = owner.start().with_addr(self.data.addr());
        // SAFETY: as in `as_slice`, and nothing else refers to the memory.
        unsafe { std::slice::from_raw_parts_mut(data.cast(), self.len) }
    }

    /// Copies the elements if they are borrowed. `T` is as for [`as_slice`](Self::as_slice).
    pub fn into_owned<T: Element>(self) -> FlatBuffer<'static> {
        if self.owner.is_some() {
            let Self { element, data, len, owner, borrow: _ } = self;
            return FlatBuffer { element, data, len, owner, borrow: PhantomData };
        }
        self.copy::<T>()
    }

    fn copy<T: Element>(&self) -> FlatBuffer<'static> {
        let elements = self.as_slice::<T>().unwrap_or_default().to_vec();
        FlatBuffer { element: self.element, ..Cow::<[T]>::Owned(elements).into() }
    }
}
