//! The rule that keeps a handle from reaching freed memory: see [the crate's page](crate).

use std::cell::Cell;

/// How long what a handle points to is sure to live.
#[derive(Clone, Copy)]
pub(crate) enum Span {
    /// Until the module is next handed to MLIR's own passes.
    Edit,
    /// Until the module is dropped.
    Context,
}

thread_local! {
    /// How many spans of each kind have ended on this thread, which handles cannot leave.
    static ENDED: [Cell<u64>; 2] = const { [Cell::new(0), Cell::new(0)] };
}

impl Span {
    #[inline]
    pub fn current(self) -> u64 {
        ENDED.with(|ended| ended[self as usize].get())
    }

    /// Turns every handle of this span into one that panics when it is used.
    pub fn end(self) {
        ENDED.with(|ended| ended[self as usize].update(|count| count + 1));
    }
}

/// Declares a handle that is compared and hashed by address. Its pointer can only be had through
/// the check in `raw`.
macro_rules! handle {
    ($name:ident($raw:ident), $span:expr) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $name($crate::handle::Stamped<mlir_sys::$raw>);

        impl $name {
            /// Wraps what MLIR has just given, unless that is null.
            pub(crate) fn wrap(raw: mlir_sys::$raw) -> Option<Self> {
                (!raw.ptr.is_null()).then(|| Self($crate::handle::Stamped::new(raw, $span)))
            }

            #[track_caller]
            pub(crate) fn from_raw(raw: mlir_sys::$raw) -> Self {
                Self::wrap(raw).expect(concat!("MLIR gave no ", stringify!($name)))
            }

            #[inline]
            #[track_caller]
            pub(crate) fn raw(self) -> mlir_sys::$raw {
                self.0.get($span)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.raw().ptr == other.raw().ptr
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw().ptr.hash(state);
            }
        }
    };
}

pub(crate) use handle;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamped<T> {
    pointer: T,
    span: u64,
}

impl<T> Stamped<T> {
    pub fn new(pointer: T, span: Span) -> Self {
        Self { pointer, span: span.current() }
    }

    #[inline]
    #[track_caller]
    pub fn get(self, span: Span) -> T {
        assert!(self.span == span.current(), "a handle was used after its IR may have been freed");
        self.pointer
    }
}
