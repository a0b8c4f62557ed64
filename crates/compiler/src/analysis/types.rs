//! MLIR's types as plain data.

use mlir_memref_format::error::{Result, bail};
use mlir_memref_format::signature::{Layout, Type};
use mlir_memref_ir::{Attr, Op, Ty};

/// The type with no memory space, and with its storage type in place of a quantised one.
pub(crate) fn plain_type(ty: Ty) -> Ty {
    match ty.is_tensor() || ty.is_memref() {
        true => ty.holding(plain_type(ty.element())),
        false => ty.quantized_storage().unwrap_or(ty),
    }
}

/// What stands for a type in a call of a public function. A vector's lanes are the last axes of an
/// array, and a number of an odd width is in the next wider integer.
pub(crate) fn passed_as(ty: Ty) -> Ty {
    let (element, lane) = (ty.element(), ty.element().element());
    let is_odd = |bits: u32| (2..128).contains(&bits) && (bits < 8 || !bits.is_power_of_two());
    let prefix = match lane.integer_bits().or(lane.float_bits().filter(|&bits| bits < 8)) {
        bits if !bits.is_some_and(is_odd) => None,
        _ if lane.is_signless() => Some("i"),
        _ if lane.is_unsigned() || lane.float_bits().is_some() => Some("ui"),
        _ => Some("si"),
    };
    let wide = prefix.zip(lane.size());
    let wide =
        wide.map_or(lane, |(prefix, size)| ty.context().ty(&format!("{prefix}{}", 8 * size)));
    if !ty.is_shaped() {
        return wide;
    }
    let allows_row_major = || {
        let layouts = ty.layout().zip(ty.buffer().layout());
        layouts.is_some_and(|((strides, offset), (usual, _))| {
            let agrees = |(own, usual): (&Option<_>, _)| own.is_none() || *own == usual;
            offset.unwrap_or(0) == 0 && strides.iter().zip(usual).all(agrees)
        })
    };
    let is_array = !ty.is_unranked()
        && !ty.is_scalable()
        && !element.is_scalable()
        && (!element.is_shaped() || element.is_vector())
        && match ty.is_tensor() {
            true => ty == ty.tensor_with(element),
            false => ty.is_vector() || (ty.is_memref() && allows_row_major()),
        };
    if !is_array || (wide == element && !ty.is_vector()) || lane.is_pointer() {
        return ty;
    }
    let shape = [ty.shape(), element.shape()].concat();
    if ty.is_memref() { wide.memref_of(&shape) } else { wide.tensor_of(&shape) }
}

/// The type as a wrapper takes it.
pub(crate) fn read_adapted_type(ty: Ty) -> Result<Type> {
    let (passed, element) = (passed_as(ty), ty.element());
    if passed == ty && !ty.is_vector() && passed_as(element) != element {
        bail!(
            Signature,
            "the type `{ty}` is not supported: an array of {element} must be ranked and dense, with a layout that allows row-major order"
        );
    }
    read_type(passed)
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
    let ty = global.attr("type").filter(|_| global.has("initial_value"));
    ty.and_then(Attr::as_ty).and_then(Ty::total_size).unwrap_or(0)
}
