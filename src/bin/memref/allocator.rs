//! Counts what a call allocates, and puts large inputs in huge pages, as NumPy does and as the library does for kernels' own buffers.
//! Sparse kernels read their inputs at random, and would otherwise miss the TLB on most reads.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[cfg(target_os = "linux")]
const HUGE_PAGE: usize = 2 << 20;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

/// Counting would slow the calls that are timed.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// Also gives the bytes that any thread asks for while `work` runs.
pub fn count_bytes<R>(work: impl FnOnce() -> R) -> (R, usize) {
    IS_COUNTING.store(true, Relaxed);
    let result = work();
    IS_COUNTING.store(false, Relaxed);
    (result, BYTES.swap(0, Relaxed))
}

fn count(size: usize) {
    if IS_COUNTING.load(Relaxed) {
        BYTES.fetch_add(size, Relaxed);
    }
}

fn advise(memory: *mut u8, size: usize) -> *mut u8 {
    count(size);
    #[cfg(target_os = "linux")]
    if size >= 2 * HUGE_PAGE && !memory.is_null() {
        let skipped = memory.align_offset(HUGE_PAGE);
        let length = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies within the allocation, and the advice changes no contents.
        unsafe { libc::madvise(memory.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
    memory
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size);
        // SAFETY: passed on to the caller.
        unsafe { System.realloc(memory, layout, size) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(memory, layout) }
    }
}
