//! Lowers what upstream has no pass for, and prepares for the passes that it has.

pub(crate) mod constructors;
pub(crate) mod control;
pub(crate) mod crops;
pub(crate) mod elementwise;
pub(crate) mod gathers;
pub(crate) mod images;
pub(crate) mod inline;
pub(crate) mod layouts;
pub(crate) mod outline;
mod packs;
pub(crate) mod shapes;
pub(crate) mod slices;
pub(crate) mod small_floats;
pub(crate) mod snapshots;
pub(crate) mod tensors;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Ir, Op};

/// The first operation that cannot be translated to LLVM IR. Casts come last, because they are
/// only a symptom of the others.
pub(crate) fn first_leftover(module: Op) -> Option<Op> {
    let is_lowered = |op: &Op| {
        matches!(op.dialect(), "llvm" | "omp" | "arm_neon")
            || op.is("gpu.binary")
            || op.is("gpu.launch_func")
    };
    let leftovers = module.descendants().into_iter().filter(|op| !is_lowered(op));
    leftovers.min_by_key(|op| (op.is("builtin.unrealized_conversion_cast"), op.is("func.func")))
}

pub(crate) fn refuse_leftovers(ir: &Ir) -> Result<()> {
    match first_leftover(ir.module()) {
        Some(op) => Err(ir.error_at(
            op,
            format_args!("the pipeline did not lower `{}` to the LLVM dialect", op.name()),
        )),
        None => Ok(()),
    }
}
