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

pub(crate) fn flush_c_stdout() {
    unsafe extern "C" {
        #[cfg(unix)]
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
        #[cfg(windows)]
        fn __acrt_iob_func(descriptor: u32) -> *mut libc::FILE;
    }
    // SAFETY: C's streams lock themselves.
    unsafe {
        #[cfg(windows)]
        let stdout = __acrt_iob_func(1);
        libc::fflush(stdout);
    }
}
