//! Turning machine code into a [`Module`](crate::Module): our own libraries, and other people's.

mod adapter;
pub(crate) mod cpu;
mod elf;
mod foreign;
mod link;
mod manifest;
mod open;
mod shared_object;

pub use foreign::{Convention, ForeignLibrary};
#[cfg(feature = "jit")]
pub(crate) use {
    link::Linker,
    manifest::{Import, MANIFEST_SECTION, Manifest, State},
    shared_object::SharedObject,
};
