//! Prefetches the coordinates and values that a sparse row's sum streams through.
//!
//! The sum also gathers from a dense operand. Those reads keep the CPU's own prefetcher from
//! running ahead, and the streams would push that operand out of the cache.

use crate::jit::ir::{Builder, Op};

const ENTRIES_AHEAD: i64 = 128;

pub(super) fn prefetch(module: Op) {
    // The sparsifier labels its loops. A compressed level's starts at a position that was loaded.
    let is_row_sum = |row: &Op| {
        row.attr("Emitted from").is_some()
            && !row.results().is_empty()
            && row.operand(0).integer().is_none()
            && row.descendants().iter().all(|op| op.regions().is_empty())
    };
    for row in module.find(&["scf.for"]).into_iter().filter(is_row_sum) {
        let entry = row.body().arguments()[0];
        for (load, _) in entry
            .uses()
            .into_iter()
            .filter(|(user, _)| user.is("memref.load") && user.operands().len() == 2)
        {
            let b = Builder::before(load);
            b.prefetch(load.operand(0), &[b.add(entry, b.index(ENTRIES_AHEAD))], false);
        }
    }
}
