//! Turns large constants into plain bytes.
//!
//! LLVM would make an object of each innermost row, which for a convolution's weights is three
//! numbers or one, and would then emit them number by number. Upstream also cannot translate a
//! resource of booleans or of complex numbers.

use mlir_memref_ir::{Attr, Op, Ty};

/// Smaller constants keep their types, through which LLVM folds loads more readily.
const LEAST_BYTES: i64 = 16 << 10;
/// At least what LLVM gives any large array, on which a vector load may rely.
const ALIGNMENT: i64 = 64;

pub(crate) fn flatten(module: Op) {
    for global in module.find(&["llvm.mlir.global"]) {
        let Some(bytes) = contents(global) else { continue };
        let context = global.context();
        let ty = context.ty(&format!("!llvm.array<{} x i8>", bytes.len()));
        global.set_attr("global_type", ty.to_attr());
        global.set_attr("value", context.string(&bytes));
        if global.attr("alignment").is_none() {
            global.set_attr("alignment", context.integer(64).integer_attr(ALIGNMENT));
        }
    }
}

/// The bytes of a global that is an array of numbers, if it is large or upstream would refuse it.
fn contents(global: Op) -> Option<Vec<u8>> {
    let value = global.attr("value").filter(|_| global.attr("section").is_none())?;
    let tensor = value.tensor_ty()?;
    let element = tensor.element();
    let length = tensor.element_count()?.checked_mul(element.size()?)?;
    let is_bool = element.integer_bits() == Some(1);
    let is_refused = value.is_resource() && (is_bool || element.complex_part().is_some());
    if (length < LEAST_BYTES && !is_refused)
        || global.attr("global_type").and_then(Attr::as_ty)? != array_type(tensor)?
    {
        return None;
    }
    let mut bytes =
        if value.is_resource() { global.resource_bytes() } else { value.raw_elements() }?;
    if is_bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    // A resource that is missing or has another length is left for the translation to report.
    (bytes.len() as i64 == length).then_some(bytes)
}

/// The tensor's type in LLVM, if its elements have no padding.
fn array_type(tensor: Ty) -> Option<Ty> {
    let element = tensor.element();
    let part = element.complex_part().unwrap_or(element);
    part.float_bits()
        .or(part.integer_bits())
        .filter(|bits| matches!(bits, 1 | 8 | 16 | 32 | 64))?;
    let pair = || part.context().ty(&format!("!llvm.struct<({part}, {part})>"));
    let nest = |inner: Ty, size: &Option<i64>| Some(inner.llvm_array_of((*size)?.try_into().ok()?));
    tensor.shape().iter().rev().try_fold(if part == element { part } else { pair() }, nest)
}
