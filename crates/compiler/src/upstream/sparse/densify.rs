//! Runs an operation that has a [hazard](super::hazards) on dense copies of its operands.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Value};

use super::hazards;
use crate::analysis::structured::Generic;

pub(super) fn avoid_hazard(ir: &Ir, generic: &Generic) -> Result<()> {
    let Some(hazard) = hazards::find(generic) else { return Ok(()) };
    let (b, op) = (Builder::before(generic.op), generic.op);
    // These tell an absent element from a zero, which a dense copy cannot.
    if let Some(custom) = generic.body().iter().find(|op| op.dialect() == "sparse_tensor") {
        let name = custom.name();
        return Err(ir.error_at(
            op,
            format_args!(
                "MLIR's sparsifier cannot lower `{name}` in an operation where {hazard}: \
                 give it a `linalg.generic` of its own"
            ),
        ));
    }
    let dense = |tensor: Value| tensor.ty().tensor_with(tensor.ty().element());
    for (position, operand) in op.operands().into_iter().enumerate() {
        if operand.ty().is_sparse() {
            op.set_operand(position, b.cast("sparse_tensor.convert", operand, dense(operand)));
        }
    }
    let result = op.result();
    if result.ty().is_sparse() {
        // Without the copy, upstream would fold the conversion back into the operation.
        result.retype(dense(result), |b, ty| {
            b.cast("sparse_tensor.convert", b.copy_tensor(result), ty)
        });
    }
    Ok(())
}
