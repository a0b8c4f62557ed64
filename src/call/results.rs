//! Takes ownership of the results in a frame.

use super::value::{Contents, Value};
use crate::abi::frame::{BUFFER_LENGTH, FrameLayout};
use crate::abi::shape;
use crate::abi::strided::Strided;
use crate::dense::OwnedArray;
use crate::element::{Element, ElementType, Scalar};
use crate::error::{Result, bail, error};
use crate::runtime::Heap;
use crate::signature::{Part, SparseType, Type, TypeKind, shape_matches};
use crate::sparse::{FlatBuffer, Indices, Storage};

/// Reads a call's results in order.
///
/// A later result may alias an earlier one, so each must be kept until all have been read.
#[derive(Debug)]
pub struct ResultReader<'a> {
    types: &'a [Type],
    layout: &'a FrameLayout,
    /// The frame's words, from the first result on.
    words: &'a [u64],
    heap: &'a mut Heap,
    /// The caller's buffer for each result that has one. Those are not read, but delivered.
    outputs: &'a [Option<Strided>],
    next: usize,
    has_adopted: bool,
}

impl<'a> ResultReader<'a> {
    /// # Safety
    ///
    /// `words` are the results of these types that a kernel has just returned. What they point to
    /// is initialised and outlives the reader, and each allocation is as [`Heap::adopt`] requires.
    #[inline]
    pub(super) unsafe fn new(
        types: &'a [Type],
        layout: &'a FrameLayout,
        words: &'a [u64],
        heap: &'a mut Heap,
        outputs: &'a [Option<Strided>],
    ) -> Self {
        Self { types, layout, words, heap, outputs, next: 0, has_adopted: false }
    }

    /// The position of the next result that is to be read.
    #[inline]
    fn advance(&mut self) -> usize {
        while let Some(Some(_)) = self.outputs.get(self.next) {
            self.next += 1;
        }
        self.next += 1;
        self.next - 1
    }

    /// Where a dense result lies, and what the kernel gave as its allocation.
    pub(super) fn locate(&mut self, index: usize) -> Result<(Strided, u64)> {
        self.adopt_all();
        let (ty, words) = (&self.types[index], self.words(index));
        let ranked =
        // SAFETY: the contract of `new` covers the ranked descriptor.
            if ty.shape().is_some() { words } else { unsafe { Strided::ranked_words(words)? } };
        let array = Strided::from_descriptor(ty.element(), ranked)?;
        if ty.shape().is_some_and(|shape| !shape_matches(shape, &array.shape)) {
            bail!(
                InvalidData,
                "expected {ty}, but the kernel returned the shape {:?}",
                array.shape
            );
        }
        self.check_extent(&array, ranked[0])?;
        Ok((array, ranked[0]))
    }

    fn check_extent(&self, array: &Strided, allocated: u64) -> Result<()> {
        let start = allocated as usize;
        if let Some(length) = self.heap.length_at(start).filter(|_| !array.is_empty())
            && !array
                .bytes()
                .is_some_and(|bytes| bytes.start >= start && bytes.end <= start + length)
        {
            bail!(InvalidData, "the kernel returned an array that reaches outside its allocation");
        }
        Ok(())
    }

    pub(super) fn heap(&mut self) -> &mut Heap {
        self.heap
    }

