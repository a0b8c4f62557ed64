//! The tests that need no LLVM, and so also run with `--no-default-features`.

mod buffers;
#[path = "../support/child.rs"]
mod child;
#[path = "../support/common.rs"]
mod common;
#[path = "../support/counting.rs"]
mod counting;
mod descriptors;
#[cfg(feature = "dlpack")]
mod dlpack;
mod foreign;
mod format_1;
mod loading;
#[cfg(all(target_arch = "x86_64", feature = "faer", feature = "nalgebra"))]
mod matrices;
#[path = "../support/open_foreign.rs"]
mod open_foreign;
mod packed;
#[cfg(target_arch = "x86_64")]
mod released_format_1;
#[cfg(target_arch = "x86_64")]
mod released_format_2;
mod signatures;
#[path = "../support/sparse_data.rs"]
mod sparse_data;
mod sparse_tensors;
mod testing;
#[path = "../support/type_text.rs"]
mod type_text;
mod values;
mod workers;

#[cfg(target_arch = "x86_64")]
fn library_path(name: &str) -> std::path::PathBuf {
    format!("{}/tests/fixtures/format_1/{name}.so", env!("CARGO_MANIFEST_DIR")).into()
}
