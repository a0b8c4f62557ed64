//! Lets a check name the operation that was written, after it has become others.

use mlir_memref_ir::Op;

use crate::marks::WRITTEN_AS;

/// Marks the operations that are lowered before they are checked in full.
pub(crate) fn note_origins(module: Op) {
    for op in module.descendants() {
        let is_lowered_early = match op.dialect() {
            "tosa" => true,
            "arith" | "math" => op.operands().iter().any(|operand| operand.ty().is_tensor()),
            _ => op.is("tensor.gather") || op.is("tensor.scatter"),
        };
        if is_lowered_early {
            op.set_location(op.location().marked(&format!("{WRITTEN_AS}{}", op.name())));
        }
    }
}

pub(super) fn written_name(op: Op) -> String {
    op.location().mark_after(WRITTEN_AS).unwrap_or_else(|| op.name().into())
}
