//! The tests that need the JIT. They share one binary, because each takes seconds to link.

mod accuracy;
mod allocations;
mod arenas;
mod bindings;
mod c_interface;
mod cache;
mod calls;
mod checks;
#[path = "../support/child.rs"]
mod child;
#[cfg(feature = "cli")]
mod command;
#[path = "../support/common.rs"]
mod common;
mod comparisons;
mod compiler;
mod concurrency;
mod constants;
#[path = "../support/counting.rs"]
mod counting;
mod debugging;
mod devices;
mod donation;
mod elementary_functions;
mod foreign;
mod host_functions;
mod isolation;
mod layouts;
mod libraries;
mod loading;
mod messages;
#[path = "../support/open_foreign.rs"]
mod open_foreign;
mod outputs;
mod packed;
mod platforms;
mod printed_types;
mod profiles;
mod signatures;
mod sparse_calls;
#[path = "../support/sparse_data.rs"]
mod sparse_data;
mod sparse_threads;
mod stopping;
mod support;
#[path = "../support/type_text.rs"]
mod type_text;
mod verified;
mod weights;
