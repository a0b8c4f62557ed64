//! The C structs of DLPack 1, and what their fields mean here.
#![forbid(unsafe_code)]

use std::ffi::c_void;

use crate::element::ElementType;
use crate::error::{Result, bail, error};

pub(super) const VERSION: [u32; 2] = [1, 0];
pub(super) const READ_ONLY: u64 = 1;
pub(super) const CPU: i32 = 1;

/// `DLManagedTensorVersioned`, with its `DLTensor` spelled out. The fields up to `flags` stay in
/// place in every version.
#[repr(C)]
pub(super) struct Managed {
    pub version: [u32; 2],
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub flags: u64,
    pub data: *mut u8,
    pub device_type: i32,
    pub device_id: i32,
    pub rank: i32,
    pub data_type: DataType,
    pub shape: *const i64,
    /// In elements. Null stands for row-major.
    pub strides: *const i64,
    pub byte_offset: u64,
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(super) struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

/// In the order of their codes.
const FLOATS8: [ElementType; 8] = {
    use ElementType::*;
    [F8E3M4, F8E4M3, F8E4M3B11Fnuz, F8E4M3Fn, F8E4M3Fnuz, F8E5M2, F8E5M2Fnuz, F8E8M0Fnu]
};

impl DataType {
    /// DLPack has no signless integers, so they go out as signed.
    pub fn of(element: ElementType) -> Self {
        use ElementType::*;
        let code = match element {
            Ui8 | Ui16 | Ui32 | Ui64 | Ui128 => 1,
            F16 | F32 | F64 => 2,
            Bf16 => 4,
            ComplexF32 | ComplexF64 => 5,
            Bool => 6,
            _ => FLOATS8.iter().position(|&own| own == element).map_or(0, |index| 7 + index as u8),
        };
        Self { code, bits: 8 * element.size() as u8, lanes: 1 }
    }

    pub fn element(self) -> Result<ElementType> {
        use ElementType::*;
        let integers = [Bool, Si8, Si16, Si32, Si64, Ui8, Ui16, Ui32, Ui64];
        let mut known = integers
            .into_iter()
            .chain([F16, Bf16, F32, F64, ComplexF32, ComplexF64])
            .chain(FLOATS8);
        let Self { code, bits, lanes } = self;
        known.find(|&element| Self::of(element) == self).ok_or_else(|| {
            error!(
                Mismatch,
                "its element type (code {code}, bits {bits}, lanes {lanes}) is not supported"
            )
        })
    }
}

pub(super) fn require_cpu(device_type: i32, id: i32) -> Result<()> {
    let name = match device_type {
        // The last two are main memory that CUDA or ROCm has pinned.
        CPU | 3 | 11 => return Ok(()),
        2 | 13 => "CUDA",
        4 => "OpenCL",
        7 => "Vulkan",
        8 => "Metal",
        10 => "ROCm",
        14 => "oneAPI",
        _ => "other",
    };
    bail!(
        Mismatch,
        "it is on {name} device {id} (device type {device_type}): move it to the CPU first"
    )
}
