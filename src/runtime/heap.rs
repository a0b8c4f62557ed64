//! The record of what a call has allocated, so that whatever it does not return is freed.

use std::collections::{BTreeMap, HashMap};
use std::ptr::NonNull;

use crate::dense::Allocation;

/// What MLIR gives as the allocation of a global.
pub(super) const GLOBAL: usize = 0xdead_beef;
/// Searching this many in order is quicker than keeping them in maps.
const MOST_RECENT: usize = 32;

/// Allocations are numbered in the order in which they were recorded.
type Number = u64;

#[derive(Debug, Default)]
pub(crate) struct Heap {
    recent: Vec<(Number, Allocation)>,
    older: Option<Box<Older>>,
    next: Number,
    /// Those before this were left by earlier calls of a module whose globals may point to them.
    first_of_call: Number,
}

#[derive(Debug, Default)]
struct Older {
    allocations: BTreeMap<Number, Allocation>,
    numbers: HashMap<usize, Number>,
}

impl Heap {
    pub fn record(&mut self, allocation: Allocation) -> *mut u8 {
        if self.recent.len() == MOST_RECENT {
            let older = self.older.get_or_insert_default();
            for (number, allocation) in self.recent.drain(..MOST_RECENT / 2) {
                older.numbers.insert(allocation.start().addr(), number);
                older.allocations.insert(number, allocation);
            }
        }
        let start = allocation.start();
        start.expose_provenance();
        self.recent.push((self.next, allocation));
        self.next += 1;
        start
    }

    fn position(&self, address: usize) -> Option<usize> {
        // Kernels mostly free what they allocated last.
        self.recent.iter().rposition(|(_, allocation)| allocation.start().addr() == address)
    }

    fn remove(&mut self, address: usize, earliest: Number) -> Option<Allocation> {
        if let Some(position) = self.position(address) {
            return (self.recent[position].0 >= earliest).then(|| self.recent.remove(position).1);
        }
        let older = self.older.as_mut()?;
        let number = *older.numbers.get(&address).filter(|&&number| number >= earliest)?;
        older.numbers.remove(&address);
        older.allocations.remove(&number)
    }

    /// Hands over an allocation of the current call.
    pub fn claim(&mut self, address: usize) -> Option<Allocation> {
        self.remove(address, self.first_of_call)
    }

    /// Hands over any allocation, as `free` would take it.
    ///
    /// # Safety
    ///
    /// As for [`adopt`](Self::adopt).
    pub unsafe fn take(&mut self, address: usize) -> Option<Allocation> {
        // SAFETY: passed on to the caller.
        self.remove(address, 0).or_else(|| unsafe { foreign(address) })
    }

    /// Records an allocation that other code made, unless it is known already.
    ///
    /// # Safety
    ///
    /// `address` is recorded here, or is null (an argument), or marks a global, or came from
    /// `malloc` and is ours to free.
    pub unsafe fn adopt(&mut self, address: usize) {
        let is_known = self.position(address).is_some()
            || self.older.as_ref().is_some_and(|older| older.numbers.contains_key(&address));
        // SAFETY: passed on to the caller.
        if !is_known && let Some(allocation) = unsafe { foreign(address) } {
            self.record(allocation);
        }
    }

    /// Stands for this moment in a later [`sweep`](Self::sweep).
    pub fn mark(&self) -> Number {
        self.next
    }

    /// Frees all that has been recorded since `mark`, except what one of `kept` points into.
    pub fn sweep(&mut self, mark: Number, kept: &[usize]) {
        let is_kept = |allocation: &Allocation| {
            kept.iter().any(|&address| allocation.contains(&(address..address)))
        };
        self.recent.retain(|(number, allocation)| *number < mark || is_kept(allocation));
        if let Some(Older { allocations, numbers }) = self.older.as_deref_mut() {
            for (_, allocation) in
                allocations.extract_if(mark.., |_, allocation| !is_kept(allocation))
            {
                numbers.remove(&allocation.start().addr());
            }
        }
    }

    /// Ends a call without freeing what it left.
    pub fn keep_all(&mut self) {
        self.first_of_call = self.next;
    }

    #[inline]
    pub fn is_unused(&self) -> bool {
        self.next == 0
    }
}

unsafe fn foreign(address: usize) -> Option<Allocation> {
    let start = NonNull::new(std::ptr::with_exposed_provenance_mut(address))
        .filter(|_| address != GLOBAL)?;
    // SAFETY: the callers' contracts leave only memory from `malloc`.
    Some(unsafe { Allocation::from_malloc(start) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType;

    fn fill(heap: &mut Heap, count: usize) -> Vec<usize> {
        (0..count)
            .map(|_| heap.record(Allocation::new(8, ElementType::I8, false).unwrap()).addr())
            .collect()
    }

    #[test]
    fn a_sweep_frees_only_what_is_new_and_not_pointed_into() {
        for count in [3, 5 * MOST_RECENT] {
            let mut heap = Heap::default();
            let (old, mark) = (fill(&mut heap, count), heap.mark());
            let new = fill(&mut heap, count);
            heap.sweep(mark, &[new[0] + 4, new[count - 1]]);
            let left: Vec<_> =
                new.iter().copied().filter(|&address| heap.claim(address).is_some()).collect();
            assert_eq!(left, [new[0], new[count - 1]]);
            assert!(old.iter().all(|&address| heap.claim(address).is_some()));
        }
    }

    #[test]
    fn what_an_earlier_call_left_can_be_freed_but_is_no_result() {
        let mut heap = Heap::default();
        let left = fill(&mut heap, 2 * MOST_RECENT);
        heap.keep_all();
        for address in left {
            assert!(heap.claim(address).is_none());
            assert!(heap.remove(address, 0).is_some());
        }
    }
}
