//! Generates valid functions, compiles and calls them, and compares what they do with an
//! interpreter. One that is verified must also survive inputs that are out of range. A failure
//! is shrunk, and printed with its inputs, seed and configuration.
//!
//! | variable | meaning |
//! |---|---|
//! | `RANDOM_SEED` | The seed of the first function. Each function has the next. |
//! | `RANDOM_COUNT` | How many functions to test |
//! | `RANDOM_JOBS` | How many modules to test at once; by default, one for each core |
//! | `RANDOM_SHRINK=0` | Finds the failing functions, but leaves them whole |
//! | `RANDOM_PRINT=1` | Prints the modules, and runs nothing |
//! | `RANDOM_CASE` | Runs one printed failure in this very process, as a debugger needs |

mod case;
mod generate;
mod oracle;
mod program;
mod report;
mod rng;
mod run;
mod shrink;

use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, thread};

use case::{BATCH, Recipe, module_text};
use report::Report;
use shrink::Finding;

const SHORT_RUN: u64 = 300;

fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} is not a number"));
    env::var(name).map_or(default, parse)
}

/// Reports each failure, and carries on with the functions that had no part in it.
fn test_batch(mut recipes: Vec<Recipe>, report: &Mutex<Report>) {
    while !recipes.is_empty() {
        let Some(finding) = Finding::of(&recipes) else { return };
        if let Some(called) = finding.failure.function {
            recipes.drain(..called);
        }
        let mut finding = finding.isolate();
        recipes.retain(|recipe| !finding.recipes.contains(recipe));
        if setting("RANDOM_SHRINK", 1) != 0 && !report.lock().unwrap().knows(&finding) {
            finding = finding.shrink();
        }
        report.lock().unwrap().add(&finding);
    }
}

fn main() -> ExitCode {
    if let Ok(case) = env::var(run::CASE) {
        return run::serve(&case);
    }
    let (first, count) = (setting("RANDOM_SEED", 0), setting("RANDOM_COUNT", SHORT_RUN));
    let recipes = Vec::from_iter((first..first + count).map(Recipe::new));
    let batches = recipes.chunk_by(|a, b| a.seed / BATCH == b.seed / BATCH);
    if setting("RANDOM_PRINT", 0) != 0 {
        for batch in batches {
            let functions = Vec::from_iter(batch.iter().map(|recipe| recipe.realize().0));
            println!("{}// -----", module_text(&functions));
        }
        return ExitCode::SUCCESS;
    }

    let (batches, report) = (Mutex::new(batches), Mutex::new(Report::default()));
    let next_batch = || batches.lock().unwrap().next();
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    thread::scope(|scope| {
        for _ in 0..setting("RANDOM_JOBS", cores).max(1) {
            scope.spawn(|| {
                while let Some(batch) = next_batch() {
                    test_batch(batch.to_vec(), &report);
                }
            });
        }
    });
    let report = report.into_inner().unwrap();
    report.summarize(count);
    let uses = run::reach::uses().map(|(kernel, uses)| format!("{kernel} {uses}"));
    println!("operations by kernel: {}", program::list(uses));
    let is_usual_run = (first, count) == (0, SHORT_RUN);
    assert!(
        !is_usual_run || run::reach::uses().all(|(_, uses)| uses > 0),
        "a kernel was not reached"
    );
    if report.failures() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
