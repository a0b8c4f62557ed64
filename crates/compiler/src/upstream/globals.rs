//! Lowers `ml_program` globals to buffers.
//!
//! Upstream's bufferization lets a load see a later store, and can store a buffer it never filled.

use mlir_memref_ir::{Attr, Builder, Op};

pub(crate) fn lower(module: Op) {
    let is_static_tensor = |global: &Op| {
        global
            .attr("type")
            .and_then(Attr::as_ty)
            .is_some_and(|ty| ty.is_tensor() && !ty.is_sparse() && ty.element_count().is_some())
    };
    let accesses = module.find(&[
        "ml_program.global_load",
        "ml_program.global_load_const",
        "ml_program.global_store",
    ]);
    let named: Vec<_> =
        accesses.into_iter().map(|access| (access.text("global"), access)).collect();
    for global in module.find(&["ml_program.global"]).into_iter().filter(is_static_tensor) {
        let Some(tensor) = global.attr("type").and_then(Attr::as_ty) else { continue };
        let (b, ty, is_mutable) =
            (Builder::before(global), tensor.buffer(), global.attr("is_mutable").is_some());
        let buffer = b.global(&global.symbol(), ty, global.attr("value"));
        if !is_mutable {
            buffer.set_attr("constant", b.context.unit());
        }
        for &(_, access) in named.iter().filter(|(name, _)| *name == buffer.symbol()) {
            let b = Builder::before(access);
            if access.is("ml_program.global_store") {
                let operands = [access.operand(0), b.get_global(buffer)];
                b.op("bufferization.materialize_in_destination", &operands)
                    .attr("writable", b.context.unit())
                    .build();
                access.erase();
            } else {
                access.replace_with(&[b.cast(
                    "tensor.cast",
                    b.tensor_of(b.get_global(buffer)),
                    tensor,
                )]);
            }
        }
        global.erase();
    }
}
