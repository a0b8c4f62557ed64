//! Does the work in a child process, so that even a crash in MLIR or in a kernel ends in a message.

use std::ffi::CStr;
use std::fs;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::report;

/// Set in the child. It names the file in which the child notes its stage.
const STAGE_FILE: &str = "MEMREF_STAGE_FILE";
const FINISHED: &str = "finished";
const CRASHED: u8 = 3;

/// Tells the parent, and anyone at the terminal, what the child is doing.
#[derive(Clone)]
pub struct Progress {
    stage_file: PathBuf,
    spinner: ProgressBar,
}

impl Progress {
    pub fn enter(&self, stage: &str) {
        // Without the note, a crash is still reported, only less exactly.
        let _ = fs::write(&self.stage_file, stage);
        self.spinner.set_message(stage.to_string());
    }

    /// Starts the spinner, which draws only on a terminal.
    pub fn show(&self) {
        self.spinner.enable_steady_tick(Duration::from_millis(100));
    }

    pub fn hide(&self) {
        self.spinner.finish_and_clear();
    }
}

pub fn run_in_child(work: impl FnOnce(&Progress) -> ExitCode) -> ExitCode {
    let Some(stage_file) = std::env::var_os(STAGE_FILE) else {
        return supervise().unwrap_or_else(|cause| {
            report::line(format_args!("cannot start a child process: {cause}"));
            ExitCode::FAILURE
        });
    };
    let style = ProgressStyle::with_template("{spinner} compiling: {msg} ({elapsed})")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let progress = Progress {
        stage_file: stage_file.into(),
        spinner: ProgressBar::new_spinner().with_style(style),
    };
    let code = work(&progress);
    progress.hide();
    progress.enter(FINISHED);
    code
}

fn supervise() -> io::Result<ExitCode> {
    // The file has no name, so nothing is left behind however this process ends.
    let stage_file = tempfile::tempfile()?;
    let path =
        format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(&stage_file));
    let mut child = Command::new(std::env::current_exe()?);
    child.args(std::env::args_os().skip(1)).env(STAGE_FILE, &path);
    // SAFETY: `prctl` is safe to call between fork and exec. It ends the child if we are killed.
    unsafe {
        child.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let status = child.status()?;
    let stage = fs::read_to_string(&path)?;
    let how = match (status.code(), status.signal()) {
        (Some(code @ (0 | 1)), _) if stage == FINISHED => return Ok(ExitCode::from(code as u8)),
        (_, Some(signal)) => {
            // SAFETY: `strsignal` gives a C string, and no other thread is running.
            unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy().into_owned()
        }
        _ => status.to_string(),
    };
    report::line(format_args!(
        "crashed in stage `{}`: {how}",
        if stage.is_empty() { "start" } else { &stage }
    ));
    Ok(ExitCode::from(CRASHED))
}
