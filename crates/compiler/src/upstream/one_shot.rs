//! Copies the tensors that `one-shot-bufferize` would let share a buffer. Only a custom pipeline
//! runs it.

use std::collections::HashSet;

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::effects::is_destination;

pub(crate) fn copy_shared_tensors(module: Op) {
    let can_be_copied = |value: &Value| value.ty().is_dense_tensor() && !value.ty().is_unranked();
    for op in module.descendants() {
        let is_exit =
            matches!(op.name(), "func.return" | "scf.yield" | "scf.condition" | "affine.yield");
        let runs_per_element =
            |outer: &Op| outer.dialect() == "linalg" || outer.dialect() == "tensor";
        let mut seen = HashSet::new();
        for (position, tensor) in
            op.operands().into_iter().enumerate().filter(|(_, value)| can_be_copied(value))
        {
            let is_captured = op
                .ancestors()
                .skip(1)
                .find(runs_per_element)
                .is_some_and(|outer| !tensor.is_inside(outer));
            if (is_exit && !seen.insert(tensor)) || (is_captured && is_destination(op, position)) {
                op.set_operand(position, Builder::before(op).copy_tensor(tensor));
            }
        }
    }
}
