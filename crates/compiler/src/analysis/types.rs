//! MLIR's types as plain data.

use mlir_memref_format::error::Result;
use mlir_memref_format::signature::{Layout, Type};
use mlir_memref_ir::{Attr, Op, Ty};

/// The type with no memory space, and with its storage type in place of a quantised one.
pub(crate) fn plain_type(ty: Ty) -> Ty {
    match ty.is_tensor() || ty.is_memref() {
        true => ty.holding(plain_type(ty.element())),
        false => ty.quantized_storage().unwrap_or(ty),
    }
}

/// Goes through the grammar of signatures, which alone says what can cross a call.
pub(crate) fn read_type(ty: Ty) -> Result<Type> {
    let ty = plain_type(ty);
    // A layout may be written as an affine map, which only MLIR can turn into strides.
    if let Some((strides, offset)) = ty.layout().filter(|_| !ty.has_identity_layout())
        && let Type::Array(array) = ty.buffer().to_string().parse()?
    {
        let convert = |value: Option<i64>| value.map(|value| value as isize);
        let layout =
            Layout { strides: strides.into_iter().map(convert).collect(), offset: convert(offset) };
        return Ok(Type::Array(array.with_layout(layout)));
    }
    ty.to_string().parse()
}

/// Code reaches its globals by 32-bit offsets.
pub(crate) const MAX_GLOBAL_BYTES: i64 = 1900 << 20;

/// The bytes that a `memref.global` takes in the module.
pub(crate) fn global_bytes(global: Op) -> i64 {
    let bytes = |ty: Ty| Some(ty.element_count()?.saturating_mul(ty.element().size()?));
    let ty = global.attr("type").filter(|_| global.has("initial_value"));
    ty.and_then(Attr::as_ty).and_then(bytes).unwrap_or(0)
}
