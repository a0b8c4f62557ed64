//! Makes public the private functions that the caller asked for.

use mlir_memref_format::target::Target;
use mlir_memref_ir::Op;

use crate::request::Options;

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
