//! What lets code be stopped, profiled and debugged. Each pass works on whatever loops, nests and
//! calls it finds, so no kernel knows of them.

pub(crate) mod lines;
pub(crate) mod polls;
pub(crate) mod profile;
pub(crate) mod symbols;

use std::collections::HashMap;

use mlir_memref_format::error::Location;

/// A name for the operation at each of some places in the source.
pub(crate) type Names = HashMap<Location, &'static str>;
