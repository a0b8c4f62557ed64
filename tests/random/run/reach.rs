//! Counts the operations that each kernel served in the modules that passed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// As plans word them.
const KERNELS: [&str; 9] = [
    ": product",
    ": matrix_vector",
    ": window",
    "; a block of rows",
    ": conversion",
    ": merge",
    ": sparse_product",
    ": sparse_panels",
    ": sampled",
];

static USES: [AtomicUsize; KERNELS.len()] = [const { AtomicUsize::new(0) }; KERNELS.len()];

pub(super) fn count(plans: &str) {
    for (kernel, uses) in KERNELS.iter().zip(&USES) {
        uses.fetch_add(plans.matches(kernel).count(), Relaxed);
    }
}

pub fn uses() -> impl Iterator<Item = (&'static str, usize)> {
    KERNELS.iter().zip(&USES).map(|(kernel, uses)| (&kernel[2..], uses.load(Relaxed)))
}
