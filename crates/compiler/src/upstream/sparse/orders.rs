//! Converts the tensors whose entries the sparsifier would walk, or write, in the wrong order.

use mlir_memref_format::signature::{Level, Part};
use mlir_memref_ir::{Builder, Op, Ty};

use super::densify::{convert, csf_type, encoded};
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

/// The sparsifier does not sort for a result that has any unordered level. So one that needs some
/// order is made wholly in order first.
pub(super) fn sort_result(op: Op) {
    let (result, ty) = (op.result(), op.result().ty());
    if let Some(sparse) = sparse_type(ty).filter(|_| is_unordered(ty) && needs_order(ty)) {
        let ordered = encoded(ty, sparse.encoding().clone().ordered());
        result.retype(ordered, |b, ty| convert(b, result, ty));
    }
}

pub(super) fn is_unordered(ty: Ty) -> bool {
    sparse_type(ty).is_some_and(|ty| !ty.encoding().levels().iter().all(Level::is_ordered))
}

/// Of the sparse formats, only a wholly unordered coordinate list can be filled in any order.
pub(super) fn needs_order(ty: Ty) -> bool {
    sparse_type(ty).is_some_and(|ty| {
        ty.encoding().runs().count() > 1 || ty.encoding().levels().iter().any(Level::is_ordered)
    })
}

/// Nothing, if the operand is dense.
fn any_level(operand: &Operand, accept: impl Fn(&Level) -> bool) -> Option<bool> {
    Some(sparse_type(operand.value.ty())?.encoding().levels().iter().any(accept))
}
