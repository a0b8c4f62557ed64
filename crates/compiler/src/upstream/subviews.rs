//! MLIR works out which axes a `memref.subview` drops anew whenever a fold asks, by comparing
//! strides. It forgets the steps, and counts a dynamic size that has become 1 as one to drop.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, DYNAMIC, Op};

use crate::lower::slices;

/// Makes a subview that both steps and drops axes into one that steps, and one that drops.
pub(crate) fn separate_steps(module: Op) {
    for op in module.find(&["memref.subview"]) {
        let (source, result) = (op.operand(0).ty(), op.result().ty());
        let steps = op.integers("static_strides");
        if source.rank() == result.rank() || steps.iter().all(|&step| step == 1) {
            continue;
        }
        let (Some((strides, _)), Some((_, offset))) = (source.layout(), result.layout()) else {
            continue;
        };
        let known = |number: i64| (number != DYNAMIC).then_some(number);
        let stepped_stride = |(stride, &step)| match (stride, known(step)) {
            (Some(0), _) | (_, Some(0)) => Some(0),
            (stride, step) => Some(i64::wrapping_mul(stride?, step?)),
        };
        let strides: Vec<_> = strides.into_iter().zip(&steps).map(stepped_stride).collect();
        let sizes = op.integers("static_sizes");
        let shape: Vec<_> = sizes.iter().copied().map(known).collect();

        let b = Builder::before(op);
        let stepped = b.copy(op, &mut HashMap::new()).result();
        let full_rank = source.element().strided_memref_of(&shape, &strides, offset);
        stepped.set_ty(full_rank.in_memory_space_of(source));
        // MLIR takes even the offset 0 to be outside an empty axis. `stepped` stays for its checks.
        if sizes.contains(&0) {
            replace_with_view(op);
            continue;
        }
        let dropped = b
            .grouped_op("memref.subview", &[&[stepped], &[], &op.operand_groups()[2], &[]])
            .attr("static_offsets", b.context.i64s(&vec![0; sizes.len()]))
            .attr("static_sizes", b.context.i64s(&sizes))
            .attr("static_strides", b.context.i64s(&vec![1; sizes.len()]));
        op.replace_with(&dropped.results(&[result]).build().results());
    }
}

/// Spells out the strides of a subview in which a dynamic axis could be taken for a dropped one.
/// MLIR drops the earliest that fit.
pub(crate) fn settle_dropped_axes(module: Op) {
    for op in module.find(&["memref.subview"]) {
        let (ty, written) = (op.result().ty(), op.integers("static_sizes"));
        let is_ambiguous = written.iter().skip_while(|&&size| size != DYNAMIC).any(|&n| n == 1);
        if !is_ambiguous || !(2..written.len()).contains(&ty.rank()) {
            continue;
        }
        replace_with_view(op);
    }
}

fn replace_with_view(op: Op) {
    let (b, ty) = (Builder::before(op), op.result().ty());
    let (base, start, source_strides) = b.metadata(op.operand(0));
    let (offset, sizes, strides) = slices::layout(b, op, (start, &source_strides), ty);
    op.replace_with(&[b.view(base, offset, &sizes, &strides, ty)]);
}
