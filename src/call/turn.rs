//! Makes the calls of a module with mutable state take turns.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Result, bail};

#[derive(Debug, Default)]
pub(crate) struct Turn {
    lock: Mutex<()>,
    /// The thread whose turn it is, or 0. A thread only ever looks for its own mark here.
    holder: AtomicUsize,
}

pub(crate) struct TurnGuard<'a> {
    holder: &'a AtomicUsize,
    _lock: MutexGuard<'a, ()>,
}

impl Turn {
    pub fn take(&self) -> Result<TurnGuard<'_>> {
        thread_local!(static MARK: u8 = const { 0 });
        let thread = MARK.with(|mark| std::ptr::from_ref(mark).addr());
        if self.holder.load(Ordering::Relaxed) == thread {
            bail!(
                Reentered,
                "the module has mutable state, so it cannot be called from within one of its own calls"
            );
        }
        let lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.holder.store(thread, Ordering::Relaxed);
        Ok(TurnGuard { holder: &self.holder, _lock: lock })
    }
}

impl Drop for TurnGuard<'_> {
    fn drop(&mut self) {
        self.holder.store(0, Ordering::Relaxed);
    }
}
