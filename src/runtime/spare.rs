//! The scratch memory that a module keeps for calls that bring no arena.
//!
//! Allocators hand large blocks back to the system, and faulting them in again can cost more than the
//! kernel.
#![forbid(unsafe_code)]

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Scratch;

/// The bytes of temporaries that are worth keeping, for each call that runs at once.
const LEAST_KEPT: usize = 128 << 10;
const MOST_KEPT: usize = 256 << 20;

#[derive(Debug, Default)]
pub(crate) struct Spare {
    /// The most that a call has needed. Only the next one allocates it, so one call keeps nothing.
    wanted: AtomicUsize,
    /// Never waited for, since a fork may have caught it locked.
    #[expect(clippy::vec_box, reason = "a heap takes one over, and must stay small")]
    idle: Mutex<Vec<Box<Scratch>>>,
}

impl Spare {
    pub fn take(&self) -> Box<Scratch> {
        let idle = self.idle.try_lock().ok().and_then(|mut idle| idle.pop());
        let mut scratch = idle.unwrap_or_default();
        scratch.reserve(self.wanted.load(Ordering::Relaxed));
        scratch
    }

    pub fn put_back(&self, mut scratch: Box<Scratch>) {
        scratch.clear();
        if scratch.needed() >= LEAST_KEPT {
            self.wanted.fetch_max(scratch.needed().min(MOST_KEPT), Ordering::Relaxed);
        }
        if scratch.capacity() > 0
            && let Ok(mut idle) = self.idle.try_lock()
        {
            idle.push(scratch);
        }
    }
}
