//! Modules and their functions: checking arguments, calling, and taking ownership of results.

mod arena;
mod arg;
mod arguments;
mod direct;
mod donors;
mod function;
mod globals;
mod host;
mod markers;
mod module;
mod options;
mod outputs;
mod packed;
mod profile;
mod result_types;
mod results;
mod turn;
mod typed;
mod value;
mod watched;

pub use arena::Arena;
pub use arg::{Arg, Donated, donate};
pub use function::Function;
pub(crate) use function::{Adapter, Callable, Callee};
pub(crate) use globals::GlobalArray;
pub use host::{HostParam, HostParams, HostResults};
pub use markers::{In, InOut, Param, Params, SparseIn};
pub use module::Module;
pub(crate) use module::find_function;
pub(crate) use module::{Declared, Loaded, most_similar};
pub use options::LoadOptions;
pub use packed::PackedArgs;
#[cfg(feature = "jit")]
pub(crate) use packed::{Place, join_floats};
pub use profile::{Profile, ProfileRow};
pub use result_types::{Output, Results};
pub(crate) use results::unpack_struct;
pub(crate) use turn::Turn;
pub use typed::TypedFunction;
pub use value::Value;
#[cfg(any(feature = "faer", feature = "nalgebra"))]
pub(crate) use {
    direct::DirectFrame,
    markers::{Marker, Pattern},
};
