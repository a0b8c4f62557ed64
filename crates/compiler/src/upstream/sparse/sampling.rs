//! Upstream folds a sum of products into the multiplication that samples it. If the result is dense,
//! it takes both outputs for `alloc_tensor`s of one static type, and crashes on any other.

use mlir_memref_ir::Builder;

use super::{densify, presence};
use crate::analysis::structured::{Generic, is_fresh};

pub(super) fn allocate_outputs(sample: &Generic) {
    let ([_, _], [output]) = (&sample.inputs[..], &sample.outputs[..]) else { return };
    let (b, ty) = (Builder::before(sample.op), output.value.ty());
    if !ty.is_dense_tensor() || !is_fresh(output.value) {
        return;
    }
    for sum in sample.inputs.iter().filter_map(|input| Generic::of(input.value.definition()?)) {
        let Some(start) = sum.summand().map(|_| sum.outputs[0].value) else { continue };
        if start.ty().element_count().is_none() {
            continue;
        }
        let own = match start.ty() == ty {
            true => b.grouped_op("bufferization.alloc_tensor", &[&[], &[], &[]]).value(ty),
            // An output with contents stops the fold.
            false => {
                let zeros = densify::filled(b, output.value, presence::zero(b, ty.element()));
                b.copy_tensor(zeros)
            }
        };
        sample.op.set_operand(2, own);
        if start.ty() == ty && start.defined_by("bufferization.alloc_tensor").is_none() {
            sum.op.set_operand(sum.inputs.len(), Builder::before(sum.op).copy_tensor(start));
        }
    }
}
