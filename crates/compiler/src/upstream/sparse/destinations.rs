//! The sparsifier takes a sparse output for empty, unless it only changes the values in place.
//! Given entries, it appends to them and overruns its buffers. It leaves a dense output alone
//! wherever the inputs are absent, which is right only for a sum.

use std::collections::HashSet;

use mlir_memref_format::signature::LevelFormat;
use mlir_memref_ir::{Builder, Op, Value};

use super::algebra::UNIONS;
use super::{densify, sparse_generics};
use crate::analysis::sparse::{is_by_axes, sparse_type};
use crate::analysis::structured::{Generic, Operand, is_fresh};

/// Their result is absent wherever an operand is.
const SCALINGS: [&str; 3] = ["arith.mulf", "arith.muli", "arith.negf"];

/// Gives each operation that inserts a new, empty output, and each other one a copy to work in.
pub(super) fn settle_destinations(module: Op) {
    for generic in sparse_generics(module) {
        let ([output], &[yielded]) = (&generic.outputs[..], &generic.yielded()[..]) else {
            continue;
        };
        let (op, position, old) = (generic.op, generic.inputs.len(), output.value);
        let b = Builder::before(op);
        if !old.ty().is_tensor() {
            continue;
        }
        // Upstream crashes on an operation that changes nothing.
        if yielded == output.element {
            op.replace_with(&[old]);
            continue;
        }
        let empty = || b.empty_like(old);
        let has_sparse_input = generic.inputs.iter().any(|input| input.value.ty().is_sparse());
        let may_skip = !has_sparse_input
            || output.element.is_unused()
            || !output.map.is_permutation()
            || only_adds_to(yielded, output.element);
        let Some(ty) = sparse_type(old.ty()) else {
            if !may_skip {
                read_as_input(&generic, empty());
            }
            continue;
        };

        let levels = ty.encoding().levels();
        let is_all_dense = levels.iter().all(|level| level.format() == LevelFormat::Dense);
        let keeps_structure = !has_sparse_input && only_scales(&generic, output.element);
        // Bufferization would copy any other once more, which the sparsifier cannot do.
        let can_be_copied = is_by_axes(&ty);
        if is_empty(old) || output.element.is_unused() {
            // One that is made for this operation alone may carry a hint of its size.
            let is_own = old.defined_by("bufferization.alloc_tensor").is_some_and(|source| {
                is_fresh(old) && source.block() == op.block() && old.uses().len() == 1
            });
            if !is_own {
                op.set_operand(position, empty());
            }
        } else if can_be_copied && (keeps_structure || (is_all_dense && may_skip)) {
            op.set_operand(position, b.copy_tensor(old));
        } else if output.map.is_permutation() {
            read_as_input(&generic, empty());
        } else if let Some((add, _)) = generic.summand() {
            op.set_operand(position, empty());
            let sum = Builder::after(op)
                .elementwise(&[old, old], empty(), |b, terms| b.apply(add.name(), &terms[..2]));
            op.result().replace_uses(sum.result());
            sum.set_operand(1, op.result());
        } else {
            densify::generic(&generic);
        }
    }
}

/// Makes the body read the only output's old contents from one more input, and write into `empty`.
fn read_as_input(generic: &Generic, empty: Value) {
    let mut generic = generic.clone();
    let output = generic.outputs[0].clone();
    let element = generic.op.body().insert_argument(generic.inputs.len(), output.element.ty());
    output.element.replace_uses(element);
    generic.inputs.push(Operand { element, ..output });
    generic.outputs[0].value = empty;
    generic.write_operands();
}

/// Whether `value` is `total` with terms added or subtracted, and `total` has no other use.
fn only_adds_to(value: Value, mut total: Value) -> bool {
    while let &[(user, position)] = &total.uses()[..] {
        let is_subtracted = user.name().contains(".sub") && position == 1;
        if !(UNIONS.contains(&user.name()) || user.is("sparse_tensor.reduce")) || is_subtracted {
            break;
        }
        total = user.result();
    }
    total == value
}

/// Whether the body computes from `entry` and invariants alone, and keeps zeros zero. The sparsifier
/// updates nothing else in place: even a product with a dense element makes it insert.
fn only_scales(generic: &Generic, entry: Value) -> bool {
    let mut scaled = HashSet::from([entry]);
    for op in generic.body() {
        let keeps_zeros =
            SCALINGS.contains(&op.name()) || (op.is("sparse_tensor.unary") && is_one_case(op));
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
    is_fresh(tensor)
        || tensor
            .definition()
            .and_then(Generic::of)
            .and_then(|fill| fill.fill_value())
            .is_some_and(is_zero)
}

/// Whether this is a `unary` or a `binary` that only has a case for when all operands are present.
pub(crate) fn is_one_case(op: Op) -> bool {
    matches!(op.name(), "sparse_tensor.unary" | "sparse_tensor.binary")
        && op
            .regions()
            .iter()
            .enumerate()
            .all(|(case, region)| region.blocks().is_empty() == (case > 0))
        && op.attr("left_identity").or(op.attr("right_identity")).is_none()
}

/// Whether `value` is absent wherever `entry` is.
pub(crate) fn vanishes(value: Value, entry: Value) -> bool {
    let passes_on = |op: &Op| SCALINGS.contains(&op.name()) || is_one_case(*op);
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            pending
                .extend(value.definition().filter(passes_on).map(Op::operands).unwrap_or_default());
        }
    }
    seen.contains(&entry)
}
