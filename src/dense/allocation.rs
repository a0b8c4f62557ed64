//! Memory that is freed once, by the allocator that it came from.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;

use crate::error::{Result, error};

/// What `malloc` promises. Kernels that want more ask for spare bytes and align the pointer.
const ALIGNMENT: usize = 16;
/// Large buffers ask for pages of this size. Faulting in small ones can cost more than the kernel.
const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct Allocation {
    start: NonNull<u8>,
    source: Source,
}

#[derive(Debug)]
enum Source {
    Rust(Layout),
    /// Code that we did not compile called `malloc`. The size is unknown.
    Malloc,
}

// SAFETY: this owns plain bytes, and both allocators can free from any thread.
unsafe impl Send for Allocation {}
// SAFETY: `&Allocation` gives out only an address.
unsafe impl Sync for Allocation {}

impl Allocation {
    pub fn new(size: usize, zeroed: bool) -> Result<Self> {
        Self::aligned(size, ALIGNMENT, zeroed)
    }

    pub fn aligned(size: usize, alignment: usize, zeroed: bool) -> Result<Self> {
        let failed = || error!(OutOfMemory, "cannot allocate {size} bytes");
        let layout =
            Layout::from_size_align(size.max(1), alignment.max(ALIGNMENT)).map_err(|_| failed())?;
        // SAFETY: the layout's size is not zero.
        let start =
            unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        let start = NonNull::new(start).ok_or_else(failed)?;
        if size >= 2 * HUGE_PAGE {
            let skipped = start.align_offset(HUGE_PAGE);
            // SAFETY: the range lies within the allocation, and the advice changes no contents.
            unsafe {
                libc::madvise(
                    start.add(skipped).as_ptr().cast(),
                    (size - skipped) / HUGE_PAGE * HUGE_PAGE,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
        Ok(Self { start, source: Source::Rust(layout) })
    }

    /// Takes over a vector's memory, unless it has none. The elements stay where they are.
    pub fn from_vec<T: Copy>(mut vector: Vec<T>) -> Option<Self> {
        let layout =
            Layout::array::<T>(vector.capacity()).ok().filter(|layout| layout.size() > 0)?;
        let start = NonNull::new(vector.as_mut_ptr().cast())?;
        std::mem::forget(vector);
        Some(Self { start, source: Source::Rust(layout) })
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
            Source::Rust(layout) => Some(layout.size()),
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
                Source::Rust(layout) => alloc::dealloc(self.start(), layout),
                Source::Malloc => libc::free(self.start().cast()),
            }
        }
    }
}
