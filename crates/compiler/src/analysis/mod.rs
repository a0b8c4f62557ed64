//! What can be known about a module. Nothing here decides what is done with it.

pub(crate) mod aliases;
pub(crate) mod calls;
pub(crate) mod constants;
pub(crate) mod contraction;
pub(crate) mod csr;
pub(crate) mod effects;
pub(crate) mod epilogue;
pub(crate) mod extents;
pub(crate) mod globals;
pub(crate) mod interface;
pub(crate) mod loops;
pub(crate) mod plan;
pub(crate) mod sizes;
pub(crate) mod sparse;
pub(crate) mod state;
pub(crate) mod structured;
pub(crate) mod types;
pub(crate) mod updates;
