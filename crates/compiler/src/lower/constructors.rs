//! Spells the operations that make tensors with the few that bufferization knows.

use mlir_memref_ir::{Attr, Builder, Op, Predicate, Value};

use crate::analysis::structured::is_fresh;
use crate::marks::OVERWRITTEN;

pub(crate) fn simplify(module: Op) {
    // Inner operations first, because a body is copied.
    for op in module.walk().rev() {
        if op.is("bufferization.dealloc_tensor") {
            op.erase();
        } else if op.results().first().is_some_and(|result| result.ty().is_dense_tensor())
            && let Some(result) = respell(Builder::before(op), op)
        {
            op.replace_with(&[result]);
        }
    }
}

fn respell(b: Builder, op: Op) -> Option<Value> {
    let (ty, operands) = (op.result().ty(), op.operands());
    let empty = |sizes: &[Value]| b.op("tensor.empty", sizes).value(ty);
    Some(match op.name() {
        "tensor.splat" => b.elementwise(&[], empty(&operands[1..]), |_, _| operands[0]).result(),
        "tensor.generate" => {
            by_index(b, empty(&operands), |b, indices| b.inline(op.body(), indices)[0])
        }
        "tensor.from_elements" => from_elements(b, empty(&[]), &operands),
        "tensor.concat" => concatenate(b, op),
        "tensor.pad" => pad(b, op),
        "arith.select" => {
            b.choose(operands[0], &[ty], |_| vec![operands[1]], |_| vec![operands[2]]).result()
        }
        "bufferization.alloc_tensor" if is_fresh(op.result()) => empty(&op.operand_groups()[0]),
        "ub.poison" if ty.is_unranked() => {
            b.cast("tensor.cast", b.empty_tensor(ty.element().tensor_of(&[]), &[]), ty)
        }
        "ub.poison" => b.empty_tensor(ty, &vec![b.index(0); ty.rank()]),
        _ => return None,
    })
}

/// Sets each element of a tensor to what is computed from its indices.
pub(super) fn by_index(
    b: Builder,
    empty: Value,
    element: impl FnOnce(Builder, &[Value]) -> Value,
) -> Value {
    let indices =
        |b: Builder| (0..empty.ty().rank()).map(|axis| b.loop_index(axis)).collect::<Vec<_>>();
    b.elementwise(&[], empty, |b, _| element(b, &indices(b))).result()
}

fn from_elements(b: Builder, empty: Value, elements: &[Value]) -> Value {
    let shape: Vec<_> = empty.ty().shape().into_iter().flatten().collect();
    (0..).zip(elements).fold(empty, |tensor, (mut rest, &element)| {
        let mut operands = vec![element, tensor];
        for size in shape.iter().rev() {
            operands.insert(2, b.index(rest % size));
            rest /= size;
        }
        b.op("tensor.insert", &operands).value(tensor.ty())
    })
}

fn concatenate(b: Builder, op: Op) -> Value {
    let axis = op.attr("dim").and_then(Attr::integer).unwrap_or(0) as usize;
    let (pieces, mut sizes) = (op.operands(), b.dims(op.operand(0)));
    let mut starts = vec![b.index(0)];
    pieces
        .iter()
        .for_each(|&piece| starts.push(b.add(starts[starts.len() - 1], b.dim(piece, axis))));
    sizes[axis] = starts[pieces.len()];
    let empty = b.located(b.location.marked(OVERWRITTEN)).empty_tensor(op.result().ty(), &sizes);
    pieces.into_iter().zip(starts).fold(empty, |whole, (piece, start)| {
        let mut offsets = vec![b.index(0); sizes.len()];
        offsets[axis] = start;
        b.insert_slice(piece, whole, &offsets)
    })
}

fn pad(b: Builder, op: Op) -> Value {
    let (source, groups, body) = (op.operand(0), op.operand_groups(), op.body());
    let (low, high) = (
        b.mixed(&op.integers("static_low"), &groups[1]),
        b.mixed(&op.integers("static_high"), &groups[2]),
    );
    let inner = b.dims(source);
    let sizes: Vec<_> =
        (0..inner.len()).map(|axis| b.add(b.add(inner[axis], low[axis]), high[axis])).collect();
    let empty = b.empty_tensor(op.result().ty(), &sizes);
    if body.steps().iter().all(|step| step.is("arith.constant")) {
        return b.insert_slice(
            source,
            by_index(b, empty, |b, indices| b.inline(body, indices)[0]),
            &low,
        );
    }
    // The body may hold only for the padding.
    by_index(b, empty, |b, indices| {
        let within: Vec<_> =
            indices.iter().zip(&low).map(|(&index, &low)| b.sub(index, low)).collect();
        let is_inside = within.iter().zip(&inner).fold(b.boolean(true), |all, (&index, &size)| {
            b.and(all, b.compare(index, Predicate::Ult, size))
        });
        let ty = source.ty().element();
        let read = |b: Builder| vec![b.load(source, &within)];
        b.choose(is_inside, &[ty], read, |b| vec![b.inline(body, indices)[0]]).result()
    })
}
