//! The sparsifier reshapes levels as if they were axes, which they are not in CSC or BSR. Nor does
//! it sort the entries of an unordered source.

use mlir_memref_ir::{Builder, Op, Ty};

use super::densify::csf_type;
use super::orders::{is_unordered, needs_order};
use crate::analysis::sparse::{is_by_axes, sparse_type};

/// Takes each such reshape through a format whose levels are its axes.
pub(super) fn go_by_axes(module: Op) {
    let names = ["tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape"];
    for op in module.find(&names) {
        let (source, result) = (op.operand(0), op.result());
        if let Some(ty) = by_axes(result.ty()) {
            result.retype(ty, |b, wanted| b.cast("sparse_tensor.convert", result, wanted));
        }
        let must_be_sorted = is_unordered(source.ty()) && needs_order(result.ty());
        if let Some(ty) = by_axes(source.ty()).or(must_be_sorted.then(|| csf_type(source.ty()))) {
            op.set_operand(0, Builder::before(op).cast("sparse_tensor.convert", source, ty));
        }
    }
}

/// The type in CSF, unless its levels are its axes already.
fn by_axes(ty: Ty) -> Option<Ty> {
    sparse_type(ty).filter(|sparse| !is_by_axes(sparse)).map(|_| csf_type(ty))
}
