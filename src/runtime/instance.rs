//! The state of one loaded module, and of each call into it.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, PoisonError};

use mlir_memref_format::manifest::Site;
use mlir_memref_format::table::MAX_THREADS;

use super::pool::Pool;
use super::{Demand, Heap, Spare};
use crate::dense::Allocation;
use crate::element::ElementType;
use crate::error::{Error, Result, error};

/// A generated entry. It takes a [frame](crate::abi::frame). It has failed if it told the runtime so, or
/// if it does not return zero.
pub(crate) type Entry = unsafe extern "C" fn(*mut u64) -> i32;

/// Reads arguments from a frame, and writes results to it. It gives the memory of those.
type HostBody = Box<dyn Fn(&mut [u64]) -> Result<Vec<Allocation>> + Send + Sync>;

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
}

/// A call that is running on this thread.
struct Call {
    /// The type of the array that it will return. Where code does not say what it allocates for,
    /// memory is made such that a `Vec` of this type could own it.
    returned: Option<ElementType>,
    /// Made when it is first needed, since that would cost a small kernel as much as its own work.
    state: Option<CallState>,
}

thread_local! {
    static CURRENT: Cell<*mut Call> = const { Cell::new(ptr::null_mut()) };
}

impl CallState {
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    /// Turns an entry's status into the error that it stands for.
    fn outcome(&mut self, status: i32) -> Result<()> {
        match self.failure.take() {
            Some(failure) => Err(failure),
            None if status == 0 => Ok(()),
            None => Err(error!(CheckFailed, "the kernel failed with status {status}")),
        }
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
    pub spare: Spare,
    /// In code that can be stopped, what it polls: how many of its calls should stop.
    pub ringing: Option<Arc<AtomicUsize>>,
    /// What the code can be profiled by.
    pub sites: Vec<Site>,
}

impl Instance {
    pub fn start_threads(&mut self, threads: usize) -> Result<()> {
        self.helpers = threads.clamp(1, MAX_THREADS) - 1;
        Pool::get()
            .grow_to(self.helpers)
            .map_err(|cause| error!(Load, "cannot start {threads} threads: {cause}"))
    }

    /// Memory for the call that is running. It is null, and the call has failed, if there is none.
    pub fn allocate(&self, demand: Demand) -> *mut u8 {
        // What such a module allocates may be needed after the call.
        let spare = Some(&self.spare).filter(|_| self.shared.is_none());
        // SAFETY: `run_alone` keeps the call alive and untouched while it is current.
        let returned = unsafe { CURRENT.get().as_ref() }.and_then(|call| call.returned);
        let likely = returned.unwrap_or(ElementType::I64);
        self.with_state(|state| {
            state.heap.allocate(demand, likely, spare).unwrap_or_else(|error| {
                state.fail(error);
                ptr::null_mut()
            })
        })
    }

    /// Runs `kernel`, which must not unwind, and then `finish` with its outcome and with what it left
    /// allocated.
    pub fn run<R>(
        &self,
        returned: Option<ElementType>,
        kernel: impl FnOnce() -> i32,
        finish: impl FnOnce(Result<()>, &mut Heap) -> R,
    ) -> R {
        self.run_alone(returned, kernel, |outcome, heap| {
            let Some(shared) = &self.shared else { return finish(outcome, heap) };
            let mut state = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let finished = finish(state.outcome(0).and(outcome), &mut state.heap);
            state.heap.keep_all();
            finished
        })
    }

    /// The same, with no look at the shared state.
    #[inline(always)]
    pub fn run_alone<R>(
        &self,
        returned: Option<ElementType>,
        kernel: impl FnOnce() -> i32,
        finish: impl FnOnce(Result<()>, &mut Heap) -> R,
    ) -> R {
        // Most small calls leave nothing to drop, and moving or dropping it would double their cost.
        let mut call = ManuallyDrop::new(Call { returned, state: None });
        let outer = CURRENT.replace(&mut *call);
        let status = kernel();
        CURRENT.set(outer);
        if status != 0 || call.state.is_some() {
            return self.conclude(call.state.get_or_insert_default(), status, finish);
        }
        let mut heap = ManuallyDrop::new(Heap::default());
        let finished = finish(Ok(()), &mut heap);
        if !heap.is_unused() {
            self.retire(&mut heap);
        }
        finished
    }

    #[inline(never)]
    fn conclude<R>(
        &self,
        state: &mut CallState,
        status: i32,
        finish: impl FnOnce(Result<()>, &mut Heap) -> R,
    ) -> R {
        let finished = finish(state.outcome(status), &mut state.heap);
        self.retire(&mut state.heap);
        finished
    }

    #[inline(never)]
    fn retire(&self, heap: &mut Heap) {
        std::mem::take(heap).scratch.into_iter().for_each(|scratch| self.spare.put_back(scratch));
    }

    /// Makes no state for a call that has none.
    #[inline]
    pub fn has_failed(&self) -> bool {
        // SAFETY: `run_alone` keeps the call alive and untouched while it is current.
        match unsafe { CURRENT.get().as_ref() }.filter(|_| self.shared.is_none()) {
            Some(call) => call.state.as_ref().is_some_and(|state| state.failure.is_some()),
            None => self.with_other_state(|state| state.failure.is_some()),
        }
    }

    /// Lends the state of the call that is running. `action` must not call a kernel.
    #[inline]
    pub fn with_state<R>(&self, action: impl FnOnce(&mut CallState) -> R) -> R {
        // SAFETY: `run_alone` keeps the call alive and untouched while it is current, and `action`
        // cannot come back here.
        match unsafe { CURRENT.get().as_mut() }.filter(|_| self.shared.is_none()) {
            Some(call) => action(call.state.get_or_insert_default()),
            None => self.with_other_state(action),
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
