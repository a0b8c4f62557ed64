//! Each `.mlir` file in this folder is a test of the compiler. README.md gives the format.

mod harness;
mod layers;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};

/// Every file under `folder` that has this extension, in order.
fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            files.push(path);
        }
    }
    files.sort();
    files
}

fn every_pass_has_a_test(files: &[PathBuf]) -> Result<(), Failed> {
    let mut untested: Vec<_> = mlir_memref_compiler::pass_names().collect();
    for path in files {
        // A file that cannot be understood fails its own test.
        let named = harness::passes_named(&std::fs::read_to_string(path)?).unwrap_or_default();
        untested.retain(|pass| !named.iter().any(|name| name == pass));
    }
    match untested.join(", ") {
        names if names.is_empty() => Ok(()),
        names => Err(format!("no PASS or ALONE line names {names}").into()),
    }
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler");
    let files = files_under(&folder, "mlir");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&folder).unwrap().display().to_string();
        Trial::test(name, move || Ok(harness::test(&std::fs::read_to_string(path)?)?))
    };
    let mut trials: Vec<_> = files.iter().cloned().map(trial).collect();
    trials.extend([
        Trial::test("every_pass_has_a_test", move || every_pass_has_a_test(&files)),
        Trial::test("each_layer_imports_only_from_those_above", layers::test),
        Trial::test("wrong_tests_fail", || Ok(harness::wrong_tests_fail()?)),
    ]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
