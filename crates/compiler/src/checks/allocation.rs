//! Checks the size of each allocation, which would otherwise reach the allocator wrapped.

use mlir_memref_ir::{Builder, Op};

use super::Checker;

pub(super) fn check(checker: &mut Checker, op: Op) {
    let sizes = match op.name() {
        "memref.alloc" | "memref.alloca" => op.operand_groups().swap_remove(0),
        "memref.realloc" => op.operands().split_off(1),
        _ => return,
    };
    if sizes.is_empty() {
        return;
    }
    let (b, ty) = (Builder::before(op), op.result().ty());
    checker.not_negative(op, &sizes);
    // An empty array's other sizes still make up its strides.
    let statics = ty
        .shape()
        .into_iter()
        .flatten()
        .chain([ty.element().size().unwrap_or(64)])
        .map(|size| b.index(size.max(1)));
    let factors: Vec<_> =
        statics.chain(sizes.into_iter().map(|size| b.max(size, b.index(1)))).collect();
    checker.product(op, &factors);
}
