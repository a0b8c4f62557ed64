//! Memory that is lent to a call: one block that is kept between calls, and the caller's buffers.
//!
//! Each request is given the tightest gap in an endless range of offsets. What lies beyond the block
//! is allocated for now, and the block then grows to cover it. So one call plans the next.
#![forbid(unsafe_code)]

use std::ops::Range;

use super::ledger::Number;
use crate::dense::Allocation;
use crate::element::ElementType;

/// A cache line, and the widest vector.
pub(super) const ALIGNMENT: usize = 64;
/// Each request looks at every lease, so any more are left to the global allocator.
const MOST_LEASES: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Scratch {
    block: Option<Allocation>,
    /// In the order of their offsets.
    leases: Vec<Lease>,
    /// How long the block would have to be for every lease so far.
    needed: usize,
    /// For each result that goes to the caller's buffer, how it gets there.
    pub places: Vec<Option<Place>>,
    /// Those of the threads that have helped with parallel loops.
    #[expect(clippy::vec_box, reason = "a heap takes one over, and must stay small")]
    pub helpers: Vec<Box<Scratch>>,
}

#[derive(Debug)]
struct Lease {
    offsets: Range<usize>,
    address: usize,
    number: Number,
    /// Stands in for the part of the block that is not there yet.
    _spill: Option<Allocation>,
}

/// A buffer of the caller's.
#[derive(Debug, Default)]
pub(crate) struct Place {
    /// Its addresses if the result may be computed there, and none if it must be copied there.
    pub bytes: Range<usize>,
    /// Present while the kernel has it.
    pub taken: Option<Number>,
}

impl Scratch {
    pub fn capacity(&self) -> usize {
        self.block.as_ref().and_then(Allocation::size).unwrap_or(0)
    }

    pub fn needed(&self) -> usize {
        self.needed
    }

    /// Makes the block at least this long, if there is memory. Nothing may be leased.
    pub fn reserve(&mut self, bytes: usize) {
        let old = self.capacity();
        if bytes > old {
            self.block = None;
            // Shapes that grow a little with each call must not cost an allocation each time.
            let bytes = bytes.max(old + old / 8);
            self.block = Allocation::aligned(bytes, ALIGNMENT, ElementType::I8, false).ok();
        }
        self.needed = 0;
    }

    /// Takes back all that was lent.
    pub fn clear(&mut self) {
        self.leases.clear();
        self.places.clear();
    }

    /// Takes back all that was lent, and makes room for the same again.
    pub fn settle(&mut self) {
        self.clear();
        self.reserve(self.needed);
    }

    /// Lends the caller's buffer for this result, if it is free and is just what is wanted.
    pub fn occupy(
        &mut self,
        result: usize,
        size: usize,
        alignment: usize,
        number: Number,
    ) -> Option<usize> {
        let Place { bytes, taken } = self.places.get_mut(result)?.as_mut()?;
        let fits = size > 0 && bytes.len() == size && bytes.start.is_multiple_of(alignment);
        (fits && taken.is_none()).then(|| {
            *taken = Some(number);
            bytes.start
        })
    }

    /// Gives the address of some memory, and whether that has been zeroed.
    pub fn lease(
        &mut self,
        size: usize,
        number: Number,
        wants_zeros: bool,
    ) -> Option<(usize, bool)> {
        if self.leases.len() == MOST_LEASES {
            return None;
        }
        let length = size.max(1).checked_next_multiple_of(ALIGNMENT)?;
        let (position, start) = self.tightest_gap(length);
        let offsets = start..start.checked_add(length)?;
        let (address, spill) = match &self.block {
            Some(block) if offsets.end <= self.capacity() => {
                (block.start().expose_provenance() + start, None)
            }
            _ => {
                let spill =
                    Allocation::aligned(length, ALIGNMENT, ElementType::I8, wants_zeros).ok()?;
                (spill.start().expose_provenance(), Some(spill))
            }
        };
        let is_zeroed = wants_zeros && spill.is_some();
        self.needed = self.needed.max(offsets.end);
        self.leases.insert(position, Lease { offsets, address, number, _spill: spill });
        Some((address, is_zeroed))
    }

    /// Where among the leases a new one goes, and its offset.
    fn tightest_gap(&self, length: usize) -> (usize, usize) {
        let (mut end, mut best) = (0, None);
        for (position, lease) in self.leases.iter().enumerate() {
            let gap = lease.offsets.start - end;
            if gap >= length && best.is_none_or(|(least, _)| gap < least) {
                best = Some((gap, (position, end)));
            }
            end = lease.offsets.end;
        }
        best.map_or((self.leases.len(), end), |(_, place)| place)
    }

    /// How many bytes can be read at an address that was lent.
    pub fn length_at(&self, address: usize) -> Option<usize> {
        let lease = self.leases.iter().find(|lease| lease.address == address);
        let mut places = self.places.iter().flatten().filter(|place| place.taken.is_some());
        lease
            .map(|lease| lease.offsets.len())
            .or_else(|| Some(places.find(|place| place.bytes.start == address)?.bytes.len()))
    }

    /// Returns whether the address was lent from here.
    pub fn release(&mut self, address: usize) -> bool {
        if let Some(position) = self.leases.iter().rposition(|lease| lease.address == address) {
            self.leases.remove(position);
            return true;
        }
        let mut places = self.places.iter_mut().flatten();
        places.any(|place| place.bytes.start == address && place.taken.take().is_some())
    }

    /// Takes back all that was lent since `mark`, except what one of `kept` points into.
    pub fn sweep(&mut self, mark: Number, kept: &[usize]) {
        let stays = |number, start, length| {
            number < mark || kept.iter().any(|address| (start..=start + length).contains(address))
        };
        self.leases.retain(|lease| stays(lease.number, lease.address, lease.offsets.len()));
        for Place { bytes, taken } in self.places.iter_mut().flatten() {
            taken.take_if(|&mut number| !stays(number, bytes.start, bytes.len()));
        }
    }
}
