//! The core on another platform, with libraries that scripts/check-platforms.sh has built for it.

mod arithmetic;
#[path = "../no_llvm/buffers.rs"]
mod buffers;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/counting.rs"]
mod counting;
#[path = "../no_llvm/descriptors.rs"]
mod descriptors;
mod fast;
mod loading;
#[path = "../no_llvm/released_format_1.rs"]
mod released_format_1;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/common.rs"]
mod shared;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../support/sparse_data.rs"]
mod sparse_data;
#[path = "../no_llvm/sparse_tensors.rs"]
mod sparse_tensors;

use std::path::{Path, PathBuf};

fn library_path(name: &str) -> PathBuf {
    let folder = std::env::var_os("PLATFORM_LIBRARIES").expect("run `make check-platforms`");
    Path::new(&folder).join(format!("{name}{}", std::env::consts::DLL_SUFFIX))
}

mod common {
    use super::*;
    pub use crate::shared::*;

    /// No C compiler runs under wine, so the script has built this file already.
    pub fn link(_: &Path, file: &str, _: &str, _: &[&str]) -> PathBuf {
        library_path(file)
    }
}
