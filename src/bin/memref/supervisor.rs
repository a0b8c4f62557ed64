//! Does the work in a child process, so that even a crash in MLIR or in a kernel ends in a message.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::{os, report};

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
    let (_stage_file, path) = os::shared_file()?;
    let mut child = Command::new(std::env::current_exe()?);
    child.args(std::env::args_os().skip(1)).env(STAGE_FILE, &path);
    let status = os::run_child(&mut child)?;
    let stage = fs::read_to_string(&path)?;
    if let (Some(code @ (0 | 1)), FINISHED) = (status.code(), stage.as_str()) {
        return Ok(ExitCode::from(code as u8));
    }
    let how = os::describe(status);
    report::line(format_args!(
        "crashed in stage `{}`: {how}",
        if stage.is_empty() { "start" } else { &stage }
    ));
    Ok(ExitCode::from(CRASHED))
}
