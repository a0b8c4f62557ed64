//! Runs operations that pass over the same rows again and again, as softmax, normalisations and
//! attention do, a block of rows at a time. What they hand to each other then stays in the cache, and
//! never exists whole.
//!
//! This works on tensors, before kernels are chosen, so each operation keeps its usual kernel.

mod buffers;
mod chain;
mod rewrite;
mod rows;

use mlir_memref_format::table::SERIAL_WORK;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Op};

use super::outliner::Outliner;
use crate::analysis::structured::Generic;
use crate::marks::BLOCKS;
use crate::request::Options;
pub(super) use buffers::is_part;
use chain::Chain;

pub(crate) fn block_rows(module: Op, _: &Options, target: &Target) {
    for seed in module.walk().filter_map(Generic::of) {
        if let Some(chain) = Chain::around(&seed, target.caches) {
            rewrite::rewrite(&chain, target.caches);
        }
    }
}

/// Runs on buffers, before any operation is emitted.
pub(super) fn prepare(module: Op) {
    for generic in module.walk().filter_map(Generic::of) {
        buffers::work_in_result(&generic);
    }
}

/// Lets threads share the blocks, each with its own temporaries. The operations inside must have
/// been emitted.
pub(super) fn finish(module: Op, outliner: &mut Outliner, is_profiled: bool) {
    let loops = || module.find(&["scf.for"]).into_iter().filter(|op| op.has(BLOCKS));
    if outliner.threads > 1 {
        for (number, repeat) in loops().filter(|repeat| repeat.results().is_empty()).enumerate() {
            // Equal chains would share one function, and so their rows of a profile.
            if is_profiled {
                repeat.set_attr(BLOCKS, module.context().string(&number.to_string()));
            }
            // Two blocks are enough to be worth it.
            let work = Builder::before(repeat).index(SERIAL_WORK as i64);
            outliner.outline_disjoint(repeat, Some(work));
        }
    }
    for repeat in loops() {
        for free in repeat.body().ops().into_iter().filter(|op| op.is("memref.dealloc")) {
            buffers::keep_temporary(repeat, free);
        }
    }
}
