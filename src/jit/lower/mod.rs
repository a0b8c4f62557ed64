//! The rewrites that every built-in pipeline needs, between upstream's passes.
#![forbid(unsafe_code)]

mod broadcasts;
mod gathers;
mod globals;
mod initialize;
mod release;
mod repair;
pub(super) mod sparse;
mod tensors;

pub(super) use broadcasts::drop_needless_broadcasts;
pub(super) use gathers::lower_gathers;
pub(super) use initialize::{OVERWRITTEN, first_user};
pub(super) use repair::{hoist_allocas, repair};
pub(super) use tensors::{
    decompose, elementwise_to_linalg, protect_arguments, unshare_destinations,
};

use super::checks;
use super::ir::{Builder, Ir, Op};
use crate::error::Result;
use crate::library::State;

/// Frees each buffer after its last use, and sees to it that none is read uninitialised.
pub(super) fn manage_memory(ir: &mut Ir, state: State) -> Result<()> {
    // Where globals can point to buffers, no use is known to be the last.
    if state != State::Memory {
        release::free_early(ir);
    }
    ir.run("linalg-generalize-named-ops")?;
    initialize::mark_or_zero(ir.module());
    Ok(())
}

/// Upstream lowers `cf.assert` to `abort`, and takes cubic time to name the messages.
pub(super) fn assertions_to_checks(module: Op) {
    for assertion in module.find(&["cf.assert"]) {
        checks::require(
            Builder::before(assertion),
            assertion.operand(0),
            &assertion.text("msg"),
            &[],
        );
        assertion.erase();
    }
    checks::declare(module);
}

/// The first operation that cannot be translated to LLVM IR. Casts come last, because they are
/// only a symptom of the others.
pub(super) fn first_leftover(module: Op) -> Option<Op> {
    let is_lowered = |op: &Op| matches!(op.dialect(), "llvm" | "omp" | "x86vector" | "arm_neon");
    let leftovers = module.descendants().into_iter().filter(|op| !is_lowered(op));
    leftovers.min_by_key(|op| (op.is("builtin.unrealized_conversion_cast"), op.is("func.func")))
}

pub(super) fn refuse_leftovers(ir: &Ir) -> Result<()> {
    match first_leftover(ir.module()) {
        Some(op) => Err(ir.error_at(
            op,
            format_args!("the pipeline did not lower `{}` to the LLVM dialect", op.name()),
        )),
        None => Ok(()),
    }
}
