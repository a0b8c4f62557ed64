//! Uses all of the released API, so that a change which would break a user's program
//! breaks this one. Most of the check is that it compiles. Add to it at each release; never edit
//! it to suit a change.
//!
//! cargo-semver-checks cannot do this job, because it does not follow re-exports from other crates.

// A feature that is dropped from Cargo.toml makes its `cfg` unexpected.
#![deny(unexpected_cfgs)]
#![allow(clippy::type_complexity, reason = "signatures are spelled out")]
#![allow(clippy::extra_unused_lifetimes, reason = "the bodies use them")]
#![allow(dead_code, reason = "the functions need only compile")]

/// `implements!(A, B: Clone + Debug)` compiles if each type has those traits.
macro_rules! implements {
    ($($ty:ty),+: $($bounds:tt)+) => {{
        fn check<Subject: $($bounds)+>() {}
        $(check::<$ty>();)+
    }};
}

/// The variants of an enum with no fields, which `as` still numbers in this order.
macro_rules! numbered {
    ($enum:ty: $($variant:ident)+) => {
        const _: () = {
            let (numbers, mut place) = ([$(<$enum>::$variant as usize),+], 0);
            while place < numbers.len() {
                assert!(numbers[place] == place);
                place += 1;
            }
        };
    };
}

mod abi;
mod calls;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "jit")]
mod compiler;
mod package;
mod second_release;
mod signature;
mod sparse;
mod values;

/// An opaque iterator shows its auto traits too.
fn yields<T>(_: impl ExactSizeIterator<Item = T> + Send + Sync) {}

/// What a type's fields give it unasked, and so can take away unnoticed.
mod auto {
    use std::panic::{RefUnwindSafe, UnwindSafe};

    pub trait Threads: Send + Sync + Unpin {}
    impl<T: Send + Sync + Unpin> Threads for T {}

    pub trait Unwinds: UnwindSafe + RefUnwindSafe {}
    impl<T: UnwindSafe + RefUnwindSafe> Unwinds for T {}
}
