//! Spells MLIR's types in Rust.

use mlir_memref_format::ElementType;
use mlir_memref_format::error::{Result, bail};
use mlir_memref_format::signature::{Parameter, Type, TypeKind};

/// ndarray's highest fixed rank.
const HIGHEST_RANK: usize = 6;

/// Its marker, and the type of its argument.
pub(crate) fn parameter(parameter: &Parameter) -> Result<(String, String)> {
    let (ty, element) = (parameter.ty(), element(parameter.ty().element())?);
    Ok(match ty.kind() {
        TypeKind::Scalar(_) => (element.clone(), element),
        TypeKind::Sparse(_) => (
            format!("::mlir_memref::SparseIn<{element}>"),
            format!("&::mlir_memref::Sparse<'_, {element}>"),
        ),
        TypeKind::Array(_) => {
            let (marker, borrow) =
                if parameter.is_written() { ("InOut", "&mut ") } else { ("In", "&") };
            let generics = format!("<{element}, {}>", dimension(ty));
            (
                format!("::mlir_memref::{marker}{generics}"),
                format!("{borrow}::mlir_memref::ndarray::ArrayRef{generics}"),
            )
        }
    })
}

/// The marker of a parameter whose argument is given up.
pub(crate) fn donated(ty: &Type) -> Result<String> {
    Ok(format!("::mlir_memref::Donated<'static, {}, {}>", element(ty.element())?, dimension(ty)))
}

pub(crate) fn result(ty: &Type) -> Result<String> {
    let element = element(ty.element())?;
    Ok(match ty.kind() {
        TypeKind::Scalar(_) => element,
        TypeKind::Sparse(_) => format!("::mlir_memref::Sparse<'static, {element}>"),
        TypeKind::Array(_) => format!("::mlir_memref::Buffer<{element}, {}>", dimension(ty)),
    })
}

/// Signless integers count as signed.
fn element(element: ElementType) -> Result<String> {
    let bits = 8 * element.alignment();
    Ok(match element {
        ElementType::Bool => "bool".into(),
        ElementType::Index => "usize".into(),
        ElementType::F16 | ElementType::Bf16 => format!("::mlir_memref::half::{element}"),
        ElementType::F32 | ElementType::F64 => element.to_string(),
        ElementType::ComplexF32 | ElementType::ComplexF64 => {
            format!("::mlir_memref::num_complex::Complex<f{bits}>")
        }
        _ if element.is_signless() || element.is_signed() => format!("i{bits}"),
        _ if element.is_integer() || element.is_float8() => format!("u{bits}"),
        _ => bail!(Signature, "Rust has no type for {element}"),
    })
}

fn dimension(ty: &Type) -> String {
    let rank = ty.shape().map(<[_]>::len).filter(|&rank| rank <= HIGHEST_RANK);
    format!("::mlir_memref::ndarray::Ix{}", rank.map_or("Dyn".into(), |rank| rank.to_string()))
}
