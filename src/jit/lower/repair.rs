//! Rewrites the operations that upstream lowers wrongly, or crashes on.

use std::collections::HashMap;

use crate::jit::ir::{Attr, Builder, Op};

pub(in crate::jit) fn repair(module: Op) {
    for op in module.descendants() {
        match op.name() {
            "memref.expand_shape" => expand_by_strides(op),
            "vector.load" => booleans_as_bytes(op, 0, None),
            "vector.store" | "vector.transfer_write" => booleans_as_bytes(op, 1, Some(0)),
            "vector.transfer_read" => booleans_as_bytes(op, 0, Some(1 + op.operand(0).ty().rank())),
            "vector.maskedload"
            | "vector.maskedstore"
            | "vector.expandload"
            | "vector.compressstore"
            | "vector.gather"
            | "vector.scatter" => {
                booleans_as_bytes(op, 0, Some(op.operands().len() - 1));
            }
            _ => {}
        }
    }
}

/// `expand-strided-metadata` crashes when one axis expands into two of dynamic size.
fn expand_by_strides(op: Op) {
    let (b, source) = (Builder::before(op), op.operand(0));
    if op.operands().len() < 3 || source.ty().has_memory_space() {
        return;
    }
    let sizes = b.mixed(&op.integers("static_output_shape"), &op.operands()[1..]);
    let (base, offset, source_strides) = b.metadata(source);
    let mut strides = sizes.clone();
    for (group, mut stride) in
        op.attr("reassociation").into_iter().flat_map(Attr::elements).zip(source_strides)
    {
        for axis in group.integers().into_iter().rev().map(|axis| axis as usize) {
            strides[axis] = stride;
            stride = b.mul(stride, sizes[axis]);
        }
    }
    op.replace_with(&[b.view(base, offset, &sizes, &strides, op.result().ty())]);
}

/// LLVM packs a vector of `i1` into bits, while a memref gives each `i1` a byte.
fn booleans_as_bytes(op: Op, memref: usize, data: Option<usize>) {
    let (b, ty) = (Builder::before(op), op.operand(memref).ty());
    if !ty.is_memref() || ty.element().integer_bits() != Some(1) {
        return;
    }
    let byte = b.context.integer(8);
    let mut mapping = HashMap::from([(
        op.operand(memref),
        b.reinterpret(op.operand(memref), ty.with_element(byte)),
    )]);
    let data = data.map(|position| {
        (
            position,
            b.cast(
                "arith.extui",
                op.operand(position),
                op.operand(position).ty().with_element(byte),
            ),
        )
    });
    let copy = b.copy(op, &mut mapping);
    if let Some((position, bytes)) = data {
        copy.set_operand(position, bytes);
    }
    let narrow = |result: crate::jit::ir::Value| {
        let booleans = result.ty();
        result.set_ty(booleans.with_element(byte));
        b.cast("arith.trunci", result, booleans)
    };
    op.replace_with(&copy.results().into_iter().map(narrow).collect::<Vec<_>>());
}
