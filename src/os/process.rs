//! What the whole process shares with C code.

/// Has `handler` run in each process that is forked from this one. Returns whether it will.
///
/// # Safety
///
/// `handler` does only what a signal handler may.
#[cfg(unix)]
pub(crate) unsafe fn run_after_fork(handler: extern "C" fn()) -> bool {
    // SAFETY: passed on to the caller.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) == 0 }
}

#[cfg(windows)]
pub(crate) unsafe fn run_after_fork(_: extern "C" fn()) -> bool {
    true
}

/// Flushes at the end of a line.
pub(crate) fn write_to_c_stdout(text: &[u8]) {
    unsafe extern "C" {
        #[cfg(unix)]
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
        #[cfg(windows)]
        fn __acrt_iob_func(descriptor: u32) -> *mut libc::FILE;
    }
    // SAFETY: the bytes are valid, and C's streams lock themselves.
    unsafe {
        #[cfg(windows)]
        let stdout = __acrt_iob_func(1);
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        if text.ends_with(b"\n") {
            libc::fflush(stdout);
        }
    }
}
