//! Each `.mlir` file in this folder is a test of the compiler. README.md gives the format.

mod harness;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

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

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&folder).unwrap().display().to_string();
        Trial::test(name, move || Ok(harness::test(&std::fs::read_to_string(path)?)?))
    };
    let trials = files_under(&folder, "mlir").into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
