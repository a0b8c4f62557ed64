//! What makes the fast pipeline fast. docs/pipelines.md describes each step.
//!
//! Every rewrite matches on structure alone, and leaves what it cannot handle to plain loops.
#![forbid(unsafe_code)]

mod aliases;
mod contraction;
mod csr;
mod fusion;
mod gemm;
mod loops;
mod math;
mod merge;
mod nests;
mod outline;
mod reuse;
mod sampled;
mod streams;

pub(super) use contraction::PREPARE;
pub(super) use outline::{DISJOINT, OUT_OF_LINE, PARALLEL};

use super::backend::Target;
use super::ir::{Ir, Op};
use super::structured::Generic;
use super::{Compiler, checks};
use crate::error::Result;

/// The rewrites on tensors.
pub(super) fn fuse(ir: &Ir, is_sparse: bool, is_exact: bool) -> Result<()> {
    let module = ir.module();
    if module
        .find(&["func.call"])
        .iter()
        .any(|call| call.results().iter().any(|result| result.ty().is_tensor()))
    {
        ir.run("inline{default-pipeline=cse}")?;
    }
    if is_sparse {
        // This folds a product into the sparse multiplication that samples it, which reassociates.
        if !is_exact {
            ir.run("pre-sparsification-rewrite")?;
        }
        for generic in module.find(&["linalg.generic"]).into_iter().filter_map(Generic::of) {
            if !sampled::rewrite(&generic, is_exact) {
                merge::rewrite(&generic);
            }
        }
        checks::declare(module);
    }
    fusion::fuse(module);
    ir.verify()
}

/// All that the plain pipeline takes from here. LLVM needs quadratic time for one long function.
pub(super) fn outline_operations(module: Op) {
    let mut kernels = outline::Kernels::new(module, 1);
    for op in
        module.find(&["linalg.generic"]).into_iter().rev().filter(|op| op.results().is_empty())
    {
        kernels.outline(op, outline::Freedom::None);
    }
}

/// The rewrites on buffers, after which no linalg operation is left.
pub(super) fn buffers(ir: &Ir, options: &Compiler, target: &Target) -> Result<()> {
    let module = ir.module();
    let aliases = aliases::Aliases::of(module);
    let mut kernels = outline::Kernels::new(module, options.threads);
    if !options.exact_arithmetic {
        math::relax(module);
    }
    reuse::write_in_place(module, &aliases);
    streams::prefetch(module);
    nests::outline_loops(module, &aliases, &mut kernels);

    let mut contractions = contraction::Contractions::new(module, target, options);
    for op in module
        .find(&["linalg.generic"])
        .into_iter()
        .filter(|op| op.results().is_empty())
        .collect::<Vec<_>>()
    {
        contractions.rewrite(op, &aliases, &mut kernels);
    }
    // Inner operations first, so that copying a body never copies one that is still to be lowered.
    for generic in module.find(&["linalg.generic"]).into_iter().rev().filter_map(Generic::of) {
        loops::lower(&generic, &aliases, &mut kernels, options.exact_arithmetic);
    }
    ir.verify()
}
