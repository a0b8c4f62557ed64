//! Checks the operations that slice, join, pad, reshape or cast.

use mlir_memref_format::signature::{Part, Type};
use mlir_memref_ir::{Attr, Builder, Op, Predicate, Value};

use super::Checker;
use super::structured::same_shape;
use crate::analysis::types::read_type;

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "tensor.cast" | "memref.cast" | "sparse_tensor.convert" => cast(checker, op),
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
        "tensor.reshape" | "memref.reshape" => reshape(checker, op),
        "tensor.expand_shape" | "memref.expand_shape" => expansion(checker, op),
        "tensor.collapse_shape" | "memref.collapse_shape" => collapse(checker, op),
        "tensor.empty" | "tensor.generate" => checker.not_negative(op, &op.operands()),
        "tensor.splat" => checker.not_negative(op, &op.operands()[1..]),
        "bufferization.alloc_tensor" => checker.not_negative(op, &op.operand_groups()[0]),
        "memref.view" => byte_view(checker, op),
        "memref.assume_alignment" => alignment(checker, op),
        _ => {}
    }
    blocks(checker, op);
}

/// Requires that `sizes` agree with those that the result's type states.
fn result_sizes(checker: &mut Checker, op: Op, sizes: &[Value]) {
    for (axis, (&size, known)) in sizes.iter().zip(op.result().ty().shape()).enumerate() {
        if let Some(known) = known {
            checker.compare(
                op,
                size,
                Predicate::Eq,
                Builder::before(op).index(known),
                &format!("axis {axis} has size {{a}}, but the result's type says {{b}}"),
            );
        }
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
    result_sizes(checker, op, &sizes);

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
    let is_empty = b.compare(b.product(sizes.iter().copied()), Predicate::Eq, b.index(0));
    for (axis, (stride, actual)) in strides.into_iter().zip(actual_strides).enumerate() {
        let row_major =
            || target.has_identity_layout().then(|| b.product(sizes[axis + 1..].iter().copied()));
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

/// Checks, before `place`, the slice that `op` takes of an operand, and returns its sizes.
fn slice(checker: &mut Checker, op: Op, sliced: usize, place: Op) -> Vec<Value> {
    let (b, groups) = (Builder::before(place), op.operand_groups());
    let [offsets, sizes, strides] =
        [(1, "static_offsets"), (2, "static_sizes"), (3, "static_strides")]
            .map(|(group, name)| b.mixed(&op.integers(name), &groups[sliced + group]));
    checker.not_negative(place, &sizes);
    for (axis, extent) in checker.sizes(op.operand(sliced)).into_iter().enumerate() {
        let (offset, size, stride, zero) = (offsets[axis], sizes[axis], strides[axis], b.index(0));
        let (steps, magnitude) =
            (b.max(b.sub(size, b.index(1)), zero), b.max(stride, b.sub(zero, stride)));
        if stride.integer() != Some(1) {
            checker.product(place, &[steps, magnitude]);
        }
        let last = b.add(offset, b.mul(steps, stride));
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
    let mut sizes = checker.sizes(op.operand(0));
    for (number, piece) in op.operands().into_iter().enumerate().skip(1) {
        for (axis, size) in checker.sizes(piece).into_iter().enumerate() {
            if axis == joined {
                sizes[axis] = Builder::before(op).add(sizes[axis], size);
                checker.not_negative(op, &[sizes[axis]]);
            } else {
                checker.compare(op, size, Predicate::Eq, sizes[axis], &format!("along axis {axis}, operand {number} has size {{a}} but operand 0 has size {{b}}"));
            }
        }
    }
    result_sizes(checker, op, &sizes);
}

fn padding(checker: &mut Checker, op: Op) {
    let (b, groups) = (Builder::before(op), op.operand_groups());
    let mut sizes = checker.sizes(op.operand(0));
    for (name, group) in [("static_low", &groups[1]), ("static_high", &groups[2])] {
        for (size, amount) in sizes.iter_mut().zip(b.mixed(&op.integers(name), group)) {
            checker.compare(op, b.index(0), Predicate::Sle, amount, "the padding {b} is negative");
            *size = b.add(*size, amount);
            checker.require(
                op,
                b.compare(b.index(0), Predicate::Sle, *size),
                "the size overflows",
                &[],
            );
        }
    }
    result_sizes(checker, op, &sizes);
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
    let is_tensor = source.ty().is_tensor();
    let read = |b: Builder, index: Value| {
        b.to_index(
            b.op(if is_tensor { "tensor.extract" } else { "memref.load" }, &[shape, index])
                .value(shape.ty().element()),
        )
    };
    let before = match source.ty().is_unranked() {
        true => dynamic_product(checker, op, b.rank(source), |b, axis| b.dim_at(source, axis)),
        false => b.product(checker.sizes(source)),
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
        result_sizes(checker, op, &sizes);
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

fn groups(op: Op) -> impl Iterator<Item = Vec<usize>> {
    op.attr("reassociation")
        .into_iter()
        .flat_map(Attr::elements)
        .map(|group| group.integers().into_iter().map(|axis| axis as usize).collect())
}

fn expansion(checker: &mut Checker, op: Op) {
    let sizes = Builder::before(op).mixed(&op.integers("static_output_shape"), &op.operands()[1..]);
    checker.not_negative(op, &sizes);
    result_sizes(checker, op, &sizes);
    for (axis, group) in groups(op).enumerate() {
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

/// MLIR only trusts that the axes of a group with dynamic strides are contiguous.
fn collapse(checker: &mut Checker, op: Op) {
    let (b, source) = (Builder::before(op), op.operand(0));
    if source.ty().layout().is_none()
        || source.ty().has_identity_layout()
        || source.ty().has_memory_space()
    {
        return;
    }
    let (sizes, (_, _, strides)) = (checker.sizes(source), b.metadata(source));
    let is_empty = b.compare(b.product(sizes.iter().copied()), Predicate::Eq, b.index(0));
    for group in groups(op) {
        let Some((&innermost, outer)) = group.split_last() else { continue };
        let mut expected = b.mul(strides[innermost], sizes[innermost]);
        for &axis in outer.iter().rev().filter(|_| sizes[innermost].integer() != Some(1)) {
            let holds = b.or(
                b.or(is_empty, b.compare(sizes[axis], Predicate::Eq, b.index(1))),
                b.compare(strides[axis], Predicate::Eq, expected),
            );
            checker.require(
                op,
                holds,
                &format!("axis {axis} has stride {{a}}, but must have {{b}} to be collapsed"),
                &[strides[axis], expected],
            );
            expected = b.mul(expected, sizes[axis]);
        }
    }
}

fn byte_view(checker: &mut Checker, op: Op) {
    let (b, operands, ty) = (Builder::before(op), op.operands(), op.result().ty());
    checker.not_negative(op, &operands[1..]);
    let statics =
        ty.shape().into_iter().flatten().chain(ty.element().size()).map(|size| b.index(size));
    let end = b.add(
        operands[1],
        checker.product(op, &statics.chain(operands[2..].iter().copied()).collect::<Vec<_>>()),
    );
    let available = checker.size(operands[0], 0);
    checker.compare(
        op,
        end,
        Predicate::Ule,
        available,
        "the view ends at byte {a}, but the buffer has {b}",
    );
}

fn alignment(checker: &mut Checker, op: Op) {
    let (b, memref) = (Builder::before(op), op.operand(0));
    let (Some(alignment), Some(size), Some(_)) = (
        op.attr("alignment").and_then(Attr::integer),
        memref.ty().element().size(),
        memref.ty().layout(),
    ) else {
        return;
    };
    let base = b.op("memref.extract_aligned_pointer_as_index", &[memref]).value(b.context.index());
    let address = b.add(base, b.mul(b.metadata(memref).1, b.index(size)));
    let is_aligned = b.compare(b.and(address, b.index(alignment - 1)), Predicate::Eq, b.index(0));
    checker.require(
        op,
        is_aligned,
        &format!("the buffer is not aligned to {alignment} bytes"),
        &[],
    );
}

/// A new block-sparse tensor must be a whole number of blocks.
fn blocks(checker: &mut Checker, op: Op) {
    let is_new = op.is("sparse_tensor.convert") || op.is("tensor.empty");
    let Some(Ok(Type::Sparse(ty))) =
        (is_new && op.result().ty().is_sparse()).then(|| read_type(op.result().ty()))
    else {
        return;
    };
    let b = Builder::before(op);
    for level in ty.encoding().levels() {
        if let (Part::Block(block), None) = (level.part(), ty.shape()[level.axis()]) {
            let shaped = if op.is("tensor.empty") { op.result() } else { op.operand(0) };
            let (size, block) = (checker.size(shaped, level.axis()), b.index(block as i64));
            checker.require(
                op,
                b.compare(b.rem(size, block), Predicate::Eq, b.index(0)),
                "the size {a} is not a multiple of the block size {b}",
                &[size, block],
            );
        }
    }
}
