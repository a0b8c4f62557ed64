//! Memory that is freed once, by the allocator that it came from.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;

use crate::element::{Element, ElementType};
use crate::error::{Result, error};

/// What `malloc` promises. Kernels that want more ask for spare bytes and align the pointer.
const ALIGNMENT: usize = 16;

#[derive(Debug)]
pub(crate) struct Allocation {
    start: NonNull<u8>,
    source: Source,
}

#[derive(Debug)]
enum Source {
    /// The memory that has this layout begins `padding` bytes before the start.
    Rust { layout: Layout, padding: usize },
    /// Code that we did not compile called `malloc`. The size is unknown.
    Malloc,
}

// SAFETY: this owns plain bytes, and both allocators can free from any thread.
unsafe impl Send for Allocation {}
// SAFETY: `&Allocation` gives out only an address.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(size: usize, element: ElementType, zeroed: bool) -> Result<Self> {
        Self::aligned(size, ALIGNMENT, element, zeroed)
    }

    /// Memory for anything, which has the layout of a `Vec` of `element` so that it can become one.
    pub fn aligned(
        size: usize,
        alignment: usize,
        element: ElementType,
        zeroed: bool,
    ) -> Result<Self> {
        let alignment = alignment.max(ALIGNMENT);
        let with_room = |room| Self::padded(size, room, alignment, element, zeroed);
        // Most allocators align as `malloc` does, however little they are asked for.
        let exact = if alignment == ALIGNMENT { with_room(0) } else { None };
        let allocation = exact
            .or_else(|| with_room(alignment.checked_sub(element.alignment())?))
            .ok_or_else(|| error!(OutOfMemory, "cannot allocate {size} bytes"))?;
        crate::os::advise_huge_pages(allocation.start(), size);
        Ok(allocation)
    }

    /// Fails if there is no memory, or if `room` bytes do not reach an aligned address.
    fn padded(
        size: usize,
        room: usize,
        alignment: usize,
        element: ElementType,
        zeroed: bool,
    ) -> Option<Self> {
        // Sizes of elements are powers of two, and dividing would cost as much as allocating.
        let spare = element.size() - 1;
        let bytes = size.max(1).checked_add(room)?.checked_add(spare)? & !spare;
        let layout = Layout::from_size_align(bytes, element.alignment()).ok()?;
        if !alignment.is_power_of_two() {
            return None;
        }
        // SAFETY: the layout's size is not zero, and the padding is within it.
        unsafe {
            let base = if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) };
            let (base, padding) = (NonNull::new(base)?, base.align_offset(alignment));
            if padding > room {
                alloc::dealloc(base.as_ptr(), layout);
                return None;
            }
            Some(Self { start: base.add(padding), source: Source::Rust { layout, padding } })
        }
    }

    /// Takes over a vector's memory, unless it has none. The elements stay where they are.
    pub fn from_vec<T: Copy>(mut vector: Vec<T>) -> Option<Self> {
        let layout =
            Layout::array::<T>(vector.capacity()).ok().filter(|layout| layout.size() > 0)?;
        let start = NonNull::new(vector.as_mut_ptr().cast())?;
        std::mem::forget(vector);
        Some(Self { start, source: Source::Rust { layout, padding: 0 } })
    }

    /// A vector that ends with these elements, and how many come before them. The memory is given
    /// back if no `Vec<T>` could free it.
    ///
    /// # Safety
    ///
    /// The `count` elements from `first` on are valid, and lie inside. Nothing needs the rest.
    pub unsafe fn into_vec<T: Element>(
        self,
        first: *const T,
        count: usize,
    ) -> Result<(Vec<T>, usize), Self> {
        let Source::Rust { layout, padding } = self.source else { return Err(self) };
        let base = self.start().wrapping_sub(padding).cast::<T>();
        let before = first.addr() - base.addr();
        if layout.align() != align_of::<T>()
            || !layout.size().is_multiple_of(size_of::<T>())
            || !before.is_multiple_of(size_of::<T>())
        {
            return Err(self);
        }
        std::mem::forget(self);
        let (before, capacity) = (before / size_of::<T>(), layout.size() / size_of::<T>());
        // SAFETY: the layout is that of a vector with this capacity. Zeros are valid elements, and
        // they replace whatever came before the array.
        unsafe {
            base.write_bytes(0, before);
            Ok((Vec::from_raw_parts(base, before + count, capacity), before))
        }
    }

    /// # Safety
    ///
    /// `start` came from `malloc`, and nothing else will free it.
    pub unsafe fn from_malloc(start: NonNull<u8>) -> Self {
        Self { start, source: Source::Malloc }
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn size(&self) -> Option<usize> {
        match self.source {
            Source::Rust { layout, padding } => Some(layout.size() - padding),
            Source::Malloc => None,
        }
    }

    /// Whether these addresses lie inside, as far as can be known.
    pub fn contains(&self, bytes: &Range<usize>) -> bool {
        let start = self.start().addr();
        bytes.start >= start && self.size().is_none_or(|size| bytes.end <= start + size)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `self` is the only owner, and `source` says how the memory was allocated.
        unsafe {
            match self.source {
                Source::Rust { layout, padding } => {
                    alloc::dealloc(self.start().sub(padding), layout)
                }
                Source::Malloc => libc::free(self.start().cast()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_alignment_is_met_inside_the_memory_of_a_vector() {
        for alignment in [1, 16, 64, 4096] {
            let memory = Allocation::aligned(10, alignment, ElementType::F32, true).unwrap();
            let first = memory.start().cast::<f32>().cast_const();
            assert!(first.addr().is_multiple_of(alignment.max(16)) && memory.size() >= Some(10));
            // SAFETY: the memory is zeroed, and has room for these elements.
            let (vector, before) = unsafe {
                memory.into_vec(first.cast::<i16>(), 2).unwrap_err().into_vec(first, 2).unwrap()
            };
            assert_eq!((vector[before..].as_ptr(), vector.len() - before), (first, 2));
        }
    }
}
