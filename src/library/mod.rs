//! Turning machine code into a [`Module`](crate::Module): our own libraries, and other people's.

mod adapter;
pub(crate) mod cpu;
mod foreign;
mod image;
mod in_place;
mod link;
pub(crate) mod linked;
mod open;
#[cfg(feature = "safetensors")]
mod weight_files;
mod weights;

use mlir_memref_format::manifest;

pub use foreign::{Convention, ForeignLibrary};
#[cfg(feature = "jit")]
pub(crate) use {
    link::{Linker, check_machine},
    manifest::Manifest,
    open::load_library,
};
