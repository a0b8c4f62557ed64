//! Checks the operations that give the same elements another shape.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::shapes::is_empty;
use super::{Checker, Size};
use crate::analysis::extents::reshaped_groups;

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "tensor.reshape" | "memref.reshape" => reshape(checker, op),
        "tensor.expand_shape" | "memref.expand_shape" => expansion(checker, op),
        "tensor.collapse_shape" | "memref.collapse_shape" => {
            collapse(checker, op);
            contiguity(checker, op);
        }
        _ => {}
    }
}

/// Multiplies `count` values that are only known at run time.
fn dynamic_product(
    checker: &mut Checker,
    op: Op,
    count: Value,
    factor: impl FnOnce(Builder, Value) -> Value,
) -> Value {
    let b = Builder::before(op);
    let product =
        b.fold_loop([b.index(0), count, b.index(1)], &[b.index(1)], |b, index, product| {
            vec![product[0], factor(b, index)]
        });
    let terminator = product.body().terminator();
    let factors = terminator.operands();
    checker.not_negative(terminator, &factors[1..]);
    terminator.set_operands(&[checker.product(terminator, &factors)]);
    product.result()
}

fn reshape(checker: &mut Checker, op: Op) {
    let (b, source, shape) = (Builder::before(op), op.operand(0), op.operand(1));
    let read = |b: Builder, index: Value| b.to_index(b.load(shape, &[index]));
    let before = match source.ty().is_unranked() {
        true => dynamic_product(checker, op, b.rank(source), |b, axis| b.dim_at(source, axis)),
        false => {
            let sizes = checker.sizes(source);
            checker.product(op, &sizes)
        }
    };
    let after = if op.result().ty().is_unranked() {
        let rank = checker.size(shape, 0);
        dynamic_product(checker, op, rank, read)
    } else {
        let sizes: Vec<_> = match shape.defined_by("tensor.from_elements") {
            Some(list) => list.operands().into_iter().map(|size| b.to_index(size)).collect(),
            None => {
                (0..op.result().ty().rank()).map(|axis| read(b, b.index(axis as i64))).collect()
            }
        };
        checker.not_negative(op, &sizes);
        checker.fit_type(op, op.result(), &sizes);
        checker.product(op, &sizes)
    };
    checker.compare(
        op,
        before,
        Predicate::Eq,
        after,
        "the source has {a} elements, but the new shape has {b}",
    );
}

fn expansion(checker: &mut Checker, op: Op) {
    let sizes = Builder::before(op).mixed(&op.integers("static_output_shape"), &op.operands()[1..]);
    checker.not_negative(op, &sizes);
    checker.fit_type(op, op.result(), &sizes);
    for (axis, group) in reshaped_groups(op).into_iter().enumerate() {
        let (before, after) = (
            checker.size(op.operand(0), axis),
            checker.product(op, &group.iter().map(|&axis| sizes[axis]).collect::<Vec<_>>()),
        );
        checker.compare(
            op,
            before,
            Predicate::Eq,
            after,
            &format!("axis {axis} has size {{a}}, but its parts multiply to {{b}}"),
        );
    }
}

/// A sparse tensor, or one that is never stored, can have more elements than an index can count.
fn collapse(checker: &mut Checker, op: Op) {
    for group in reshaped_groups(op).into_iter().filter(|group| group.len() > 1) {
        let sizes: Vec<_> = group.iter().map(|&axis| checker.size(op.operand(0), axis)).collect();
        checker.product(op, &sizes);
    }
}

/// MLIR only trusts that the axes of a group with dynamic strides are contiguous.
fn contiguity(checker: &mut Checker, op: Op) {
    let (b, source) = (Builder::before(op), op.operand(0));
    if source.ty().layout().is_none()
        || source.ty().has_identity_layout()
        || source.ty().has_memory_space()
    {
        return;
    }
    let (sizes, (_, _, strides)) = (checker.sizes(source), b.metadata(source));
    let is_empty = is_empty(b, &sizes);
    for mut group in reshaped_groups(op) {
        // The result takes the stride of the last axis whose type does not say that it has size 1.
        group.retain(|&axis| source.ty().shape()[axis] != Some(1));
        let Some((&innermost, outer)) = group.split_last() else { continue };
        let mut span = Size::new(b, strides[innermost]) * Size::length(b, sizes[innermost]);
        for &axis in outer.iter().rev() {
            let (expected, is_exact) = span.split();
            let holds = b.or(
                b.or(is_empty, b.compare(sizes[axis], Predicate::Eq, b.index(1))),
                b.and(is_exact, b.compare(strides[axis], Predicate::Eq, expected)),
            );
            checker.require(
                op,
                holds,
                &format!("axis {axis} has stride {{a}}, but must have {{b}} to be collapsed"),
                &[strides[axis], expected],
            );
            span = span * Size::length(b, sizes[axis]);
        }
    }
}
