//! The code that the fast pipeline generates for operations. docs/pipelines.md describes each kernel.
//!
//! [`select`] leaves a [`Plan`] on each operation, and emitting only follows it.

pub(crate) mod blocks;
pub(crate) mod epilogue;
pub(crate) mod fusion;
mod jam;
mod lanes;
pub(crate) mod layout;
mod loops;
pub(crate) mod math;
mod matrix_vector;
mod nests;
mod outliner;
pub(crate) mod overlap;
pub(crate) mod padding;
mod product;
mod reduction;
pub(crate) mod report;
pub(crate) mod restate;
mod sampled;
pub(crate) mod scales;
pub(crate) mod select;
mod sparse;
pub(crate) mod streams;
mod sweep;

use mlir_memref_format::target::Target;
use mlir_memref_ir::Op;

use crate::analysis::aliases::Aliases;
use crate::analysis::plan::Plan;
use crate::analysis::structured::Generic;
use crate::checks;
use crate::request::Options;
use crate::upstream::sparse::densify_spared;
use outliner::{Freedom, Outliner};
pub(crate) use product::Packing;
pub(crate) use sparse::can_merge;

const CACHE_LINE: i64 = 64;

/// These kernels take the place of the sparsifier, so they are emitted before it, on tensors.
pub(crate) fn emit_sparse(module: Op, options: &Options, target: &Target) {
    for op in module.walk() {
        match (Plan::of(op), Generic::of(op)) {
            (Some(Plan::Sampled), Some(generic)) => {
                sampled::emit(&generic, options.exact_arithmetic, target.caches)
            }
            (Some(Plan::Sparse(kernel)), _) => sparse::emit(op, kernel, options),
            _ => {}
        }
    }
    densify_spared(module);
    checks::declare(module);
}

/// Emits every other operation, on buffers, after which no linalg is left.
pub(crate) fn emit(module: Op, options: &Options, target: &Target) {
    blocks::prepare(module);
    let (aliases, mut outliner) = (Aliases::of(module), Outliner::new(module, options.threads));
    nests::outline_loops(module, &aliases, &mut outliner);
    for generic in module.walk().filter_map(Generic::of) {
        if let Some(Plan::Product(plan)) = Plan::of(generic.op) {
            matrix_vector::split_off_one_column(&generic, plan);
            matrix_vector::split_off_few_rows(&generic, plan);
        }
    }
    let mut products = product::Products::new(module, target, options);
    for generic in module.walk().filter_map(Generic::of) {
        match Plan::of(generic.op) {
            Some(Plan::Product(plan)) => products.emit(&generic, plan, &aliases, &mut outliner),
            Some(Plan::MatrixVector { is_by_rows: true }) => {
                matrix_vector::emit(&generic, &mut outliner, options.exact_arithmetic)
            }
            Some(Plan::Window | Plan::MatrixVector { .. }) => {
                sweep::emit(&generic, &mut outliner, options.exact_arithmetic)
            }
            _ => padding::fill_borders(&generic, &mut outliner),
        }
    }
    products.finish();
    // Inner operations first, so that copying a body never copies one that is still to be lowered.
    for generic in module.walk().rev().filter_map(Generic::of) {
        loops::emit(&generic, &aliases, &mut outliner, target, options.exact_arithmetic);
    }
    blocks::finish(module, &mut outliner, options.profile);
}

/// All that the plain pipeline takes from here. LLVM needs quadratic time for one long function.
pub(crate) fn outline_operations(module: Op) {
    let mut outliner = Outliner::new(module, 1);
    for op in module.find(&["linalg.generic"]).into_iter().rev() {
        outliner.outline(op, Freedom::None);
    }
}
