//! Makes a `linalg.generic` of each `arith` or `math` operation on tensors.
//!
//! Upstream's pass first folds them, which gives `x ^ x` a constant of dynamic shape. It also loses a
//! sparse result's encoding, and would write into a `writable` memref.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value};

pub(crate) fn to_linalg(module: Op) {
    let may_reuse_operands = module.find(&["bufferization.to_tensor"]).is_empty();
    for op in module.descendants().into_iter().filter(|&op| is_elementwise(op)) {
        let (b, inputs) = (Builder::before(op), op.operands());
        // An operand as the destination says that the sizes are the same, and costs no check.
        let destination = |result: &Value| {
            let twin = inputs
                .iter()
                .copied()
                .find(|input| may_reuse_operands && input.ty() == result.ty());
            twin.unwrap_or_else(|| b.empty_tensor(result.ty(), &b.dims(inputs[0])))
        };
        let outputs: Vec<_> = op.results().iter().map(destination).collect();
        let generic = b.elementwise_into(&inputs, &outputs, |b, elements| {
            let step = b.copy(op, &mut HashMap::new());
            step.set_operands(&elements[..inputs.len()]);
            step.results()
                .into_iter()
                .inspect(|result| result.set_ty(result.ty().element()))
                .collect()
        });
        op.replace_with(&generic.results());
    }
}

/// A `select` with one condition for two whole tensors is a branch.
fn is_elementwise(op: Op) -> bool {
    let is_ranked_tensor = |value: &Value| value.ty().is_tensor() && !value.ty().is_unranked();
    matches!(op.dialect(), "arith" | "math")
        && op.operands().first().is_some_and(is_ranked_tensor)
        && op.operands().iter().chain(&op.results()).all(is_ranked_tensor)
}
