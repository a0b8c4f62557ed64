//! A global allocator that counts, for each thread. Kernels allocate through it too.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub allocations: usize,
    /// All the bytes that were asked for.
    pub bytes: usize,
    /// The bytes not freed. It is negative if more was freed than allocated.
    pub live: isize,
    pub peak: isize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { allocations: 0, bytes: 0, live: 0, peak: 0 }) };
}

/// What this thread allocates while `work` runs.
pub fn measure(work: impl FnOnce()) -> Usage {
    USAGE.take();
    work();
    USAGE.get()
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: passed on to the caller.
        let memory = unsafe { System.alloc(layout) };
        if !memory.is_null() {
            let Usage { allocations, bytes, live, peak } = USAGE.get();
            let live = live + layout.size() as isize;
            USAGE.set(Usage {
                allocations: allocations + 1,
                bytes: bytes + layout.size(),
                live,
                peak: peak.max(live),
            });
        }
        memory
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        USAGE.set(Usage { live: USAGE.get().live - layout.size() as isize, ..USAGE.get() });
        // SAFETY: passed on to the caller.
        unsafe { System.dealloc(memory, layout) }
    }
}
