//! MLIR folds a `to_buffer` of a `to_tensor` into the memref behind it. Writes to the one would then
//! reach the other, and any pass may fold.

use mlir_memref_ir::{Builder, Op};

use crate::marks::BARRIER;

pub(crate) fn fence(module: Op) {
    for op in module.find(&["bufferization.to_buffer"]) {
        let tensor = op.operand(0);
        let is_same_memory = tensor
            .defined_by("bufferization.to_tensor")
            .is_some_and(|source| source.has("writable"));
        if !is_same_memory && tensor.ty().is_dense_tensor() && !tensor.ty().is_unranked() {
            let fenced = Builder::before(op).copy_tensor(tensor);
            fenced.definition().into_iter().for_each(|copy| copy.flag(BARRIER));
            op.set_operand(0, fenced);
        }
    }
}
