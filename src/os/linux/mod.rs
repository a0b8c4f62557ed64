//! Loading on Linux.

mod elf;
mod lasting;
mod names;
mod private_copy;
mod unloading;

pub(crate) use elf::Elf as Loadable;
pub(crate) use names::current_name;
pub(crate) use private_copy::PrivateCopy;
#[cfg(feature = "jit")]
pub(crate) use private_copy::is_traced;
pub(crate) use unloading::{ARITHMETIC, needs_only_the_system, only_computes};
