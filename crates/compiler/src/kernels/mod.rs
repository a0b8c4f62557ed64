//! The code that the fast pipeline generates for operations. docs/pipelines.md describes each kernel.

mod contraction;
pub(crate) mod fusion;
mod loops;
pub(crate) mod math;
mod merge;
mod nests;
mod outline;
mod product;
mod sampled;
pub(crate) mod streams;

use mlir_memref_format::error::Result;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Op};

use crate::analysis::aliases::Aliases;
use crate::analysis::structured::Generic;
use crate::checks;
use crate::request::Options;

pub(crate) fn inline_tensor_calls(ir: &mut Ir) -> Result<()> {
    let calls = ir.module().find(&["func.call"]);
    if calls.iter().flat_map(|call| call.results()).any(|result| result.ty().is_tensor()) {
        ir.run("inline{default-pipeline=cse}")?;
    }
    Ok(())
}

pub(crate) fn sparse_forms(module: Op, is_exact: bool) {
    for generic in module.walk().filter_map(Generic::of) {
        if !sampled::rewrite(&generic, is_exact) {
            merge::rewrite(&generic);
        }
    }
    checks::declare(module);
}

/// All that the plain pipeline takes from here. LLVM needs quadratic time for one long function.
pub(crate) fn outline_operations(module: Op) {
    let mut kernels = outline::Kernels::new(module, 1);
    for op in
        module.find(&["linalg.generic"]).into_iter().rev().filter(|op| op.results().is_empty())
    {
        kernels.outline(op, outline::Freedom::None);
    }
}

/// The rewrites on buffers, after which no linalg operation is left.
pub(crate) fn buffers(module: Op, options: &Options, target: &Target) {
    let aliases = Aliases::of(module);
    let mut kernels = outline::Kernels::new(module, options.threads);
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
}
