//! A global allocator that counts, for each thread, and that aborts if memory is freed with another
//! layout than it was allocated with. Kernels allocate through it too.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::OnceLock;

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
    static IS_GRUDGING: Cell<bool> = const { Cell::new(false) };
}

/// What this thread allocates while `work` runs.
pub fn measure(work: impl FnOnce()) -> Usage {
    USAGE.take();
    work();
    USAGE.get()
}

/// Runs `work` with memory that is aligned no more than was asked, as an allocator may give it.
#[allow(dead_code, reason = "not every test program needs it")]
pub fn with_least_alignment<R>(work: impl FnOnce() -> R) -> R {
    IS_GRUDGING.set(true);
    let result = work();
    IS_GRUDGING.set(false);
    result
}

/// Comes just before each allocation: its layout, and how far it lies from the system's memory.
type Header = (Layout, usize);

/// What is asked of the system for an allocation that lies `offset` bytes in.
fn outer(layout: Layout, offset: usize) -> Option<Layout> {
    Layout::from_size_align(layout.size() + offset, layout.align().max(16)).ok()
}

/// valgrind must see memory as it was asked for, or a header would hide what comes just before it.
fn has_headers() -> bool {
    static HAS: OnceLock<bool> = OnceLock::new();
    // SAFETY: no test changes its own environment. `std::env` would allocate.
    *HAS.get_or_init(|| unsafe { libc::getenv(c"UNDER_VALGRIND".as_ptr()) }.is_null())
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to the system's allocator, with room for the header added.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let askew = if IS_GRUDGING.get() { layout.align() } else { 0 };
        let room = size_of::<Header>().next_multiple_of(layout.align().max(16)) + askew;
        let offset = if has_headers() { room } else { 0 };
        // SAFETY: the size is not zero.
        let memory = outer(layout, offset).map(|outer| unsafe { System.alloc(outer) });
        let Some(memory) = memory.filter(|memory| !memory.is_null()) else {
            return std::ptr::null_mut();
        };
        let Usage { allocations, bytes, live, peak } = USAGE.get();
        let live = live + layout.size() as isize;
        USAGE.set(Usage {
            allocations: allocations + 1,
            bytes: bytes + layout.size(),
            live,
            peak: peak.max(live),
        });
        // SAFETY: the offset leaves room for the header.
        unsafe {
            if has_headers() {
                memory.add(offset).cast::<Header>().sub(1).write_unaligned((layout, offset));
            }
            memory.add(offset)
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        USAGE.set(Usage { live: USAGE.get().live - layout.size() as isize, ..USAGE.get() });
        // SAFETY: the memory came from `alloc`, so its header comes before it.
        unsafe {
            let (allocated, offset) = if has_headers() {
                memory.cast::<Header>().sub(1).read_unaligned()
            } else {
                (layout, 0)
            };
            let Some(outer) = outer(layout, offset).filter(|_| allocated == layout) else {
                libc::write(2, WRONG_LAYOUT.as_ptr().cast(), WRONG_LAYOUT.len() as _);
                std::process::abort();
            };
            System.dealloc(memory.sub(offset), outer)
        }
    }
}

/// Written directly, because the test harness would lose what `eprintln!` prints before an abort.
const WRONG_LAYOUT: &str = "memory was freed with another layout than it was allocated with\n";
