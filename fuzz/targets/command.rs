//! What the targets for the command's parsers share. No library exports those, so each target
//! includes their source.

use mlir_memref::ElementType::{self, *};

use crate::number::Number;

pub const ELEMENTS: [ElementType; 13] =
    [Bool, I8, Si8, Ui8, Si32, Ui64, Index, F16, Bf16, F32, F64, ComplexF32, ComplexF64];

/// Equal, except that NaN is the same as NaN, in either part of a complex number.
pub fn is_same<T: Number>(a: T, b: T) -> bool {
    a == b || a.to_string() == b.to_string()
}
