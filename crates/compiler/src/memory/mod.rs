//! Gives values their memory, and takes it back.

pub(crate) mod release;
pub(crate) mod reuse;
pub(crate) mod zeroing;
