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
