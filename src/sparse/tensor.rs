//! The typed sparse tensor.
#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use ndarray::{ArrayD, ArrayRef, Dimension, IntoDimension, IxDyn};

use super::build::{Builder, filled};
use super::{Indices, Storage, entries};
use crate::abi::shape::element_count;
use crate::element::Element;
use crate::error::{Result, error};
use crate::signature::{Encoding, LevelFormat};

/// A sparse tensor of any [`Encoding`], whose buffers are borrowed for `'a` or owned.
///
/// It is validated once, when it is built, and its structure never changes, so passing it to a
/// kernel costs the same however large it is. Clones share their buffers. Two are equal when their
/// encodings, shapes and buffers are.
///
/// ```
/// use mlir_memref::{Sparse, signature::Encoding};
/// use ndarray::array;
///
/// // Borrowed as they are: the widths of the encoding follow from the slices' types.
/// let csr = Sparse::csr([2, 3], &[0u32, 1, 3], &[1u32, 0, 2], &[5.0, 6.0, 7.0])?;
/// assert_eq!(csr.to_dense()?, array![[0.0, 5.0, 0.0], [6.0, 0.0, 7.0]].into_dyn());
///
/// let csc = csr.convert(&Encoding::csc())?;
/// assert_eq!(csc.values(), [6.0, 5.0, 7.0]);
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Clone)]
pub struct Sparse<'a, T: Element> {
    storage: Storage<'a>,
    element: PhantomData<T>,
}

impl<'a, T: Element> Sparse<'a, T> {
    /// Takes the buffers of any encoding with no copy, in the order of [`Encoding::buffers`].
    ///
    /// # Errors
    ///
    /// Names the first wrong width, length, position or coordinate.
    pub fn from_buffers(
        encoding: &Encoding,
        shape: &[usize],
        indices: impl IntoIterator<Item = Indices<'a>>,
        values: impl Into<Cow<'a, [T]>>,
    ) -> Result<Self> {
        let indices = indices.into_iter().collect();
        Self::from_storage(Storage::new(encoding.clone(), shape, indices, values.into().into())?)
    }

    /// Builds a tensor from `(index, value)` pairs in any order. Repeats are summed.
    ///
    /// # Errors
    ///
    /// Fails if an index is out of range, or if the tensor does not fit the encoding's widths.
    pub fn from_triplets<I: IntoDimension>(
        encoding: &Encoding,
        shape: &[usize],
        triplets: impl IntoIterator<Item = (I, T)>,
    ) -> Result<Self> {
        let mut builder = Builder::new(encoding, shape)?;
        for (index, value) in triplets {
            builder.push(index.into_dimension().slice(), value)?;
        }
        Self::from_storage(builder.finish()?)
    }

    /// Copies the nonzero elements of a dense array.
    ///
    /// # Errors
    ///
    /// Fails if the array does not fit the encoding's rank, blocks or widths.
    pub fn from_dense<D: Dimension>(encoding: &Encoding, array: &ArrayRef<T, D>) -> Result<Self> {
        let nonzero = array.indexed_iter().filter(|(_, value)| **value != T::default());
        Self::from_triplets(encoding, array.shape(), nonzero.map(|(index, &value)| (index, value)))
    }

    /// Copies the tensor into another format or other widths. The zeros that fill out dense
    /// innermost levels, such as blocks, are dropped; other stored zeros are kept.
    ///
    /// # Errors
    ///
    /// Fails if the tensor does not fit the encoding's rank, blocks or widths.
    pub fn convert(&self, encoding: &Encoding) -> Result<Sparse<'static, T>> {
        let is_padded = self
            .encoding()
            .levels()
            .last()
            .is_some_and(|level| level.format() == LevelFormat::Dense);
        let entries = self.entries().filter(|(_, value)| !is_padded || *value != T::default());
        Sparse::from_triplets(encoding, self.shape(), entries)
    }

    /// Copies the tensor into a dense array.
    ///
    /// # Errors
    ///
    /// Fails if there is no memory for it.
    pub fn to_dense(&self) -> Result<ArrayD<T>> {
        let too_large =
            || error!(OutOfMemory, "a dense array of shape {:?} is too large", self.shape());
        let zeros = filled(
            element_count(self.shape(), size_of::<T>()).ok_or_else(too_large)?,
            T::default(),
        )?;
        let mut array = ArrayD::from_shape_vec(self.shape(), zeros).map_err(|_| too_large())?;
        for (index, value) in self.entries() {
            let element = &mut array[index];
            // Adding to zero would lose the sign of -0.0.
            *element = if *element == T::default() { value } else { element.plus(value) };
        }
        Ok(array)
    }

    /// Copies the buffers that are borrowed.
    pub fn into_owned(self) -> Sparse<'static, T> {
        let Storage { encoding, shape, level_sizes, indices, values } = self.storage;
        let indices =
            indices.into_iter().map(|(buffer, indices)| (buffer, indices.into_owned())).collect();
        let storage =
            Storage { encoding, shape, level_sizes, indices, values: values.into_owned::<T>() };
        Sparse { storage, element: PhantomData }
    }

    /// How the tensor is stored.
    pub fn encoding(&self) -> &Encoding {
        &self.storage.encoding
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.storage.shape
    }

    /// The positions of a compressed level: level 1 has the row pointers of CSR.
    pub fn positions(&self, level: usize) -> Option<&Indices<'a>> {
        self.storage.positions(level)
    }

    /// The buffer that holds the coordinates of a sparse level: level 1 has the columns of CSR.
    /// The levels of interleaved COO all share one buffer.
    pub fn coordinates(&self, level: usize) -> Option<&Indices<'_>> {
        self.storage.column(level).map(|column| column.indices)
    }

    /// The stored elements.
    pub fn values(&self) -> &[T] {
        self.storage.values.as_slice().unwrap_or_default()
    }

    /// The stored elements, to be changed in place. Nothing is validated again.
    ///
    /// Values that are borrowed, or shared with a clone or a [`Value`](crate::Value), are copied
    /// first, so no other tensor changes. The positions and coordinates are never copied.
    pub fn values_mut(&mut self) -> &mut [T] {
        self.storage.values.make_mut()
    }

    /// Each stored element with its index, in storage order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (IxDyn, T)> + '_ {
        entries::indices(&self.storage).zip(self.values().iter().copied())
    }

    pub(crate) fn from_storage(storage: Storage<'a>) -> Result<Self> {
        crate::element::require_readable_as::<T>(storage.values.element())?;
        Ok(Self { storage, element: PhantomData })
    }

    pub(crate) fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    pub(crate) fn into_storage(self) -> Storage<'a> {
        self.storage
    }
}

impl<T: Element> PartialEq for Sparse<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        (self.encoding(), self.shape(), &self.storage.indices, self.values())
            == (other.encoding(), other.shape(), &other.storage.indices, other.values())
    }
}

impl<T: Element> fmt::Debug for Sparse<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sparse")
            .field("type", &format_args!("{}", self.storage.ty()))
            .field("indices", &self.storage.indices)
            .field("values", &self.values())
            .finish()
    }
}
