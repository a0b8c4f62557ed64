//! Upstream's `cse` takes a `linalg.index` for one in the linalg operation round it.

use mlir_memref_format::error::Result;
use mlir_memref_ir::Ir;

use crate::marks::NESTING;

/// Merges operations that compute the same.
pub(crate) fn cse(ir: &mut Ir) -> Result<()> {
    for index in ir.module().find(&["linalg.index"]) {
        let depth = index.ancestors().skip(1).filter(|outer| outer.dialect() == "linalg").count();
        match depth {
            1 => index.remove_attr(NESTING),
            _ => index.set_attr(NESTING, index.context().integer(64).integer_attr(depth as i64)),
        }
    }
    ir.run("cse")
}
