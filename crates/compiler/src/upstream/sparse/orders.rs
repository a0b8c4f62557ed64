//! Converts the inputs whose entries the sparsifier would walk in the wrong order.

use mlir_memref_format::signature::{Level, Part};
use mlir_memref_ir::Builder;

use super::densify::{convert, csf_type};
use super::{sparse_type, vanishes};
use crate::analysis::structured::{Generic, Operand};

/// Blocks cannot fill an output that has none, and an unordered list cannot be merged with anything.
pub(super) fn convert_inputs(generic: &Generic) {
    let is_blocked = |level: &Level| level.part() != Part::Whole;
    let is_unblocked = |output| any_level(output, is_blocked) == Some(false);
    let is_alone = generic.operands().filter(|operand| operand.value.ty().is_sparse()).count() == 1;
    let terms = generic.summand().map_or_else(|| generic.yielded(), |(_, term)| vec![term]);
    for (position, input) in generic.inputs.iter().enumerate() {
        let is_merged = !is_alone || !terms.iter().all(|&term| vanishes(term, input.element));
        if (any_level(input, is_blocked) == Some(true) && generic.outputs.iter().any(is_unblocked))
            || (any_level(input, |level| !level.is_ordered()) == Some(true) && is_merged)
        {
            let (b, ty) = (Builder::before(generic.op), csf_type(input.value.ty()));
            generic.op.set_operand(position, convert(b, input.value, ty));
        }
    }
}

/// Nothing, if the operand is dense.
fn any_level(operand: &Operand, accept: impl Fn(&Level) -> bool) -> Option<bool> {
    Some(sparse_type(operand.value.ty())?.encoding().levels().iter().any(accept))
}
