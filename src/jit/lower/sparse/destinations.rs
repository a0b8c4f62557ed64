//! The sparsifier takes a sparse output for empty, unless it only changes the values in place.
//! Given entries, it appends to them and overruns its buffers.

use std::collections::HashSet;

use super::sparse_type;
use crate::error::Result;
use crate::jit::ir::{Builder, Ir, Op, Value};
use crate::jit::structured::{Generic, Operand};
use crate::signature::LevelFormat;

/// Gives each operation that inserts a new, empty output, and each other one a copy to work in.
pub(super) fn settle_destinations(ir: &Ir) -> Result<()> {
    for op in ir.module().find(&["linalg.generic"]) {
        let Some(generic) = Generic::of(op) else { continue };
        let [output] = &generic.outputs[..] else { continue };
        let Some(ty) = sparse_type(output.value.ty()) else { continue };
        let (b, position, old) = (Builder::before(op), generic.inputs.len(), output.value);
        let empty = || {
            b.op(
                "tensor.empty",
                &old.defined_by("tensor.empty").map_or_else(|| b.dynamic_dims(old), Op::operands),
            )
            .value(old.ty())
        };
        let keeps_structure = only_scales(&generic, output.element)
            && !generic.inputs.iter().any(|input| input.value.ty().is_sparse());
        // Bufferization would copy any other once more, which the sparsifier cannot do.
        let levels = &ty.encoding.levels;
        let is_by_axes = levels.iter().map(|level| level.axis).eq(0..ty.shape.len());
        if old
            .defined_by("bufferization.alloc_tensor")
            .is_some_and(|fresh| fresh.operand_groups()[1].is_empty())
        {
            continue;
        } else if is_empty(old) || output.element.is_unused() {
            op.set_operand(position, empty());
        } else if is_by_axes
            && (keeps_structure || levels.iter().all(|level| level.format == LevelFormat::Dense))
        {
            op.set_operand(position, b.copy_tensor(old));
        } else if output.map.is_permutation() {
            let element = op.body().insert_argument(position, output.element.ty());
            output.element.replace_uses(element);
            let mut generic = generic.clone();
            generic.inputs.push(Operand { element, ..output.clone() });
            generic.outputs[0].value = empty();
            generic.write_operands();
        } else if let Some((add, _)) = generic.summand() {
            op.set_operand(position, empty());
            let sum = Builder::after(op)
                .elementwise(&[old, old], empty(), |b, terms| b.apply(add.name(), &terms[..2]));
            op.result().replace_uses(sum.result());
            sum.set_operand(1, op.result());
        } else {
            return Err(ir.error_at(
                op,
                "only a sum can reduce into a sparse tensor that already has entries",
            ));
        }
    }
    Ok(())
}

/// Whether the body computes from `entry` and invariants alone, and keeps zeros zero. The sparsifier
/// updates nothing else in place: even a product with a dense element makes it insert.
fn only_scales(generic: &Generic, entry: Value) -> bool {
    let mut scaled = HashSet::from([entry]);
    for op in generic.body() {
        let keeps_zeros = matches!(op.name(), "arith.mulf" | "arith.muli" | "arith.negf")
            || (op.is("sparse_tensor.unary") && is_one_case(op));
        let varying: Vec<_> =
            op.operands().into_iter().filter(|operand| operand.is_inside(generic.op)).collect();
        if keeps_zeros && !varying.is_empty() && varying.iter().all(|value| scaled.contains(value))
        {
            scaled.insert(op.result());
        }
    }
    scaled.contains(&generic.yielded()[0])
}

fn is_empty(tensor: Value) -> bool {
    let is_zero = |value: Value| {
        value
            .constant()
            .is_some_and(|constant| constant.float() == Some(0.0) || constant.integer() == Some(0))
    };
    tensor.defined_by("tensor.empty").is_some()
        || tensor
            .definition()
            .and_then(Generic::of)
            .and_then(|fill| fill.fill_value())
            .is_some_and(is_zero)
}

/// Whether this is a `unary` or a `binary` that only has a case for when all operands are present.
pub(in crate::jit) fn is_one_case(op: Op) -> bool {
    matches!(op.name(), "sparse_tensor.unary" | "sparse_tensor.binary")
        && op
            .regions()
            .iter()
            .enumerate()
            .all(|(case, region)| region.blocks().is_empty() == (case > 0))
        && op.attr("left_identity").or(op.attr("right_identity")).is_none()
}

/// Whether `value` is absent wherever `entry` is.
pub(in crate::jit) fn vanishes(value: Value, entry: Value) -> bool {
    let passes_on = |op: &Op| {
        matches!(op.name(), "arith.mulf" | "arith.muli" | "arith.negf") || is_one_case(*op)
    };
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            pending
                .extend(value.definition().filter(passes_on).map(Op::operands).unwrap_or_default());
        }
    }
    seen.contains(&entry)
}
