//! The state of one loaded module, and of each call into it.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::pool::Pool;
use super::{Heap, MAX_THREADS};
use crate::element::ElementType;
use crate::error::{Error, Result, error};

/// A generated entry. It takes a [frame](crate::abi::frame), and returns zero on success.
pub(crate) type Entry = unsafe extern "C" fn(*mut u64) -> i32;

/// Reads arguments from a frame, and writes results to it.
type HostBody = Box<dyn Fn(&mut [u64]) -> Result<()> + Send + Sync>;

/// A Rust closure that stands for a function that the module declares.
pub(crate) struct HostFunction {
    pub name: String,
    pub frame_length: usize,
    pub body: HostBody,
}

#[derive(Default)]
pub(crate) struct CallState {
    pub heap: Heap,
    /// The first thing that went wrong. Generated code returns early once this is set.
    pub failure: Option<Error>,
    /// The type of the array that the call will return. Code does not say what it allocates for,
    /// so all of the call's memory is made such that a `Vec` of this type could own it.
    pub returned: Option<ElementType>,
}

thread_local! {
    static CURRENT: Cell<*mut CallState> = const { Cell::new(ptr::null_mut()) };
}

impl CallState {
    /// Makes this the thread's current call while `kernel` runs. `kernel` must not unwind.
    #[inline]
    pub fn enter<R>(&mut self, kernel: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self);
        let result = kernel();
        CURRENT.set(outer);
        result
    }

    /// What this thread's call would have new memory hold, should that become a result.
    #[inline]
    pub fn likely_element() -> ElementType {
        let current = CURRENT.get();
        // SAFETY: `enter` keeps the state alive and untouched while it is current.
        let returned = if current.is_null() { None } else { unsafe { (*current).returned } };
        returned.unwrap_or(ElementType::I64)
    }

    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Turns an entry's status into the error that it stands for.
    #[inline]
    pub fn outcome(&mut self, status: i32) -> Result<()> {
        match self.failure.take() {
            Some(failure) => Err(failure),
            None if status == 0 => Ok(()),
            None => Err(error!(CheckFailed, "the kernel failed with status {status}")),
        }
    }

    /// Lends a new state to `call`, which must take its [`outcome`](Self::outcome).
    #[inline]
    pub fn scoped<R>(call: impl FnOnce(&mut Self) -> R) -> R {
        // Most calls leave nothing to drop, and moving or dropping it would double their cost.
        let mut state = ManuallyDrop::new(Self::default());
        let result = call(&mut state);
        if !state.heap.is_unused() {
            state.heap = Heap::default();
        }
        result
    }
}

#[derive(Default)]
pub(crate) struct Instance {
    /// One for each import, present where the import is bound to a closure.
    pub hosts: Vec<Option<HostFunction>>,
    /// Takes the place of each call's own state in a module that can keep memory between calls, or
    /// that starts threads of its own. The calls of such a module take turns.
    pub shared: Option<Mutex<CallState>>,
    /// How many of the pool's workers may join the caller in one loop.
    pub helpers: usize,
}

impl Instance {
    pub fn start_threads(&mut self, threads: usize) -> Result<()> {
        self.helpers = threads.clamp(1, MAX_THREADS) - 1;
        Pool::get()
            .grow_to(self.helpers)
            .map_err(|cause| error!(Load, "cannot start {threads} threads: {cause}"))
    }

    /// Runs `kernel`, and then `finish` with its outcome and with what it left allocated.
    #[inline]
    pub fn run<R>(
        &self,
        returned: Option<ElementType>,
        kernel: impl FnOnce() -> i32,
        finish: impl FnOnce(Result<()>, &mut Heap) -> R,
    ) -> R {
        CallState::scoped(|own| {
            own.returned = returned;
            let status = own.enter(kernel);
            let Some(shared) = &self.shared else {
                return finish(own.outcome(status), &mut own.heap);
            };
            let mut state = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let finished = finish(state.outcome(status), &mut state.heap);
            state.heap.keep_all();
            finished
        })
    }

    /// Lends the state of the call that is running. `action` must not call a kernel.
    #[inline]
    pub fn with_state<R>(&self, action: impl FnOnce(&mut CallState) -> R) -> R {
        match CURRENT.get() {
            current if !current.is_null() && self.shared.is_none() => {
                // SAFETY: `enter` keeps the state alive and untouched while it is current, and `action`
                // cannot come back here.
                action(unsafe { &mut *current })
            }
            _ => self.with_other_state(action),
        }
    }

    #[cold]
    #[inline(never)]
    fn with_other_state<R>(&self, action: impl FnOnce(&mut CallState) -> R) -> R {
        match &self.shared {
            Some(shared) => action(&mut shared.lock().unwrap_or_else(PoisonError::into_inner)),
            // C code has called back on a thread of its own. What it allocates has no owner.
            None => action(&mut ManuallyDrop::new(CallState::default())),
        }
    }
}
