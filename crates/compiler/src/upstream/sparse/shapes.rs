//! Keeps the sparsifier away from the static sizes that it gets wrong.

use mlir_memref_format::signature::{Part, SparseType};
use mlir_memref_ir::{Builder, Context, Op, Ty, Value};

use super::fixed_axes;
use crate::analysis::effects::{Effect, effect_of};
use crate::analysis::sparse::{buffers, reassemble, sparse_type};
use crate::analysis::structured::{Generic, touches_sparse};

/// Upstream folds a conversion into the operation before it, and gives that one's `tensor.empty`
/// the new type but not its sizes. So a change between static and dynamic sizes is made apart. So is
/// any conversion after a `reduce` or a `select`, which go wrong when their output is made dense.
/// A dense body with a check or a call stays dense, since the sparsifier would drop it or crash. So
/// does one whose loops it could not order.
pub(super) fn separate_casts(module: Op) {
    for op in module.find(&["sparse_tensor.convert", "tensor.cast"]) {
        let (source, target) = (op.operand(0), op.result().ty());
        let Some(producer) = source.defined_by("linalg.generic") else { continue };
        let has_effect = |inner: Op| matches!(effect_of(inner), Effect::Check | Effect::Call);
        let is_unfit = || {
            producer.walk().any(has_effect)
                || Generic::of(producer).is_some_and(|own| fixed_axes::are_unsafe(&own))
        };
        if target.is_sparse() && !touches_sparse(producer) && is_unfit() {
            op.set_operand(0, Builder::before(op).copy_tensor(source));
            continue;
        }
        let needs_format =
            !producer.find(&["sparse_tensor.reduce", "sparse_tensor.select"]).is_empty();
        if source.ty().shape() == target.shape() && !(needs_format && source.ty().is_sparse()) {
            continue;
        }
        let b = Builder::before(op);
        if let Some(sparse) = sparse_type(source.ty()) {
            let shape = target.shape().into_iter().map(|size| size.map(|size| size as usize));
            op.set_operand(0, retyped(b, source, with_shape(b.context, &sparse, shape.collect())));
        } else if target.is_sparse() && !source.ty().is_sparse() {
            let dense = target.tensor_with(source.ty().element());
            op.set_operand(0, b.cast("tensor.cast", source, dense));
        }
    }
}

/// The maps of a tensor whose type has just one block along an axis come out wrong, and may crash
/// the sparsifier. So those sizes are made dynamic.
pub(super) fn hide_single_blocks(generic: &Generic) {
    let (b, op) = (Builder::before(generic.op), generic.op);
    for (position, input) in generic.inputs.iter().enumerate() {
        if let Some(ty) = loosened(input.value.ty()) {
            op.set_operand(position, retyped(b, input.value, ty));
        }
    }
    let ([output], &[result]) = (&generic.outputs[..], &op.results()[..]) else { return };
    // `settle_destinations` has left no entries in a blocked output.
    let Some(ty) = loosened(output.value.ty()) else { return };
    let open = ty.shape().into_iter().enumerate().filter(|(_, size)| size.is_none());
    let sizes: Vec<_> = open.map(|(axis, _)| b.dim(output.value, axis)).collect();
    op.set_operand(generic.inputs.len(), b.op("tensor.empty", &sizes).value(ty));
    result.retype(ty, |b, before| retyped(b, result, before));
}

fn loosened(ty: Ty) -> Option<Ty> {
    let sparse = sparse_type(ty)?;
    let mut shape = sparse.shape().to_vec();
    for level in sparse.encoding().levels() {
        let blocks = shape[level.axis()].map(|size| size / level.step());
        if matches!(level.part(), Part::Block(_)) && blocks == Some(1) {
            shape[level.axis()] = None;
        }
    }
    (shape != sparse.shape()).then(|| with_shape(ty.context(), &sparse, shape))
}

fn with_shape(context: Context, ty: &SparseType, shape: Vec<Option<usize>>) -> Ty {
    context.ty(&SparseType::new(ty.element(), shape, ty.encoding().clone()).to_string())
}

/// The same buffers under a type with other static sizes.
fn retyped(b: Builder, tensor: Value, ty: Ty) -> Value {
    let (buffers, sizes) = buffers(b, tensor);
    reassemble(b, ty, &buffers, &sizes)
}
