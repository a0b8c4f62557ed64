//! Lets no access assume more alignment than its elements have, which is all that a caller must give.
//!
//! Upstream gives a memref of vectors the alignment of a whole vector, and believes any `alignment`
//! attribute. LLVM raises an alignment again wherever it can prove more.

use mlir_memref_ir::{Attr, Op, Ty};

pub(crate) fn assume_only_elements(module: Op) {
    for op in module.descendants() {
        match op.name() {
            "llvm.load" | "llvm.intr.masked.load" | "llvm.intr.masked.gather" => {
                limit(op, op.result().ty())
            }
            "llvm.store" | "llvm.intr.masked.store" | "llvm.intr.masked.scatter" => {
                limit(op, op.operand(0).ty())
            }
            "llvm.intr.masked.expandload" | "llvm.intr.masked.compressstore" => {
                op.remove_argument_attrs(&[ALIGN])
            }
            // With `byval`, the alignment is a part of the calling convention.
            "llvm.func" if !op.is_declaration() && !has_by_value(op) => {
                op.remove_argument_attrs(&[ALIGN])
            }
            _ => {}
        }
    }
}

const ALIGN: &str = "llvm.align";

fn has_by_value(function: Op) -> bool {
    let count = function.attr("arg_attrs").map_or(0, |attrs| attrs.elements().len());
    (0..count).any(|index| function.argument_attr(index, "llvm.byval").is_some())
}

fn limit(access: Op, moved: Ty) {
    let moved = moved.innermost_of_arrays();
    let stated = access.attr("alignment");
    let is_atomic = access.attr("ordering").and_then(Attr::integer).is_some_and(|order| order != 0);
    let Some(natural) = moved.element().size().filter(|_| !is_atomic) else { return };
    if stated
        .and_then(Attr::integer)
        .filter(|&bytes| bytes > 0)
        .map_or(moved.is_vector(), |bytes| bytes > natural)
    {
        let bits = if access.name().starts_with("llvm.intr.") { 32 } else { 64 };
        access.set_attr("alignment", access.context().integer(bits).integer_attr(natural));
    }
}
