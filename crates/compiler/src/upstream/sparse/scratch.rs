//! To reduce into a sparse tensor, the sparsifier allocates scratch rows beside it, but frees them
//! after the outermost loop or branch, where they may not exist. A function's edge stops that.

use mlir_memref_ir::{Builder, Op};

use crate::analysis::structured::{Generic, is_fresh};
use crate::lower;

/// Moves such a reduction, with its empty output, into a function of its own.
pub(super) fn outline_reduction(module: Op, generic: &Generic, number: usize) {
    let (op, [output]) = (generic.op, &generic.outputs[..]) else { return };
    let is_nested = op.parent().is_some_and(|parent| !parent.is("func.func"));
    let Some(empty) = output.value.definition().filter(|_| is_fresh(output.value)) else { return };
    if !(is_nested && output.value.ty().is_sparse() && generic.reductions.contains(&true)) {
        return;
    }
    let name = format!("mlir_memref.reduction.{number}");
    let captures = lower::outline::outline(module, &name, &[], &[empty, op]).captures;
    let call = Builder::before(op).call_returning(&name, &captures, &[output.value.ty()]);
    op.replace_with(&call.results());
}
