//! The record of what a call has allocated, so that whatever it does not return is freed.

use std::ptr::NonNull;

use crate::dense::Allocation;

/// What MLIR gives as the allocation of a global.
const GLOBAL: usize = 0xdead_beef;

#[derive(Debug, Default)]
pub(crate) struct Heap {
    /// Allocated by the current call.
    fresh: Vec<Allocation>,
    /// Left by earlier calls of a module whose globals may point to them.
    kept: Vec<Allocation>,
}

fn remove(allocations: &mut Vec<Allocation>, address: usize) -> Option<Allocation> {
    // Kernels mostly free what they allocated last.
    let index = allocations.iter().rposition(|allocation| allocation.start().addr() == address)?;
    Some(allocations.remove(index))
}

impl Heap {
    pub fn record(&mut self, allocation: Allocation) -> *mut u8 {
        let start = allocation.start();
        start.expose_provenance();
        self.fresh.push(allocation);
        start
    }

    /// Hands over an allocation of the current call.
    pub fn claim(&mut self, address: usize) -> Option<Allocation> {
        remove(&mut self.fresh, address)
    }

    /// Hands over any allocation, as `free` would take it.
    ///
    /// # Safety
    ///
    /// As for [`adopt`](Self::adopt).
    pub unsafe fn take(&mut self, address: usize) -> Option<Allocation> {
        // SAFETY: passed on to the caller.
        self.claim(address)
            .or_else(|| remove(&mut self.kept, address))
            .or_else(|| unsafe { foreign(address) })
    }

    /// Records an allocation that other code made, unless it is known already.
    ///
    /// # Safety
    ///
    /// `address` is recorded here, or is null (an argument), or marks a global, or came from
    /// `malloc` and is ours to free.
    pub unsafe fn adopt(&mut self, address: usize) {
        if !self.fresh.iter().rev().chain(&self.kept).any(|known| known.start().addr() == address) {
            // SAFETY: passed on to the caller.
            self.fresh.extend(unsafe { foreign(address) });
        }
    }

    /// Ends a call without freeing what it left.
    pub fn keep_all(&mut self) {
        self.kept.append(&mut self.fresh);
    }

    #[inline]
    pub fn is_unused(&self) -> bool {
        self.fresh.capacity() == 0 && self.kept.capacity() == 0
    }
}

unsafe fn foreign(address: usize) -> Option<Allocation> {
    let start = NonNull::new(std::ptr::with_exposed_provenance_mut(address))
        .filter(|_| address != GLOBAL)?;
    // SAFETY: the callers' contracts leave only memory from `malloc`.
    Some(unsafe { Allocation::from_malloc(start) })
}
