//! Checks the operations that claim something of an array: its type, its layout or its alignment.

use mlir_memref_ir::{Attr, Builder, Op, Predicate, Value};

use super::allocation::element_bytes;
use super::shapes::is_empty;
use super::{Checker, Size};

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "tensor.cast" | "memref.cast" | "sparse_tensor.convert" => cast(checker, op),
        "memref.view" => byte_view(checker, op),
        "memref.assume_alignment" => alignment(checker, op),
        _ => {}
    }
}

fn cast(checker: &mut Checker, op: Op) {
    let (b, mut source, target) = (Builder::before(op), op.operand(0), op.result().ty());
    if target.is_unranked() {
        return;
    }
    checker.compare(
        op,
        b.rank(source),
        Predicate::Eq,
        b.index(target.rank() as i64),
        "the rank is {a}, but the result's type says {b}",
    );
    let sizes = match source.ty().is_unranked() {
        true => (0..target.rank()).map(|axis| b.dim(source, axis)).collect(),
        false => checker.sizes(source),
    };
    checker.result_has(op, op.result(), &sizes);

    let Some((strides, offset)) = target.layout().filter(|_| !target.has_memory_space()) else {
        return;
    };
    if source.ty().is_unranked() {
        let (sizes, strides) = ("?x".repeat(target.rank()), vec!["?"; target.rank()].join(", "));
        source = b.cast(
            "memref.cast",
            source,
            b.context.ty(&format!(
                "memref<{sizes}{}, strided<[{strides}], offset: ?>>",
                target.element()
            )),
        );
    } else if source.ty().has_identity_layout() && target.has_identity_layout() {
        return;
    }
    let (_, actual_offset, actual_strides) = b.metadata(source);
    if let Some(offset) = offset {
        checker.compare(
            op,
            actual_offset,
            Predicate::Eq,
            b.index(offset),
            "the offset is {a}, but the result's type says {b}",
        );
    }
    let is_empty = is_empty(b, &sizes);
    for (axis, (stride, actual)) in strides.into_iter().zip(actual_strides).enumerate() {
        let row_major =
            || target.has_identity_layout().then(|| checker.product(op, &sizes[axis + 1..]));
        if let Some(expected) = stride.map(|stride| b.index(stride)).or_else(row_major) {
            let is_unused = b.or(is_empty, b.compare(sizes[axis], Predicate::Eq, b.index(1)));
            let holds = b.or(is_unused, b.compare(actual, Predicate::Eq, expected));
            checker.require(
                op,
                holds,
                &format!("axis {axis} has stride {{a}}, but the result's type needs {{b}}"),
                &[actual, expected],
            );
        }
    }
}

fn byte_view(checker: &mut Checker, op: Op) {
    let (b, operands, ty) = (Builder::before(op), op.operands(), op.result().ty());
    checker.not_negative(op, &operands[1..]);
    let statics = ty.shape().into_iter().flatten().chain([element_bytes(ty)]);
    let factors: Vec<_> = statics.map(|size| b.index(size)).chain(operands[2..].to_vec()).collect();
    let length = Size::product(b, &factors);
    let end = checker.exact(op, Size::length(b, operands[1]) + length);
    let available = checker.size(operands[0], 0);
    let message = "the view ends at byte {a}, but the buffer has {b}";
    checker.compare(op, end, Predicate::Sle, available, message);

    // A vector needs only the alignment of its elements, and an empty view none.
    let scalar = ty.element().element();
    if let Some(alignment @ 2..) = scalar.complex_part().unwrap_or(scalar).size() {
        let holds = b.or(
            b.compare(end, Predicate::Eq, operands[1]),
            is_aligned(b, operands[0], operands[1], alignment),
        );
        checker.require(op, holds, &format!("the view is not aligned to {alignment} bytes"), &[]);
    }
}

fn alignment(checker: &mut Checker, op: Op) {
    let (b, memref) = (Builder::before(op), op.operand(0));
    let (Some(alignment), Some(_)) =
        (op.attr("alignment").and_then(Attr::integer), memref.ty().layout())
    else {
        return;
    };
    let shift = b.mul(b.metadata(memref).1, b.index(element_bytes(memref.ty())));
    let message = format!("the buffer is not aligned to {alignment} bytes");
    checker.require(op, is_aligned(b, memref, shift, alignment), &message, &[]);
}

/// Tests the address that lies `shift` bytes into a buffer. Wrapping would not change its low bits.
fn is_aligned(b: Builder, memref: Value, shift: Value, alignment: i64) -> Value {
    let base = b.base_address(memref);
    b.compare(b.and(b.add(base, shift), b.index(alignment - 1)), Predicate::Eq, b.index(0))
}
