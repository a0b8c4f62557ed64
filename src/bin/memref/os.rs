//! What the command does differently on each system.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use tempfile::NamedTempFile;

/// A temporary file, and a path at which a child process finds it. It has no name of its own, so
/// nothing is left behind however this process ends.
#[cfg(target_os = "linux")]
pub fn shared_file() -> io::Result<(std::fs::File, PathBuf)> {
    let file = tempfile::tempfile()?;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(&file);
    Ok((file, format!("/proc/{}/fd/{descriptor}", std::process::id()).into()))
}

#[cfg(not(target_os = "linux"))]
pub fn shared_file() -> io::Result<(NamedTempFile, PathBuf)> {
    let file = NamedTempFile::new()?;
    let path = file.path().into();
    Ok((file, path))
}

/// A temporary file with the permissions that any new file would get.
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    let builder = &mut tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.tempfile_in(folder)
}

/// On Linux, the child ends if this process is killed.
pub fn run_child(child: &mut Command) -> io::Result<ExitStatus> {
    #[cfg(target_os = "linux")]
    // SAFETY: `prctl` is safe to call between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(child, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    child.status()
}

pub fn describe(status: ExitStatus) -> String {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        // SAFETY: `strsignal` gives a C string, and no other thread is running.
        return unsafe { std::ffi::CStr::from_ptr(libc::strsignal(signal)) }
            .to_string_lossy()
            .into();
    }
    status.to_string()
}

/// Other threads are still in MLIR or in a kernel, so no destructor may run.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(code) }
}

/// While `work` runs, writing to a closed pipe ends the process. A kernel would go on printing.
pub fn ending_at_closed_pipe<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(unix)]
    // SAFETY: no handler is installed.
    let usual = unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = work();
    #[cfg(unix)]
    // SAFETY: this puts back what was there.
    unsafe {
        libc::signal(libc::SIGPIPE, usual)
    };
    outcome
}

#[cfg(unix)]
pub fn met_closed_pipe(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGPIPE)
}

#[cfg(not(unix))]
pub fn met_closed_pipe(_: ExitStatus) -> bool {
    false
}

/// Only Linux tells. Tracers of other kinds follow children by themselves.
pub fn is_in_debugger() -> bool {
    let tracer = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let id = status.lines().find_map(|line| line.strip_prefix("TracerPid:"))?.trim();
        std::fs::read_to_string(format!("/proc/{id}/comm")).ok()
    };
    tracer().is_some_and(|name| name.contains("gdb") || name.contains("lldb"))
}
