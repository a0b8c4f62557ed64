//! Settles which functions are public.

use std::collections::HashSet;

use mlir_memref_format::error::Result;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Op};

use super::limits;
use crate::analysis::interface::Interface;
use crate::request::Options;

/// Makes public the private functions that the caller asked for.
pub(crate) fn make_public(module: Op, options: &Options, _: &Target) {
    for op in module.body().ops() {
        let is_function = op.is("func.func") || op.is("llvm.func");
        if is_function && !op.is_declaration() && options.exports.contains(&op.symbol()) {
            op.set_attr("sym_visibility", op.context().string("public"));
            if op.is("llvm.func") {
                op.set_attr("linkage", op.context().attr("#llvm.linkage<external>"));
            }
        }
    }
}

/// Drops the functions that nothing can call, so that what is in them cannot stop the others.
pub(crate) fn drop_uncallable(ir: &mut Ir, interface: &Interface) -> Result<()> {
    let refused = interface.exports.iter().filter(|export| export.signature.is_err());
    let refused: HashSet<_> = refused.map(|export| &export.symbol).collect();
    let mut functions = ir.module().body().ops();
    functions.retain(|op| op.is("func.func") && refused.contains(&op.symbol()));
    if functions.is_empty() {
        return Ok(());
    }
    for function in functions {
        function.set_attr("sym_visibility", function.context().string("private"));
    }
    ir.run("symbol-dce")?;
    limits::check_source(ir, false)
}
