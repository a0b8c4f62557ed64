//! Deals with what the sparsifier has left alone, which it would report as a cast that is left over.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Ir, Op};

use super::algebra::{CUSTOM, PRODUCTS, UNIONS, keeps_zero};
use super::{densify, indices, sparse_generics};
use crate::analysis::structured::{Generic, touches_sparse};

/// Refuses an operation that fills in the zeros, and runs any other on dense copies.
pub(super) fn settle_generics(ir: &Ir) -> Result<()> {
    for generic in sparse_generics(ir.module()) {
        let sparse = generic.operands().filter(|operand| operand.value.ty().is_sparse());
        let entries = generic.derived(sparse.map(|operand| operand.element));
        let fills = |op: &Op| {
            let is_known = [&UNIONS[..], &PRODUCTS, &CUSTOM].concat().contains(&op.name())
                || op.name().starts_with("arith.cmp");
            !is_known && !keeps_zero(*op) && op.results().iter().any(|own| entries.contains(own))
        };
        if let Some(op) = generic.body().into_iter().find(fills) {
            return Err(ir.error_at(
                op,
                format_args!(
                    "MLIR's sparsifier needs operations that keep zeros zero, and cannot tell that \
                     `{}` does: put it in a `sparse_tensor.unary`, `binary` or `reduce`, or \
                     `sparse_tensor.convert` the operands to dense tensors first",
                    op.name()
                ),
            ));
        }
        indices::build_lists(&generic);
        densify::generic(&Generic::of(generic.op).unwrap_or(generic));
    }
    Ok(())
}

/// Refuses any other operation that the rest of the sparsifier has no rule for.
pub(super) fn refuse_others(ir: &Ir) -> Result<()> {
    let is_lowered = |op: &Op| match op.dialect() {
        "sparse_tensor" | "builtin" | "cf" => true,
        "func" => !op.is("func.call_indirect"),
        "scf" => !matches!(op.name(), "scf.forall" | "scf.execute_region" | "scf.parallel"),
        _ => matches!(
            op.name(),
            "tensor.empty"
                | "tensor.dim"
                | "tensor.cast"
                | "tensor.insert"
                | "tensor.collapse_shape"
                | "tensor.expand_shape"
                | "tensor.reshape"
                | "tensor.extract_slice"
                | "bufferization.alloc_tensor"
                | "bufferization.dealloc_tensor"
        ),
    };
    match ir.module().walk().find(|op| touches_sparse(*op) && !is_lowered(op)) {
        Some(op) => Err(ir.error_at(
            op,
            format_args!(
                "`{}` cannot work on sparse tensors: `sparse_tensor.convert` them to dense ones first",
                op.name()
            ),
        )),
        None => Ok(()),
    }
}
