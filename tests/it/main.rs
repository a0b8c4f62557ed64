//! The tests that need the JIT. They share one binary, because each takes seconds to link.

mod allocations;
mod calls;
mod checks;
#[cfg(feature = "cli")]
mod command;
mod compiler;
mod concurrency;
#[path = "../support/counting.rs"]
mod counting;
mod descriptors;
mod fast_pipeline;
mod foreign;
mod host_functions;
mod layouts;
mod libraries;
mod lowering;
mod packed;
mod signatures;
mod sparse_calls;
mod sparse_data;
mod sparse_lowering;
mod sparse_tuning;
mod support;
