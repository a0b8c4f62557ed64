//! Tells a constant global from a mutable one, which their descriptors do not.

use std::sync::atomic::AtomicU32;

use super::heap::GLOBAL;
use crate::abi::strided::Strided;

/// Whether `array`, whose descriptor names this allocation, is part of a constant global.
pub(crate) fn is_constant(array: &Strided, allocated: u64) -> bool {
    allocated == GLOBAL as u64 && !array.is_empty() && is_read_only(array.data)
}

/// Has the system do an atomic `|= 0` on the word round `address`. That changes nothing, and where
/// a store would raise a signal, it fails.
fn is_read_only(address: *mut u8) -> bool {
    let (unwatched, word) = (AtomicU32::new(0), address.map_addr(|address| address & !3));
    let wake = libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG;
    let or_zero = libc::FUTEX_OP(libc::FUTEX_OP_OR, 0, libc::FUTEX_OP_CMP_EQ, 0);
    // SAFETY: the system checks both addresses, and no value changes.
    let status = unsafe {
        libc::syscall(libc::SYS_futex, unwatched.as_ptr(), wake, 0usize, 0usize, word, or_zero)
    };
    status == -1 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}
