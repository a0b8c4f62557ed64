//! Upstream allocates only row-major memrefs. One with strides becomes a view of a flat one.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Predicate, Value};

use crate::checks::{self, Size};

pub(crate) fn allocate_flat(ir: &Ir, has_checks: bool) -> Result<()> {
    for op in ir.module().find(&["memref.alloc", "memref.alloca"]) {
        let ty = op.result().ty();
        if ty.has_identity_layout() {
            continue;
        } else if ty.layout().is_none() {
            return Err(ir.error_at(
                op,
                format_args!(
                    "the layout of {ty} is not strided: run `mlir-opt --normalize-memrefs` first"
                ),
            ));
        }
        op.replace_with(&[view_of_flat(op, has_checks)]);
    }
    checks::declare(ir.module());
    Ok(())
}

fn view_of_flat(op: Op, has_checks: bool) -> Value {
    let (b, ty, groups) = (Builder::before(op), op.result().ty(), op.operand_groups());
    let (map, zero, mut given) = (ty.layout_map(), Size::constant(b, 0), groups[0].iter().copied());
    let sizes = ty.shape().into_iter().map(|known| known.map(|size| b.index(size)));
    let sizes: Vec<_> = sizes.filter_map(|known| known.or_else(|| given.next())).collect();
    // Where the element lies that is one step along this axis, or else the first.
    let position = |step: Option<usize>| {
        let indices = (0..sizes.len()).map(|axis| b.index((Some(axis) == step).into()));
        Size::evaluate(b, &map.results[0], &indices.chain(groups[1].clone()).collect::<Vec<_>>())
    };
    let offset = position(None);
    let (mut lowest, mut highest, mut strides) = (offset, offset, Vec::new());
    for (axis, &size) in sizes.iter().enumerate() {
        let (size, stride) = (Size::new(b, size), position(Some(axis)) - offset);
        let reach = (size - 1).max(zero) * stride;
        (lowest, highest) = ((lowest + reach.min(zero)).min(size), highest + reach.max(zero));
        strides.push(stride.split().0);
    }
    let ((lowest, is_exact), (length, fits)) = (lowest.split(), (highest + 1).split());
    if has_checks {
        let name = op.name();
        checks::require(b, b.and(is_exact, fits), &format!("`{name}`: the size overflows"), &[]);
        let message = format!("`{name}`: a size, or the position of an element, is {{a}}");
        checks::require(b, b.compare(b.index(0), Predicate::Sle, lowest), &message, &[lowest]);
    }
    let flat = b.allocate(op.name(), ty.element().memref_of(&[None]), &[length]);
    if let Some((flat, alignment)) = flat.definition().zip(op.attr("alignment")) {
        flat.set_attr("alignment", alignment);
    }
    b.view(flat, offset.split().0, &sizes, &strides, ty)
}
