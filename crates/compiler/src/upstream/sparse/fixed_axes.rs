//! Keeps constant indices from the sparsifier. To order two that are not plain loops, it picks a loop
//! from each, and crashes if one has none.

use mlir_memref_ir::{Builder, DYNAMIC, Expr, Map};

use crate::analysis::structured::{Generic, Operand};

fn cannot_be_ordered(operand: &Operand) -> bool {
    let others = || operand.map.results.iter().filter(|index| index.as_input().is_none());
    others().count() > 1 && others().any(|index| matches!(index, Expr::Constant(_)))
}

fn can_be_sliced(input: &Operand) -> bool {
    let is_inside = |(index, size): (&Expr, Option<i64>)| match *index {
        Expr::Constant(at) => at >= 0 && size.is_none_or(|size| at < size),
        _ => true,
    };
    let ty = input.value.ty();
    ty.is_dense_tensor() && input.map.results.iter().zip(ty.shape()).all(is_inside)
}

/// Whether [`slice_inputs`] would leave such an operand.
pub(super) fn are_unsafe(generic: &Generic) -> bool {
    generic.outputs.iter().any(cannot_be_ordered)
        || generic.inputs.iter().any(|input| cannot_be_ordered(input) && !can_be_sliced(input))
}

/// Reads such an input through a slice that lacks those axes.
pub(super) fn slice_inputs(mut generic: Generic) {
    let (b, mut has_changed) = (Builder::before(generic.op), false);
    for input in
        generic.inputs.iter_mut().filter(|own| cannot_be_ordered(own) && can_be_sliced(own))
    {
        let (mut offsets, mut sizes, mut dynamic) = (Vec::new(), Vec::new(), Vec::new());
        let (mut shape, mut results) = (Vec::new(), Vec::new());
        for (axis, (index, size)) in
            input.map.results.iter().zip(input.value.ty().shape()).enumerate()
        {
            if let Expr::Constant(at) = *index {
                offsets.push(at);
                sizes.push(1);
                continue;
            }
            offsets.push(0);
            sizes.push(size.unwrap_or(DYNAMIC));
            dynamic.extend(size.is_none().then(|| b.dim(input.value, axis)));
            shape.push(size);
            results.push(index.clone());
        }
        input.value = b
            .grouped_op("tensor.extract_slice", &[&[input.value], &[], &dynamic, &[]])
            .attr("static_offsets", b.context.i64s(&offsets))
            .attr("static_sizes", b.context.i64s(&sizes))
            .attr("static_strides", b.context.i64s(&vec![1; sizes.len()]))
            .value(input.value.ty().element().tensor_of(&shape));
        (input.map, has_changed) = (Map { results, ..input.map }, true);
    }
    if has_changed {
        generic.write_operands();
    }
}
