//! Does the work in a child process, so that even a crash in MLIR or in a kernel ends in a message.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{os, report};

/// Set in the child. It names the file in which the child notes its stage.
const STAGE_FILE: &str = "MEMREF_STAGE_FILE";
const FINISHED: &str = "finished";
const CRASHED: u8 = 3;
const LOOK_AT_CLOCK: Duration = Duration::from_millis(20);

/// Tells the parent, and anyone at the terminal, what the child is doing.
#[derive(Clone)]
pub struct Progress {
    /// Absent if there is no parent.
    stage_file: Option<PathBuf>,
    spinner: ProgressBar,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    stage: String,
    /// When the work that has a time limit began.
    started: Option<Instant>,
}

impl Progress {
    pub fn enter(&self, stage: &str) {
        // Without the note, a crash is still reported, only less exactly.
        let _ = self.stage_file.as_ref().map(|file| fs::write(file, stage));
        self.spinner.set_message(stage.to_string());
        self.state().stage = stage.into();
    }

    /// Starts the spinner, which draws only on a terminal.
    pub fn show(&self) {
        self.spinner.enable_steady_tick(Duration::from_millis(100));
    }

    pub fn hide(&self) {
        self.spinner.finish_and_clear();
    }

    /// Runs `work` under `--timeout`.
    pub fn limited<R>(&self, work: impl FnOnce() -> R) -> R {
        self.state().started = Some(Instant::now());
        let outcome = work();
        self.state().started = None;
        outcome
    }

    /// Ending the process stops any code, with no polls to slow it.
    fn enforce(&self, timeout: Duration) {
        loop {
            thread::sleep(LOOK_AT_CLOCK.min(timeout));
            let state = self.state();
            if state.started.is_some_and(|started| started.elapsed() > timeout) {
                self.hide();
                let _ = self.stage_file.as_ref().map(|file| fs::write(file, FINISHED));
                report::line(format_args!(
                    "timed out after {timeout:?} in stage `{}`",
                    state.stage
                ));
                os::exit_at_once(1);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn run_in_child(
    timeout: Option<Duration>,
    work: impl FnOnce(&Progress) -> ExitCode,
) -> ExitCode {
    let stage_file = std::env::var_os(STAGE_FILE).map(PathBuf::from);
    // A debugger would stay with the parent.
    if stage_file.is_none() && !os::is_in_debugger() {
        return supervise().unwrap_or_else(|cause| {
            report::line(format_args!("cannot start a child process: {cause}"));
            ExitCode::FAILURE
        });
    }
    let style = ProgressStyle::with_template("{spinner} compiling: {msg} ({elapsed})")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    let progress = Progress { stage_file, spinner, state: Arc::default() };
    if let Some(timeout) = timeout {
        let progress = progress.clone();
        thread::spawn(move || progress.enforce(timeout));
    }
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
    if os::met_closed_pipe(status) {
        return Ok(ExitCode::SUCCESS);
    }
    let how = os::describe(status);
    report::line(format_args!(
        "crashed in stage `{}`: {how}",
        if stage.is_empty() { "start" } else { &stage }
    ));
    Ok(ExitCode::from(CRASHED))
}
