//! Allocations that can be found by their address, and swept by their age.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;

use crate::dense::Allocation;

/// Searching this many in order is quicker than keeping them in a map.
const MOST_RECENT: usize = 32;

/// A call's allocations are numbered in the order in which they were made.
pub(super) type Number = u64;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    recent: Vec<(Number, Allocation)>,
    older: Option<Box<Older>>,
}

#[derive(Debug, Default)]
struct Older {
    by_address: BTreeMap<usize, (Number, Allocation)>,
    /// Their addresses by age, among those of some that have been freed.
    order: Vec<(Number, usize)>,
}

impl Older {
    fn insert(&mut self, number: Number, allocation: Allocation) {
        if self.order.len() > 2 * self.by_address.len() + MOST_RECENT {
            let is_live =
                |number, address| self.by_address.get(&address).is_some_and(|own| own.0 == number);
            self.order.retain(|&(number, address)| is_live(number, address));
        }
        self.order.push((number, allocation.start().addr()));
        self.by_address.insert(allocation.start().addr(), (number, allocation));
    }
}

impl Ledger {
    pub fn record(&mut self, number: Number, allocation: Allocation) {
        if self.recent.len() == MOST_RECENT {
            let older = self.older.get_or_insert_default();
            self.recent
                .drain(..MOST_RECENT / 2)
                .for_each(|(number, old)| older.insert(number, old));
        }
        self.recent.push((number, allocation));
    }

    fn position(&self, address: usize) -> Option<usize> {
        // Kernels mostly free what they allocated last.
        self.recent.iter().rposition(|(_, allocation)| allocation.start().addr() == address)
    }

    pub fn get(&self, address: usize) -> Option<&(Number, Allocation)> {
        match self.position(address) {
            Some(position) => Some(&self.recent[position]),
            None => self.older.as_ref()?.by_address.get(&address),
        }
    }

    pub fn remove(&mut self, address: usize) -> Option<Allocation> {
        match self.position(address) {
            Some(position) => Some(self.recent.remove(position).1),
            None => Some(self.older.as_mut()?.by_address.remove(&address)?.1),
        }
    }

    /// Frees all that has been recorded since `mark`, except what one of `kept` points into.
    pub fn sweep(&mut self, mark: Number, kept: &[usize]) {
        let is_kept = |allocation: &Allocation| {
            kept.iter().any(|&address| allocation.contains(&(address..address)))
        };
        self.recent.retain(|(number, allocation)| *number < mark || is_kept(allocation));
        let Some(Older { by_address, order }) = self.older.as_deref_mut() else { return };
        let first = order.partition_point(|&(number, _)| number < mark);
        let ends = |&mut (number, address): &mut (Number, usize)| match by_address.get(&address) {
            Some((own, allocation)) if *own == number => {
                !is_kept(allocation) && by_address.remove(&address).is_some()
            }
            _ => true,
        };
        order.extract_if(first.., ends).for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType;

    fn fill(ledger: &mut Ledger, numbers: std::ops::Range<Number>) -> Vec<usize> {
        let record = |number| {
            let allocation = Allocation::new(8, ElementType::I8, false).unwrap();
            let address = allocation.start().addr();
            ledger.record(number, allocation);
            address
        };
        numbers.map(record).collect()
    }

    #[test]
    fn a_sweep_frees_only_what_is_new_and_not_pointed_into() {
        for count in [3, 5 * MOST_RECENT as Number] {
            let mut ledger = Ledger::default();
            // Their addresses come round again.
            for address in fill(&mut ledger, 0..count) {
                ledger.remove(address).unwrap();
            }
            let old = fill(&mut ledger, count..2 * count);
            let new = fill(&mut ledger, 2 * count..3 * count);
            let kept = [new[0], new[new.len() - 1]];
            ledger.sweep(2 * count, &[kept[0] + 4, kept[1]]);
            let left: Vec<_> = new.into_iter().filter(|&new| ledger.get(new).is_some()).collect();
            assert_eq!(left, kept);
            assert!(old.into_iter().all(|address| ledger.remove(address).is_some()));
        }
    }
}
