//! The sparsifier loses the source of a copy whose levels are not simply its axes, as in CSC or BSR.

use mlir_memref_format::signature::{Level, Part, SparseType};
use mlir_memref_ir::{Builder, Op};

use crate::analysis::sparse::{is_by_axes, sparse_type};

/// Copies the tensor whose axes are those levels, which has the same buffers.
pub(super) fn copy_by_levels(copy: Op) {
    let (Some(&source), Some(ty)) = (
        copy.operand_groups()[1].first(),
        sparse_type(copy.result().ty()).filter(|ty| !is_by_axes(ty)),
    ) else {
        return;
    };
    let size = |level: &Level| match level.part() {
        Part::Whole | Part::Block(_) => ty.shape()[level.axis()].map(|size| size / level.step()),
        Part::WithinBlock(size) => Some(size),
    };
    let shape = ty.encoding().levels().iter().map(size).collect();
    let ty = SparseType::new(ty.element(), shape, ty.encoding().by_levels());
    let b = Builder::before(copy);
    let by_levels = b.cast("sparse_tensor.reinterpret_map", source, b.context.ty(&ty.to_string()));
    copy.replace_with(&[b.cast(
        "sparse_tensor.reinterpret_map",
        b.copy_tensor(by_levels),
        source.ty(),
    )]);
}
