//! Where a call's memory comes from, and the record of it, so that whatever it does not return is
//! freed.

use std::ptr::{self, NonNull};

use super::ledger::{Ledger, Number};
use super::scratch::ALIGNMENT;
use super::table::{Purpose, Wish};
use super::{Scratch, Spare};
use crate::abi::strided::Strided;
use crate::dense::Allocation;
use crate::element::ElementType;
use crate::error::Result;

/// What MLIR gives as the allocation of a global.
pub(super) const GLOBAL: usize = 0xdead_beef;
/// A call that has no arena borrows its module's scratch once a temporary is this large.
const LARGE_TEMPORARY: usize = 32 << 10;

#[derive(Debug, Default)]
pub(crate) struct Heap {
    owned: Ledger,
    pub scratch: Option<Box<Scratch>>,
    /// Whether the scratch is the caller's, who wants no allocation even if that costs a copy.
    pub has_arena: bool,
    next: Number,
    /// Those before this were left by earlier calls of a module whose globals may point to them.
    first_of_call: Number,
}

/// What the kernel asks for.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    pub size: usize,
    pub alignment: usize,
    pub wish: Wish,
}

impl Demand {
    /// For a row-major copy of an array. No allocator meets it if that would be too large.
    pub fn for_copy(array: &Strided, purpose: Purpose) -> Self {
        let size = array.packed_size().unwrap_or(usize::MAX);
        Self { size, alignment: 1, wish: Wish { is_zeroed: false, purpose } }
    }
}

impl Heap {
    /// Memory for the kernel. Should it become a result although that was not foreseen, a `Vec` of
    /// `likely` can own it.
    pub fn allocate(
        &mut self,
        demand: Demand,
        likely: ElementType,
        spare: Option<&Spare>,
    ) -> Result<*mut u8> {
        let Demand { size, alignment, wish } = demand;
        if wish.purpose == Purpose::Temporary && size >= LARGE_TEMPORARY && self.scratch.is_none() {
            self.scratch = spare.map(Spare::take);
        }
        if let Some(memory) = self.lend(demand) {
            return Ok(memory);
        }
        let (alignment, element) = match wish.purpose {
            Purpose::Result(_, element) => (alignment.max(ALIGNMENT), element),
            _ => (alignment, likely),
        };
        Ok(self.record(Allocation::aligned(size, alignment, element, wish.is_zeroed)?))
    }

    fn lend(&mut self, Demand { size, alignment, wish }: Demand) -> Option<*mut u8> {
        let scratch = self.scratch.as_mut()?;
        let (place, is_short_lived) = match wish.purpose {
            Purpose::Result(result, element) => (
                scratch.occupy(result, size, alignment.max(element.alignment()), self.next),
                scratch.places.get(result).is_some_and(Option::is_some),
            ),
            Purpose::Temporary => (None, true),
            Purpose::Unknown => (None, self.has_arena),
        };
        let (address, is_zeroed) = match place {
            Some(address) => (address, false),
            None if is_short_lived && ALIGNMENT.is_multiple_of(alignment) => {
                scratch.lease(size, self.next, wish.is_zeroed)?
            }
            None => return None,
        };
        self.next += 1;
        let memory = ptr::with_exposed_provenance_mut::<u8>(address);
        if wish.is_zeroed && !is_zeroed {
            // SAFETY: the scratch has just lent this many bytes.
            unsafe { memory.write_bytes(0, size) };
        }
        Some(memory)
    }

    pub fn record(&mut self, allocation: Allocation) -> *mut u8 {
        let start = allocation.start();
        start.expose_provenance();
        self.owned.record(self.next, allocation);
        self.next += 1;
        start
    }

    /// Hands over an allocation of the current call, unless it was only lent.
    pub fn claim(&mut self, address: usize) -> Option<Allocation> {
        self.owned.get(address).filter(|(number, _)| *number >= self.first_of_call)?;
        self.owned.remove(address)
    }

    /// Does what `free` would.
    ///
    /// # Safety
    ///
    /// As for [`adopt`](Self::adopt).
    pub unsafe fn release(&mut self, address: usize) {
        if !self.scratch.as_mut().is_some_and(|scratch| scratch.release(address)) {
            // SAFETY: passed on to the caller.
            drop(self.owned.remove(address).or_else(|| unsafe { foreign(address) }));
        }
    }

    /// The length of an allocation, if it is known.
    pub fn length_at(&self, address: usize) -> Option<usize> {
        self.lent_length_at(address).or_else(|| self.owned.get(address)?.1.size())
    }

    pub fn lent_length_at(&self, address: usize) -> Option<usize> {
        self.scratch.as_ref()?.length_at(address)
    }

    /// Records an allocation that other code made, unless it is known already.
    ///
    /// # Safety
    ///
    /// `address` came from here, or is null (an argument), or marks a global, or came from `malloc`
    /// and is ours to free.
    pub unsafe fn adopt(&mut self, address: usize) {
        let is_known = self.owned.get(address).is_some() || self.lent_length_at(address).is_some();
        // SAFETY: passed on to the caller.
        if !is_known && let Some(allocation) = unsafe { foreign(address) } {
            self.record(allocation);
        }
    }

    /// Stands for this moment in a later [`sweep`](Self::sweep).
    pub fn mark(&mut self) -> Number {
        // A donated buffer has the number 0, and is older than any mark.
        self.next += 1;
        self.next
    }

    /// Frees all that has been allocated since `mark`, except what one of `kept` points into.
    pub fn sweep(&mut self, mark: Number, kept: &[usize]) {
        self.owned.sweep(mark, kept);
        self.scratch.iter_mut().for_each(|scratch| scratch.sweep(mark, kept));
    }

    /// Ends a call without freeing what it left.
    pub fn keep_all(&mut self) {
        self.first_of_call = self.next;
    }

    #[inline]
    pub fn is_unused(&self) -> bool {
        self.next == 0 && self.scratch.is_none()
    }
}

unsafe fn foreign(address: usize) -> Option<Allocation> {
    let start =
        NonNull::new(ptr::with_exposed_provenance_mut(address)).filter(|_| address != GLOBAL)?;
    // SAFETY: the callers' contracts leave only memory from `malloc`.
    Some(unsafe { Allocation::from_malloc(start) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_earlier_call_left_can_be_freed_but_is_no_result() {
        let mut heap = Heap::default();
        let allocate = |_| heap.record(Allocation::new(8, ElementType::I8, false).unwrap()).addr();
        let left: Vec<_> = (0..100).map(allocate).collect();
        heap.keep_all();
        for address in left {
            assert!(heap.claim(address).is_none() && heap.length_at(address).is_some());
            // SAFETY: it came from this heap.
            unsafe { heap.release(address) };
            assert_eq!(heap.length_at(address), None);
        }
    }
}
