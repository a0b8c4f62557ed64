//! All that differs between Linux, macOS and Windows.

mod memory;
mod process;

pub(crate) use memory::{advise_huge_pages, is_read_only, malloc_size};
pub(crate) use process::{run_after_fork, write_to_c_stdout};
