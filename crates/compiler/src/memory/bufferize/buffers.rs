//! Allocates and copies memrefs.

use mlir_memref_ir::{Builder, Ty, Value};

use crate::marks::{OWNED, VALUES};

/// An unranked tensor's buffer is always made so.
pub(super) fn is_row_major(memref: Value) -> bool {
    memref.ty().has_identity_layout() || memref.ty().is_unranked()
}

pub(super) fn allocate(b: Builder, ty: Ty, dynamic_sizes: &[Value]) -> Value {
    b.located(b.location.marked(OWNED)).allocate("memref.alloc", ty, dynamic_sizes)
}

pub(super) fn allocate_like(b: Builder, memref: Value) -> Value {
    allocate(b, memref.ty().buffer(), &b.dynamic_dims(memref))
}

/// Copies between memrefs that share no memory.
pub(super) fn copy(b: Builder, source: Value, target: Value) {
    let is_strided = |memref: Value| !is_row_major(memref) && memref.ty().layout().is_some();
    if (is_strided(source) || is_strided(target)) && !source.ty().is_unranked() {
        b.elementwise(&[source], target, |_, elements| elements[0]).flag(VALUES);
    } else {
        b.op("memref.copy", &[source, target]).build();
    }
}

/// A new row-major allocation with the same elements.
pub(super) fn copy_of(b: Builder, memref: Value) -> Value {
    let target = if memref.ty().is_unranked() {
        allocate_unranked_like(b, memref)
    } else {
        allocate_like(b, memref)
    };
    copy(b, memref, target);
    target
}

fn allocate_unranked_like(b: Builder, memref: Value) -> Value {
    let (rank, one) = (b.rank(memref), b.index(1));
    let shape = allocate(b, b.context.index().memref_of(&[None]), &[rank]);
    let count = b.fold_loop([b.index(0), rank, one], &[one], |b, axis, count| {
        let size = b.dim_at(memref, axis);
        b.store(size, shape, &[axis]);
        vec![b.mul(count[0], size)]
    });
    let flat = allocate(b, memref.ty().element().memref_of(&[None]), &count.results());
    let shaped = b.op("memref.reshape", &[flat, shape]).value(memref.ty().buffer());
    b.deallocate(shape);
    shaped
}

/// Whether every memref of one type has the layout that another type states.
pub(super) fn fits(source: Ty, target: Ty) -> bool {
    let Some(((strides, offset), (wanted, wanted_offset))) = source.layout().zip(target.layout())
    else {
        return true;
    };
    if target.has_identity_layout() {
        return source.has_identity_layout();
    }
    let mut pairs = strides.into_iter().zip(wanted).chain([(offset, wanted_offset)]);
    pairs.all(|(own, wanted)| wanted.is_none() || own == wanted)
}

/// A copy with the strides and the offset of this type, for the module to free.
pub(super) fn copy_laid_out(b: Builder, source: Value, ty: Ty) -> Value {
    let ((known, offset), sizes) = (ty.layout().unwrap_or_default(), b.dims(source));
    let (mut strides, mut length) = (sizes.clone(), b.index(1));
    // Dynamic strides step over all that the static ones span.
    let mut axes: Vec<_> = (0..sizes.len()).rev().collect();
    axes.sort_by_key(|&axis| known[axis].is_none());
    for axis in axes {
        strides[axis] = known[axis].map_or(length, |stride| b.index(stride));
        length =
            b.add(length, b.mul(b.sub(b.max(sizes[axis], b.index(1)), b.index(1)), strides[axis]));
    }
    let offset = b.index(offset.unwrap_or(0));
    let flat =
        b.allocate("memref.alloc", ty.element().memref_of(&[None]), &[b.add(offset, length)]);
    let target = b.view(flat, offset, &sizes, &strides, ty);
    b.op("memref.copy", &[source, target]).build();
    target
}
