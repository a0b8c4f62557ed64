//! Takes a module in, or refuses it.

pub(crate) mod adapters;
pub(crate) mod advice;
pub(crate) mod exports;
pub(crate) mod intrinsics;
pub(crate) mod limits;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod parameters;
pub(crate) mod quantizing;
pub(crate) mod resources;
pub(crate) mod source;
pub(crate) mod tasks;
pub(crate) mod types;
