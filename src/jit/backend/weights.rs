//! Turns large constants into plain bytes.
//!
//! LLVM would make an object of each innermost row, which for a convolution's weights is three
//! numbers or one, and would then emit them number by number.
#![forbid(unsafe_code)]

use crate::jit::ir::{Attr, Op, Ty};

/// Smaller constants keep their types, through which LLVM folds loads more readily.
const LEAST_BYTES: i64 = 16 << 10;

pub(super) fn flatten(module: Op) {
    for global in module.find(&["llvm.mlir.global"]) {
        let Some((bytes, element)) = contents(global) else { continue };
        let context = global.context();
        let ty = context.ty(&format!("!llvm.array<{} x i8>", bytes.len()));
        global.set_attr("global_type", ty.to_attr());
        global.set_attr("value", context.string(&bytes));
        if global.attr("alignment").is_none() {
            global.set_attr("alignment", context.integer(64).integer_attr(element));
        }
    }
}

/// The bytes of a global that is a large array of numbers, and the size of one number.
fn contents(global: Op) -> Option<(Vec<u8>, i64)> {
    let value = global.attr("value")?;
    let tensor = value.tensor_ty()?;
    let element = tensor.element();
    let bits = element.float_bits().or(element.integer_bits())?;
    let size = i64::from(bits / 8);
    let length = tensor.element_count()?.checked_mul(size)?;
    let is_plain = matches!(bits, 8 | 16 | 32 | 64)
        && length >= LEAST_BYTES
        && global.attr("global_type").and_then(Attr::as_ty)?.to_string() == array_type(tensor)?;
    if !is_plain {
        return None;
    }
    // A resource that is missing or has another length is left for the translation to report.
    let bytes = value.raw_elements().or_else(|| global.resource_bytes())?;
    (bytes.len() as i64 == length).then_some((bytes, size))
}

fn array_type(tensor: Ty) -> Option<String> {
    let nest = |inner: String, size: &Option<i64>| Some(format!("array<{} x {inner}>", (*size)?));
    let arrays = tensor.shape().iter().rev().try_fold(tensor.element().to_string(), nest)?;
    Some(format!("!llvm.{arrays}"))
}
