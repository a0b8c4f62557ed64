//! All that differs between Linux, macOS and Windows.

mod cpu;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "mac_and_windows.rs")]
mod loading;
mod memory;
mod process;
mod shared_object;
#[cfg(feature = "jit")]
#[cfg_attr(target_os = "linux", path = "linux/worker.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_worker.rs")]
pub(crate) mod worker;

#[cfg(feature = "jit")]
pub(crate) use cpu::host_caches;
pub(crate) use cpu::host_features;
#[cfg(feature = "jit")]
pub(crate) use loading::is_traced;
pub(crate) use loading::{
    ARITHMETIC, Loadable, PrivateCopy, current_name, needs_only_the_system, only_computes,
};
pub(crate) use memory::{advise_huge_pages, is_read_only, malloc_size};
pub(crate) use process::{flush_c_stdout, run_after_fork};
pub(crate) use shared_object::SharedObject;

/// Whether an argument on the stack takes only its own size, and not a whole word.
pub(crate) const PACKS_ARGUMENTS: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

/// Makes a folder and its parents, if need be, for this user alone.
#[cfg(feature = "jit")]
pub(crate) fn create_private_folder(path: &std::path::Path) -> std::io::Result<()> {
    let builder = &mut std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.recursive(true).create(path)
}
