//! Tells a constant global from a mutable one, which their descriptors do not.

use super::heap::GLOBAL;
use crate::abi::strided::Strided;
use crate::os::is_read_only;

/// Whether `array`, whose descriptor names this allocation, is part of a constant global.
pub(crate) fn is_constant(array: &Strided, allocated: u64) -> bool {
    allocated == GLOBAL as u64 && !array.is_empty() && is_read_only(array.data)
}
