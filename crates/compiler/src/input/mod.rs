//! Takes a module in, or refuses it.

pub(crate) mod limits;
pub(crate) mod names;
pub(crate) mod source;
