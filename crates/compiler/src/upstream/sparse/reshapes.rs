//! The sparsifier reshapes levels as if they were axes, which they are not in CSC or BSR.

use mlir_memref_format::error::Result;
use mlir_memref_format::signature::{Encoding, SparseType};
use mlir_memref_ir::{Builder, Ir, Op, Ty};

use crate::analysis::sparse::{is_by_axes, sparse_type};

/// Takes each such reshape through a format whose levels are its axes.
pub(super) fn go_by_axes(ir: &Ir) -> Result<()> {
    let names = ["tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape"];
    for op in ir.module().find(&names) {
        let (source, result) = (op.operand(0), op.result());
        if source.ty().is_sparse() && op.is("tensor.expand_shape") && has_open_group(op) {
            return Err(ir.error_at(
                op,
                "MLIR's sparsifier cannot expand one axis into several of dynamic size",
            ));
        }
        if let Some(ty) = by_axes(source.ty()) {
            op.set_operand(0, Builder::before(op).cast("sparse_tensor.convert", source, ty));
        }
        if let Some(ty) = by_axes(result.ty()) {
            result.retype(ty, |b, wanted| b.cast("sparse_tensor.convert", result, wanted));
        }
    }
    Ok(())
}

fn has_open_group(expansion: Op) -> bool {
    let shape = expansion.result().ty().shape();
    let groups =
        expansion.attr("reassociation").map(|groups| groups.elements()).unwrap_or_default();
    groups.into_iter().any(|group| {
        group.integers().into_iter().filter(|&axis| shape[axis as usize].is_none()).count() > 1
    })
}

/// The type in CSF, unless its levels are its axes already.
fn by_axes(ty: Ty) -> Option<Ty> {
    let sparse = sparse_type(ty).filter(|sparse| !is_by_axes(sparse))?;
    let sparse =
        SparseType::new(sparse.element(), sparse.shape().to_vec(), Encoding::csf(ty.rank()));
    Some(ty.context().ty(&sparse.to_string()))
}
