//! Checks the size of each allocation, which would otherwise reach the allocator wrapped.

use mlir_memref_ir::{Builder, Op, Ty};

use super::Checker;

pub(super) fn check(checker: &mut Checker, op: Op) {
    let sizes = match op.name() {
        "memref.alloc" | "memref.alloca" => op.operand_groups().swap_remove(0),
        "memref.realloc" => op.operands().split_off(1),
        _ => return,
    };
    let (b, ty) = (Builder::before(op), op.result().ty());
    // Folding may have made constant sizes a part of the type, since the source's types were judged.
    let times = |bytes: i64, size: i64| bytes.checked_mul(size.max(1));
    if sizes.is_empty()
        && ty.shape().into_iter().flatten().try_fold(element_bytes(ty), times).is_some()
    {
        return;
    }
    checker.not_negative(op, &sizes);
    // An empty array's other sizes still make up its strides.
    let statics = ty
        .shape()
        .into_iter()
        .flatten()
        .chain([element_bytes(ty)])
        .map(|size| b.index(size.max(1)));
    let factors: Vec<_> =
        statics.chain(sizes.into_iter().map(|size| b.max(size, b.index(1)))).collect();
    checker.product(op, &factors);
}

/// How far apart the elements of a memref lie. Each row of a vector is padded by itself.
pub(super) fn element_bytes(memref: Ty) -> i64 {
    let (element, shape) = (memref.element(), memref.element().shape());
    match shape.split_last().filter(|_| element.is_vector()) {
        Some((&Some(lanes), rows)) => {
            let row = element.element().vector_of(lanes).size().unwrap_or(8 * lanes);
            rows.iter().flatten().fold(row, |bytes, &count| bytes.saturating_mul(count))
        }
        // Anything else is a pointer or a descriptor.
        _ => element.size().unwrap_or(if element.is_memref() {
            24 + 16 * shape.len() as i64
        } else {
            8
        }),
    }
}
