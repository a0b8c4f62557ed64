//! Takes out of a module's types what means nothing on this side of a call: quantisation, memory
//! spaces, and the data layout of another machine.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Builder, Ir, Op};

use crate::analysis::types::plain_type;

pub(crate) fn make_plain(ir: &mut Ir) -> Result<()> {
    super::quantizing::lower(ir)?;
    let module = ir.module();
    module.change_types(plain_type);
    for op in module.find(&["quant.scast", "memref.memory_space_cast", "tosa.const"]) {
        if op.is("tosa.const") {
            keep_stored_type(op);
            continue;
        }
        let (source, ty) = (op.operand(0), op.result().ty());
        let cast =
            if ty.is_memref() { "memref.cast" } else { "builtin.unrealized_conversion_cast" };
        op.replace_with(&[Builder::before(op).cast(cast, source, ty)]);
    }
    Ok(())
}

/// The values of a quantised constant may be written with either sign.
fn keep_stored_type(constant: Op) {
    let (result, stored) = (constant.result(), constant.attr("values").and_then(Attr::tensor_ty));
    if let Some(stored) = stored.filter(|stored| stored.element() != result.ty().element()) {
        result.retype(stored, |b, ty| b.reinterpret(result, ty));
    }
}

/// The code is for our target, whose `index` has 64 bits, whatever it was written for.
pub(crate) fn drop_data_layout(module: Op) {
    ["dlti.dl_spec", "llvm.data_layout"].into_iter().for_each(|name| module.remove_attr(name));
}
