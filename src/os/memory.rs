//! What the system knows of memory.

/// Asks for the whole huge pages within a large buffer. Faulting in small ones can cost more than
/// the kernel.
#[cfg(target_os = "linux")]
#[inline]
pub(crate) fn advise_huge_pages(start: *mut u8, size: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    if size >= 2 * HUGE_PAGE {
        let skipped = start.align_offset(HUGE_PAGE);
        let length = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the advice changes no contents.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn advise_huge_pages(_: *mut u8, _: usize) {}

/// # Safety
///
/// `memory` came from `malloc`, and has not been freed.
pub(crate) unsafe fn malloc_size(memory: *mut u8) -> usize {
    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "malloc_size")]
        #[cfg_attr(windows, link_name = "_msize")]
        fn malloc_usable_size(memory: *mut libc::c_void) -> usize;
    }
    // SAFETY: passed on to the caller.
    unsafe { malloc_usable_size(memory.cast()) }
}

/// Has the system do an atomic `|= 0` on the word round `address`. That changes nothing, and where
/// a store would raise a signal, it fails.
#[cfg(target_os = "linux")]
pub(crate) fn is_read_only(address: *mut u8) -> bool {
    let unwatched = std::sync::atomic::AtomicU32::new(0);
    let word = address.map_addr(|address| address & !3);
    let wake = libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG;
    let or_zero = libc::FUTEX_OP(libc::FUTEX_OP_OR, 0, libc::FUTEX_OP_CMP_EQ, 0);
    // SAFETY: the system checks both addresses, and no value changes.
    let status = unsafe {
        libc::syscall(libc::SYS_futex, unwatched.as_ptr(), wake, 0usize, 0usize, word, or_zero)
    };
    status == -1 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_read_only(address: *mut u8) -> bool {
    !region::query(address).is_ok_and(|region| region.is_writable())
}
