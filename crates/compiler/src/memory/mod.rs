//! Gives values their memory, and takes it back.

pub(crate) mod bufferize;
pub(crate) mod destinations;
pub(crate) mod purposes;
pub(crate) mod release;
pub(crate) mod stack;
mod sweeps;
pub(crate) mod zeroing;
