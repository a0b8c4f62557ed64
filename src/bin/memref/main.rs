//! The `memref` command: runs, times, inspects and builds MLIR modules.

mod allocator;
mod bench;
mod build;
mod files;
mod inputs;
mod inspect;
mod literal;
mod load;
mod number;
mod options;
mod os;
mod profile;
mod report;
mod run;
mod supervisor;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use mlir_memref::BoxError;

use options::{Command, Options};
use supervisor::Progress;

type Result<T> = std::result::Result<T, BoxError>;

fn main() -> ExitCode {
    let options = Options::parse();
    supervisor::run_in_child(options.timeout, |progress| {
        match execute(&options.command, progress) {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
            Err(error) => {
                progress.hide();
                report::error(&*error);
                ExitCode::FAILURE
            }
        }
    })
}

/// The reader has had all that it wants.
fn is_closed_pipe(error: &BoxError) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn execute(command: &Command, progress: &Progress) -> Result<()> {
    match command {
        Command::Run { call, output, expected } => {
            run::run(call, output.as_deref(), expected, progress)
        }
        Command::Bench { call, options } => bench::bench(call, options, progress),
        Command::Inspect { module, plans: true } => inspect::plans(module, progress),
        Command::Inspect { module, .. } => inspect::inspect(module, progress),
        Command::Build { module, output, header, machine } => {
            build::build(module, output, header.as_deref(), machine, progress)
        }
    }
}
