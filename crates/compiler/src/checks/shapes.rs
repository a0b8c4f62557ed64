//! Checks the operations that make, copy, slice, join or pad.

use mlir_memref_ir::{Attr, Builder, Op, Predicate, Value};

use super::structured::same_shape;
use super::{Checker, Size};
use crate::analysis::structured::touches_sparse;

/// A longer sum is checked in parts: LLVM's vectoriser is slow on a long chain of conditions.
const MOST_TERMS: usize = 8;

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "memref.copy" | "bufferization.materialize_in_destination" => {
            same_shape(checker, op, op.operand(0), op.operand(1))
        }
        "tensor.extract_slice" | "memref.subview" => drop(slice(checker, op, 0, op)),
        "tensor.insert_slice" => insertion(checker, op, op),
        "tensor.parallel_insert_slice" => {
            op.parent().into_iter().for_each(|terminator| insertion(checker, op, terminator))
        }
        "tensor.concat" | "sparse_tensor.concatenate" => concatenation(checker, op),
        "tensor.pad" => padding(checker, op),
        "tensor.empty" | "tensor.generate" => checker.not_negative(op, &op.operands()),
        "tensor.splat" => checker.not_negative(op, &op.operands()[1..]),
        "bufferization.alloc_tensor" => checker.not_negative(op, &op.operand_groups()[0]),
        _ => {}
    }
}

/// Checks, before `place`, the slice that `op` takes of an operand, and returns its sizes.
fn slice(checker: &mut Checker, op: Op, sliced: usize, place: Op) -> Vec<Value> {
    let (b, groups) = (Builder::before(place), op.operand_groups());
    let [offsets, sizes, strides] =
        [(1, "static_offsets"), (2, "static_sizes"), (3, "static_strides")]
            .map(|(group, name)| b.mixed(&op.integers(name), &groups[sliced + group]));
    checker.not_negative(place, &sizes);
    for (axis, extent) in checker.sizes(op.operand(sliced)).into_iter().enumerate() {
        let (offset, size, stride, zero) = (offsets[axis], sizes[axis], strides[axis], b.index(0));
        let steps = (Size::length(b, size) - 1).max(Size::constant(b, 0));
        let last = checker.exact(place, Size::new(b, offset) + steps * Size::new(b, stride));
        let starts_inside = b.compare(offset, Predicate::Ult, extent);
        let holds = b.or(
            b.compare(size, Predicate::Eq, zero),
            b.and(starts_inside, b.compare(last, Predicate::Ult, extent)),
        );
        let message =
            format!("the slice reaches index {{a}} along axis {axis}, which has size {{b}}");
        checker.require(place, holds, &message, &[b.select(starts_inside, last, offset), extent]);
    }
    sizes
}

fn insertion(checker: &mut Checker, op: Op, place: Op) {
    let (sizes, shape) = (slice(checker, op, 1, place), op.operand(0).ty().shape());
    // The source may lack some of the slice's axes of size 1, so pair up the dynamic sizes.
    let dynamic_axes = (0..shape.len()).filter(|&axis| shape[axis].is_none());
    let dynamic_sizes = op
        .integers("static_sizes")
        .into_iter()
        .zip(sizes)
        .filter(|(known, _)| *known < 0)
        .map(|(_, size)| size);
    for (axis, size) in dynamic_axes.zip(dynamic_sizes) {
        let actual = checker.size(op.operand(0), axis);
        checker.compare(
            place,
            actual,
            Predicate::Eq,
            size,
            &format!("axis {axis} of the source has size {{a}}, but the slice has size {{b}}"),
        );
    }
}

fn concatenation(checker: &mut Checker, op: Op) {
    let joined =
        op.attr("dim").or(op.attr("dimension")).and_then(Attr::integer).unwrap_or(0) as usize;
    let sizes = joined_sizes(checker, op, joined);
    checker.fit_type(op, op.result(), &sizes);
}

/// The sizes of all the operands laid end to end along one axis. The others must agree.
pub(super) fn joined_sizes(checker: &mut Checker, op: Op, joined: usize) -> Vec<Value> {
    let (b, mut sizes) = (Builder::before(op), checker.sizes(op.operand(0)));
    let mut total = Size::length(b, sizes[joined]);
    for (number, piece) in op.operands().into_iter().enumerate().skip(1) {
        if number % MOST_TERMS == 0 {
            total = Size::length(b, checker.exact(op, total));
        }
        for (axis, size) in checker.sizes(piece).into_iter().enumerate() {
            if axis == joined {
                total = total + Size::length(b, size);
            } else {
                checker.compare(op, size, Predicate::Eq, sizes[axis], &format!("along axis {axis}, operand {number} has size {{a}} but operand 0 has size {{b}}"));
            }
        }
    }
    sizes[joined] = checker.exact(op, total);
    sizes
}

/// Whether an array with these sizes has no element.
pub(super) fn is_empty(b: Builder, sizes: &[Value]) -> Value {
    let is_zero = sizes.iter().map(|&size| b.compare(size, Predicate::Eq, b.index(0)));
    is_zero.fold(b.boolean(false), |any, is_zero| b.or(any, is_zero))
}

fn padding(checker: &mut Checker, op: Op) {
    let (b, groups) = (Builder::before(op), op.operand_groups());
    let mut sizes = checker.sizes(op.operand(0));
    let [low, high] = [("static_low", 1), ("static_high", 2)]
        .map(|(name, group)| b.mixed(&op.integers(name), &groups[group]));
    for ((size, low), high) in sizes.iter_mut().zip(low).zip(high) {
        // Only dense tensors are cropped.
        if touches_sparse(op) {
            *size = [low, high].into_iter().fold(*size, |size, by| padded(checker, op, size, by));
            continue;
        }
        let total = Size::length(b, *size) + Size::new(b, low) + Size::new(b, high);
        *size = checker.exact(op, total);
        if total.may_be_negative() {
            checker.not_negative(op, &[*size]);
        }
    }
    checker.fit_type(op, op.result(), &sizes);
}

pub(super) fn padded(checker: &mut Checker, op: Op, size: Value, amount: Value) -> Value {
    let b = Builder::before(op);
    checker.compare(op, b.index(0), Predicate::Sle, amount, "the padding {b} is negative");
    checker.exact(op, Size::length(b, size) + Size::length(b, amount))
}
