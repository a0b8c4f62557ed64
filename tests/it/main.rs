//! The tests that need the JIT. They share one binary, because each takes seconds to link.

mod allocations;
mod calls;
mod checks;
#[path = "../support/child.rs"]
mod child;
#[cfg(feature = "cli")]
mod command;
#[path = "../support/common.rs"]
mod common;
mod compiler;
mod concurrency;
#[path = "../support/counting.rs"]
mod counting;
mod fast_pipeline;
mod foreign;
mod host_functions;
mod layouts;
mod libraries;
mod loading;
mod lowering;
#[path = "../support/open_foreign.rs"]
mod open_foreign;
mod packed;
mod printed_types;
mod sparse_calls;
#[path = "../support/sparse_data.rs"]
mod sparse_data;
mod sparse_lowering;
mod sparse_tuning;
mod support;
#[path = "../support/type_text.rs"]
mod type_text;
