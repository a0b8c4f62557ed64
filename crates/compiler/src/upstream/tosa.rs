//! States the sizes that TOSA's lowering and folders need to find in types.
//!
//! Each cast that this adds is checked like any other, in the name of its operation.

use std::collections::HashMap;

use mlir_memref_ir::{Attr, Builder, Op, Ty};

pub(crate) fn state_sizes(module: Op) {
    let variables: HashMap<_, _> = module
        .find(&["tosa.variable"])
        .into_iter()
        .map(|op| (op.symbol(), variable_type(op)))
        .collect();
    let variable = |op: Op| variables.get(&op.text("name")).copied().flatten();
    for op in module.descendants() {
        match op.name() {
            "tosa.cond_if" => scalar_condition(op, op),
            "tosa.while_loop" => scalar_condition(op.body().terminator(), op),
            "tosa.variable_write" => variable(op).into_iter().for_each(|ty| {
                op.set_operand(0, Builder::before(op).cast("tensor.cast", op.operand(0), ty))
            }),
            "tosa.variable_read" => variable(op).into_iter().for_each(|ty| {
                op.result().retype(ty, |b, written| b.cast("tensor.cast", op.result(), written))
            }),
            // These fold to an operand of the result's type, even one that should be broadcast.
            "tosa.add" | "tosa.sub" | "tosa.intdiv" | "tosa.mul" => state_broadcast(op),
            _ if op.dialect() == "tosa" => state_operand(op),
            _ => {}
        }
    }
}

fn state_broadcast(op: Op) {
    let (result, operands) = (op.result(), [0, 1].map(|side| op.operand(side).ty().shape()));
    let mut shape = result.ty().shape();
    for (axis, size) in shape.iter_mut().enumerate() {
        *size =
            size.or(operands.iter().find_map(|own| (*own.get(axis)?).filter(|&size| size != 1)));
    }
    if shape != result.ty().shape() && !result.ty().is_sparse() {
        let stated = result.ty().element().tensor_of(&shape);
        result.retype(stated, |b, written| b.cast("tensor.cast", result, written));
    }
}

/// Upstream builds invalid operations where a result states a size that its operand leaves open.
fn state_operand(op: Op) {
    let Some(result) = op.results().first().map(|result| result.ty().shape()) else { return };
    let reduced = op.attr("axis").and_then(Attr::integer).map(|axis| axis as usize);
    let source_axis = |axis: usize| match op.name() {
        "tosa.identity" | "tosa.rescale" | "tosa.reverse" | "tosa.table" => Some(axis),
        "tosa.transpose" => Some(op.integers("perms")[axis] as usize),
        "tosa.argmax" => Some(axis + usize::from(Some(axis) >= reduced)),
        "tosa.avg_pool2d" | "tosa.max_pool2d" | "tosa.resize" => {
            matches!(axis, 0 | 3).then_some(axis)
        }
        name if name.starts_with("tosa.reduce_") => (Some(axis) != reduced).then_some(axis),
        _ => None,
    };
    let stated: Vec<_> = (result.into_iter().enumerate())
        .filter_map(|(axis, size)| source_axis(axis).zip(size))
        .collect();
    if stated.is_empty() {
        return;
    }
    let (source, mut shape) = (op.operand(0), op.operand(0).ty().shape());
    for (axis, size) in stated {
        shape[axis].get_or_insert(size);
    }
    if shape != source.ty().shape() && !source.ty().is_sparse() {
        let ty = source.ty().element().tensor_of(&shape);
        op.set_operand(0, Builder::before(op).cast("tensor.cast", source, ty));
    }
}

fn variable_type(variable: Op) -> Option<Ty> {
    let sizes = variable.attr("var_shape")?.indices()?;
    let shape: Vec<_> = sizes.into_iter().map(|size| (size >= 0).then_some(size)).collect();
    Some(variable.attr("type")?.as_ty()?.tensor_of(&shape))
}

/// TOSA takes any tensor of one element as the condition of `owner`, and upstream only rank 0.
fn scalar_condition(user: Op, owner: Op) {
    let (b, ty) = (Builder::before(user).located(owner.location()), user.operand(0).ty());
    if ty.rank() > 0 {
        let single = b.cast(
            "tensor.cast",
            user.operand(0),
            ty.element().tensor_of(&vec![Some(1); ty.rank()]),
        );
        let scalar =
            b.op("tensor.collapse_shape", &[single]).attr("reassociation", b.context.array([]));
        user.set_operand(0, scalar.value(ty.element().tensor_of(&[])));
    }
}
