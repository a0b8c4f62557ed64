//! Reads a test file, and does what its directives say.

mod builds;
mod calls;
mod case;
mod expand;
mod literal;
mod mistakes;
mod passes;
mod settings;
mod values;

use std::fmt::Display;

use case::Case;
pub use mistakes::wrong_tests_fail;

pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

pub fn test(file: &str) -> Result {
    for (label, source) in expand::modules(file)? {
        Case::parse(&source).and_then(|case| test_case(&case)).at(label)?;
    }
    Ok(())
}

/// The passes that a file tests.
pub fn passes_named(file: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (_, source) in expand::modules(file)? {
        let own = Case::parse(&source)?.passes.into_iter().filter(|pass| pass.extent.is_some());
        names.extend(own.map(|pass| pass.name));
    }
    Ok(names)
}

fn test_case(case: &Case) -> Result {
    for pass in &case.passes {
        passes::test(case, pass).at(format_args!("line {}", pass.line))?;
    }
    if let Some(words) = &case.error {
        return builds::expect_refusal(case, words);
    }
    if let Some(verdict) = &case.verdict {
        builds::expect_verdict(case, verdict)?;
    }
    if !case.calls.is_empty() || !case.settings.targets.is_empty() {
        let builds = builds::load_all(case)?;
        for (line, call) in &case.calls {
            call.test(&builds).at(format_args!("line {line}"))?;
        }
    }
    Ok(())
}

trait At<T> {
    /// Says where a failure happened.
    fn at(self, place: impl Display) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, place: impl Display) -> Result<T> {
        self.map_err(|error| format!("{place}: {error}").into())
    }
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+).into());
        }
    };
}
use ensure;

/// Splits at the commas that are outside all brackets.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        letter == ',' && depth == 0
    };
    if text.trim().is_empty() {
        Vec::new()
    } else {
        text.split(is_separator).map(str::trim).collect()
    }
}

/// Checks that the outcome is an error of the kind named, with each phrase between `&`s in it.
fn expect_error<T>(
    outcome: mlir_memref::Result<T>,
    kind: &str,
    words: &str,
) -> Result<mlir_memref::Error> {
    let error = outcome.err().ok_or(format!("expected an error with `{words}`, and got none"))?;
    ensure!(
        format!("{:?}", error.kind()) == kind,
        "expected {kind}, got {:?}: {error}",
        error.kind()
    );
    for phrase in words.split(" & ").map(str::trim) {
        ensure!(!phrase.is_empty(), "give some words of the error: {error}");
        ensure!(error.to_string().contains(phrase), "`{phrase}` is not in: {error}");
    }
    Ok(error)
}
