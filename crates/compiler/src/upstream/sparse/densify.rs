//! Runs an operation that the sparsifier cannot on dense copies of its operands.

use std::fmt::Display;

use mlir_memref_format::signature::Encoding;
use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::algebra::CUSTOM;
use super::presence::{Presence, zero};
use crate::analysis::structured::{Generic, Operand, is_fresh};

fn dense_type(ty: Ty) -> Ty {
    ty.tensor_with(ty.element())
}

pub(super) fn convert(b: Builder, tensor: Value, ty: Ty) -> Value {
    b.cast("sparse_tensor.convert", tensor, ty)
}

pub(super) fn to_dense(b: Builder, tensor: Value) -> Value {
    convert(b, tensor, dense_type(tensor.ty()))
}

/// Gives any operation dense operands and results. Zeros are left out of the sparse results.
pub(super) fn operation(op: Op) {
    for (position, operand) in op.operands().into_iter().enumerate() {
        if operand.ty().is_sparse() {
            op.set_operand(position, to_dense(Builder::before(op), operand));
        }
    }
    for result in op.results().into_iter().filter(|result| result.ty().is_sparse()) {
        // Without the copy, upstream would fold the conversion back into the operation.
        result.retype(dense_type(result.ty()), |b, ty| convert(b, b.copy_tensor(result), ty));
    }
}

pub(super) fn generic(generic: &Generic) {
    match generic.body().iter().any(|op| CUSTOM.contains(&op.name())) {
        true => with_masks(generic.clone()),
        false => operation(generic.op),
    }
}

/// A dense copy cannot tell an absent element from a zero, so each gets a mask beside it.
fn with_masks(mut generic: Generic) {
    let (b, op) = (Builder::before(generic.op), generic.op);
    let (body, flag, old_ops) = (op.body(), b.context.integer(1), generic.body());
    let (outputs, mut yielded) = (generic.outputs.clone(), generic.yielded());
    let mut presence = Presence(Default::default());
    for input in generic.inputs.clone().into_iter().filter(|input| input.value.ty().is_sparse()) {
        let element = body.insert_argument(generic.inputs.len(), flag);
        presence.0.insert(input.element, element);
        generic.inputs.push(Operand { value: mask(b, input.value), element, ..input });
    }
    for output in outputs.iter().filter(|output| output.value.ty().is_sparse()) {
        let element = body.append_argument(flag);
        presence.0.insert(output.element, element);
        let value = mask(b, output.value);
        generic.outputs.push(Operand { value, element, map: output.map.clone() });
    }
    for operand in generic.inputs.iter_mut().chain(&mut generic.outputs) {
        if operand.value.ty().is_sparse() {
            operand.value = match is_fresh(operand.value) {
                true => zeros(b, operand.value, operand.value.ty().element()),
                false => to_dense(b, operand.value),
            };
        }
    }

    old_ops.into_iter().for_each(|op| presence.rewrite(op));
    let end = body.terminator();
    yielded.copy_from_slice(&end.operands());
    for (output, value) in outputs.iter().zip(end.operands()) {
        if output.value.ty().is_sparse() {
            yielded.push(presence.of(Builder::before(end), value));
        }
    }
    end.set_operands(&yielded);
    generic.write_operands();

    let types = generic.outputs.iter().map(|output| output.value.ty());
    let types: Vec<_> = types.filter(|ty| ty.is_tensor()).collect();
    let mut results = op.rebuild(&op.operands(), &types).results();
    let mut masks = results.split_off(op.results().len()).into_iter();
    for (result, old) in results.iter_mut().zip(op.results()) {
        if let Some(mask) = old.ty().is_sparse().then(|| masks.next()).flatten() {
            *result = gather(b, *result, mask, old.ty());
        }
    }
    op.replace_with(&results);
}

/// The type in CSF, whose levels are its axes.
pub(super) fn csf_type(ty: Ty) -> Ty {
    encoded(ty, Encoding::csf(ty.rank()))
}

pub(super) fn encoded(ty: Ty, encoding: impl Display) -> Ty {
    let sizes = ty.shape().into_iter().map(|size| size.map_or("?x".into(), |n| format!("{n}x")));
    ty.context().ty(&format!("tensor<{}{}, {encoding}>", String::from_iter(sizes), ty.element()))
}

/// A dense tensor with the shape of `like`.
pub(super) fn filled(b: Builder, like: Value, value: Value) -> Value {
    let empty =
        b.op("tensor.empty", &b.dynamic_dims(like)).value(like.ty().tensor_with(value.ty()));
    b.elementwise(&[], empty, |_, _| value).result()
}

fn zeros(b: Builder, like: Value, element: Ty) -> Value {
    filled(b, like, zero(b, element))
}

/// Where `tensor` has entries.
fn mask(b: Builder, tensor: Value) -> Value {
    let none = zeros(b, tensor, b.context.integer(1));
    match is_fresh(tensor) {
        true => none,
        false => insert_at_entries(b, tensor, none, |b, _| b.boolean(true)),
    }
}

/// The elements that `mask` marks, zero or not.
fn gather(b: Builder, dense: Value, mask: Value, ty: Ty) -> Value {
    let places = convert(b, b.copy_tensor(mask), csf_type(mask.ty()));
    let empty = b.op("tensor.empty", &b.dynamic_dims(dense)).value(csf_type(ty));
    let entries = insert_at_entries(b, places, empty, |b, indices| b.load(dense, indices));
    let load = b.op("sparse_tensor.load", &[entries]).attr("hasInserts", b.context.unit());
    convert(b, load.value(entries.ty()), ty)
}

fn insert_at_entries(
    b: Builder,
    guide: Value,
    target: Value,
    element: impl FnOnce(Builder, &[Value]) -> Value,
) -> Value {
    let (ty, rank) = (target.ty(), target.ty().rank());
    let each = b.op("sparse_tensor.foreach", &[guide, target]).results(&[ty]).regions(1).build();
    let types = [vec![b.context.index(); rank], vec![guide.ty().element(), ty]].concat();
    let (b, arguments) = b.add_block(each, 0, &types);
    let (indices, so_far) = (&arguments[..rank], arguments[rank + 1]);
    let next = b.op("tensor.insert", &[&[element(b, indices), so_far], indices].concat()).value(ty);
    b.op("sparse_tensor.yield", &[next]).build();
    each.result()
}
