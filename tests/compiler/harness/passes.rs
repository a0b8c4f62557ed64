//! `PASS`, `ALONE` and `UPSTREAM`: FileCheck on the IR after a pass.

use std::path::{Path, PathBuf};
use std::process::Command;

use mlir_memref_compiler::{Extent, Request, ir_after, pass_names};

use super::case::Case;
use super::{At, Result, builds, ensure, expect_error, settings};

/// Not the host, so that the IR is the same on every machine.
const DEFAULT_TARGET: &str = "x86-64-v3";
const SUFFIXES: [&str; 7] = ["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];

pub struct PassTest {
    pub line: usize,
    pub name: String,
    /// Without one, `name` is a pipeline for `mlir-opt`.
    pub extent: Option<Extent>,
    pub checks: Vec<Check>,
}

pub struct Check {
    line: usize,
    only_for: Option<String>,
    /// As FileCheck reads it, with the prefix `CHECK`.
    text: String,
}

impl Check {
    pub fn parse(line: usize, name: &str, pattern: &str, targets: &[String]) -> Option<Self> {
        let is_suffix = |suffix: &&str| {
            SUFFIXES.contains(suffix)
                || suffix.strip_prefix("-COUNT-").is_some_and(|count| count.parse::<u32>().is_ok())
        };
        let own = targets.iter().map(|target| (target.to_uppercase(), Some(target.clone())));
        own.chain([("CHECK".into(), None)]).find_map(|(prefix, only_for)| {
            let suffix = name.strip_prefix(&prefix).filter(is_suffix)?;
            Some(Self { line, only_for, text: format!("CHECK{suffix}: {pattern}") })
        })
    }
}

pub fn test(case: &Case, pass: &PassTest) -> Result {
    ensure!(
        !pass.checks.is_empty() || case.has_outcome(),
        "nothing is asserted of `{}`",
        pass.name
    );
    let Some(extent) = pass.extent else {
        ensure!(!pass.checks.is_empty(), "nothing is asserted of `{}`", pass.name);
        return file_check(&mlir_opt(case.source, &pass.name)?, &pass.checks, DEFAULT_TARGET);
    };
    let options = &case.settings.variants()[0];
    for target in case.settings.targets_or(DEFAULT_TARGET) {
        if target == settings::NATIVE {
            ensure!(case.settings.targets.len() > 1, "a pass needs a target that has a name");
            continue;
        }
        let request = builds::request(case, target, options)?;
        let outcome = ir_after(&request, &pass.name, extent);
        match &case.error {
            Some(words) if pass.checks.is_empty() => {
                expect_error(outcome, "Compile", words).at(target)?;
                expect_no_earlier_refusal(&request, &pass.name, words).at(target)?;
            }
            _ => file_check(&outcome.at(target)?, &pass.checks, target).at(target)?,
        }
    }
    Ok(())
}

fn tool(name: &str) -> PathBuf {
    Path::new(env!("MLIR_MEMREF_LIBRARY_DIR")).join("../bin").join(name)
}

/// All that it prints, and then how it ended.
fn mlir_opt(source: &str, passes: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("test"), source)?;
    let output = Command::new(tool("mlir-opt"))
        .current_dir(&folder)
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .args(["test", &format!("--pass-pipeline=builtin.module({passes})")])
        .output()
        .at("mlir-opt")?;
    let end = match output.status.code() {
        Some(0) => "succeeded",
        Some(_) => "failed",
        None => "crashed",
    };
    let printed = [output.stdout, output.stderr].concat();
    Ok(format!("{}\nmlir-opt {end}\n", String::from_utf8_lossy(&printed)))
}

fn expect_no_earlier_refusal(request: &Request, name: &str, words: &str) -> Result {
    if let Some(before) = pass_names().take_while(|&own| own != name).last() {
        let outcome = ir_after(request, before, Extent::Through);
        ensure!(expect_error(outcome, "Compile", words).is_err(), "it is refused before `{name}`");
    }
    Ok(())
}

fn file_check(ir: &str, checks: &[Check], target: &str) -> Result {
    let Some(last) = checks.last() else { return Ok(()) };
    // FileCheck's messages then have the line numbers of the test.
    let mut lines = vec![""; last.line];
    for check in
        checks.iter().filter(|check| check.only_for.as_ref().is_none_or(|own| own == target))
    {
        lines[check.line - 1] = &check.text;
    }
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("test"), lines.join("\n") + "\n")?;
    std::fs::write(folder.path().join("ir"), ir)?;
    let program = tool("FileCheck");
    let output = Command::new(&program)
        .current_dir(&folder)
        .args(["test", "--input-file=ir", "--dump-input-context=60"])
        .output()
        .at(program.display())?;
    ensure!(output.status.success(), "\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
