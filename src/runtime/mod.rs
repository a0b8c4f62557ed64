//! What kernels call while they run: allocation, failure, host functions, threads, helpers and watches.

mod alarm;
mod constants;
mod heap;
pub(crate) mod helpers;
mod instance;
mod ledger;
mod memrefs;
mod pool;
mod print;
mod random;
mod recorder;
mod scratch;
mod spare;
pub(crate) mod table;
mod threads;
mod watch;

pub(crate) use constants::{Constant, is_constant};
pub(crate) use heap::{Demand, Heap};
pub(crate) use instance::{Entry, HostFunction, Instance};
pub(crate) use recorder::{Recording, Visit};
pub(crate) use scratch::{Place, Scratch};
use spare::Spare;
pub(crate) use watch::Watch;
