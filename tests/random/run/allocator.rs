//! A global allocator that makes misuse of memory visible. Kernels allocate through it too.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

const NEW: u8 = 0xa5;
const FREED: u8 = 0x5b;
/// Follows each allocation, to catch writes past its end.
const GUARD: [u8; 32] = [0xc7; 32];
/// No generated function needs this much, so it comes from a size that was misread.
const LARGEST: usize = 1 << 30;

static LIVE: AtomicUsize = AtomicUsize::new(0);

pub fn live_bytes() -> usize {
    LIVE.load(Ordering::Relaxed)
}

struct Poisoning;

#[global_allocator]
static ALLOCATOR: Poisoning = Poisoning;

fn guarded(layout: Layout) -> Layout {
    Layout::from_size_align(layout.size() + GUARD.len(), layout.align()).unwrap()
}

// SAFETY: every request goes to the system's allocator, with room for the guard added.
unsafe impl GlobalAlloc for Poisoning {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST {
            return std::ptr::null_mut();
        }
        // SAFETY: the size is not zero, and the writes stay inside the new memory.
        unsafe {
            let memory = System.alloc(guarded(layout));
            if !memory.is_null() {
                memory.write_bytes(NEW, layout.size());
                memory.add(layout.size()).cast::<[u8; 32]>().write(GUARD);
                LIVE.fetch_add(layout.size(), Ordering::Relaxed);
            }
            memory
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: the memory came from `alloc` with this layout, so the guard follows it.
        unsafe {
            if memory.add(layout.size()).cast::<[u8; 32]>().read() != GUARD {
                eprintln!("memory was written past its end, or freed twice");
                std::process::abort();
            }
            memory.write_bytes(FREED, layout.size() + GUARD.len());
            // Otherwise the optimiser removes writes to memory that is about to be freed.
            System.dealloc(black_box(memory), guarded(layout));
        }
    }
}