    #[inline]
    fn words(&self, index: usize) -> &'a [u64] {
        let (range, first) = (self.layout.result(index), self.layout.results().start);
        &self.words[range.start - first..range.end - first]
    }

    /// Reads a scalar that is known to be a `T`.
    #[inline]
    pub(super) fn scalar<T: Element>(&mut self) -> T {
        let index = self.advance();
        T::from_words(Scalar::from_words(T::TYPE, self.words(index)).words)
    }

    pub(super) fn value(&mut self) -> Result<Value> {
        self.adopt_all();
        let index = self.advance();
        let words = self.words(index);
        let contents = match self.types[index].kind() {
            TypeKind::Scalar(element) => Ok(Contents::Scalar(Scalar::from_words(*element, words))),
            TypeKind::Array(_) => self.array(index).map(Contents::Array),
            TypeKind::Sparse(ty) => {
                self.sparse(ty, words).map(|storage| Contents::Sparse(Box::new(storage)))
            }
        };
        contents.map(Value).map_err(|error| error.context(format_args!("result {index}")))
    }

    #[inline]
    pub(super) fn all(&mut self) -> Result<Vec<Value>> {
        if self.types.is_empty() { Ok(Vec::new()) } else { self.values() }
    }

    fn values(&mut self) -> Result<Vec<Value>> {
        (self.outputs.iter().flatten().count()..self.types.len()).map(|_| self.value()).collect()
    }

    /// Records every result's allocation first, so that each is freed once however they alias, and
    /// even if one of them turns out to be invalid.
    fn adopt_all(&mut self) {
        if std::mem::replace(&mut self.has_adopted, true) {
            return;
        }
        for (index, ty) in self.types.iter().enumerate() {
            let words = self.words(index);
            // SAFETY: the contract of `new` covers the allocations, and the ranked descriptor.
            unsafe {
                match ty.kind() {
                    TypeKind::Scalar(_) => {}
                    TypeKind::Array(ty) if ty.shape().is_some() => {
                        self.heap.adopt(words[0] as usize)
                    }
                    TypeKind::Array(_) => {
                        self.heap.adopt(words[1] as usize);
                        Strided::ranked_words(words)
                            .iter()
                            .for_each(|ranked| self.heap.adopt(ranked[0] as usize));
                    }
                    TypeKind::Sparse(ty) => {
                        let descriptors =
                            words.chunks(BUFFER_LENGTH).take(ty.encoding().buffers().len());
                        descriptors.for_each(|descriptor| self.heap.adopt(descriptor[0] as usize));
                    }
                }
            }
        }
    }

    fn array(&mut self, index: usize) -> Result<OwnedArray> {
        let (array, allocated) = self.locate(index)?;
        let is_usable = array.strides.iter().all(|&stride| stride >= 0)
            && !shape::may_overlap_itself(&array.shape, &array.strides);
        self.own(array, allocated, is_usable)
    }

    /// Takes the array's memory if nothing else has a claim on it, and copies the array otherwise.
    fn own(&mut self, array: Strided, allocated: u64, is_usable: bool) -> Result<OwnedArray> {
        if let Some(memory) = self.heap.claim(allocated as usize) {
            if is_usable && array.is_aligned() {
                // SAFETY: the elements are initialised, and the rest has been checked.
                return Ok(unsafe { OwnedArray::new(array, memory) });
            }
            self.heap.record(memory);
        }
        // SAFETY: the elements are those of an argument, a global, another result or the heap.
        unsafe { OwnedArray::copy_of(&array, shape::row_major_strides(&array.shape)) }
    }

    fn sparse(&mut self, ty: &SparseType, words: &[u64]) -> Result<Storage<'static>> {
        let (encoding, buffers) = (ty.encoding(), ty.encoding().buffers());
        let (descriptors, specifier) = words.split_at(buffers.len() * BUFFER_LENGTH);
        let (level_sizes, lengths) = specifier.split_at(encoding.levels().len());
        let mut shape = vec![0; ty.shape().len()];
        for (level, &size) in encoding.levels().iter().zip(level_sizes) {
            if !matches!(level.part(), Part::WithinBlock(_)) {
                shape[level.axis()] = (size as usize).saturating_mul(level.step());
            }
        }
        if !shape_matches(ty.shape(), &shape) {
            bail!(InvalidData, "expected {ty}, but the kernel returned the shape {shape:?}");
        }

        let mut indices = Vec::new();
        for ((buffer, descriptor), &length) in
            buffers.iter().zip(descriptors.chunks(BUFFER_LENGTH)).zip(lengths)
        {
            let element = ty.element_of(buffer);
            indices.push(Indices(self.buffer(element, descriptor, length as usize)?));
        }
        let values =
            indices.pop().ok_or_else(|| error!(InvalidData, "the encoding has no buffers"))?.0;
        Storage::trimmed(encoding.clone(), &shape, indices, values)
    }

    fn buffer(
        &mut self,
        element: ElementType,
        descriptor: &[u64],
        length: usize,
    ) -> Result<FlatBuffer<'static>> {
        // The descriptor's size is the buffer's capacity.
        let mut array = Strided::from_descriptor(element, descriptor)?;
        array.shape[0] = array.shape[0].min(length);
        self.check_extent(&array, descriptor[0])?;
        let is_usable = array.strides[0] == 1;
        FlatBuffer::from_array(self.own(array, descriptor[0], is_usable)?)
            .ok_or_else(|| error!(InvalidData, "a sparse buffer has gaps"))
    }
}

/// Spreads the `fields` of a C struct over the words of a frame.
pub(crate) fn unpack_struct(fields: &[std::ops::Range<usize>], packed: &[u64], words: &mut [u64]) {
    for (field, word) in fields.iter().zip(words) {
        // A field is aligned to its size, so it never straddles two words.
        *word = packed[field.start / 8] >> (8 * (field.start % 8))
            & (u64::MAX >> (64 - 8 * field.len()));
    }
}
