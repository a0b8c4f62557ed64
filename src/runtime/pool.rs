//! The worker threads that all modules share.
//!
//! A general pool will not do: a caller that waits in rayon runs other jobs, in the middle of a
//! call that may hold a module's turn.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{io, ptr, thread};

/// How often a thread yields before it sleeps. Loops often follow each other closely, and waking
/// a thread takes longer than that.
const SPINS: usize = 64;

/// Null until it is first needed, and again in a forked process, which has none of its threads.
static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

#[derive(Default)]
pub(super) struct Pool {
    state: Mutex<State>,
    /// The length of `State::offers`, for those who spin.
    offered: AtomicUsize,
    has_offer: Condvar,
    has_finished: Condvar,
}

#[derive(Default)]
struct State {
    /// One for each worker that a job could still use, oldest first. Their lifetimes are false:
    /// `Pool::share` takes them back before it returns.
    offers: Vec<&'static Job<'static>>,
    workers: usize,
    sleeping_workers: usize,
    sleeping_callers: usize,
}

struct Job<'a> {
    help: &'a (dyn Fn() + Sync),
    /// The workers that are in `help`. It changes only under the pool's lock.
    helping: AtomicUsize,
}

impl Pool {
    pub fn get() -> &'static Self {
        if POOL.load(Ordering::Acquire).is_null() {
            forget_pool_after_fork();
            let new = Box::into_raw(Box::<Self>::default());
            if POOL
                .compare_exchange(ptr::null_mut(), new, Ordering::AcqRel, Ordering::Acquire)
                .is_err()
            {
                // SAFETY: another thread was first, so nothing else has seen this one.
                drop(unsafe { Box::from_raw(new) });
            }
        }
        // SAFETY: a pool is never freed, and only a fork of this thread makes the pointer null.
        unsafe { &*POOL.load(Ordering::Acquire) }
    }

    /// Starts threads until there are this many. They last as long as the process.
    pub fn grow_to(&'static self, workers: usize) -> io::Result<()> {
        let mut state = self.lock();
        while state.workers < workers {
            thread::Builder::new().name("mlir-memref".into()).spawn(|| self.work())?;
            state.workers += 1;
        }
        Ok(())
    }

    /// Runs `own` here, and `help` on each of up to `helpers` workers that come free meanwhile.
    ///
    /// # Safety
    ///
    /// Neither closure unwinds.
    pub unsafe fn share(&self, helpers: usize, help: &(dyn Fn() + Sync), own: impl FnOnce()) {
        let job = Job { help, helping: AtomicUsize::new(0) };
        // SAFETY: before this returns, the offers are withdrawn and their takers have finished.
        let offer = unsafe { &*ptr::from_ref(&job).cast::<Job<'static>>() };
        let mut state = self.lock();
        state.offers.extend(std::iter::repeat_n(offer, helpers));
        self.offered.store(state.offers.len(), Ordering::Relaxed);
        let to_wake = helpers.min(state.sleeping_workers);
        drop(state);
        (0..to_wake).for_each(|_| self.has_offer.notify_one());

        own();

        let mut state = self.lock();
        state.offers.retain(|&other| !ptr::eq(other, offer));
        self.offered.store(state.offers.len(), Ordering::Relaxed);
        drop(state);
        let is_finished = || job.helping.load(Ordering::Relaxed) == 0;
        spin_until(is_finished);
        let mut state = self.lock();
        while !is_finished() {
            state.sleeping_callers += 1;
            state = self.has_finished.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.sleeping_callers -= 1;
        }
    }

    fn work(&self) {
        loop {
            let job = self.take_offer();
            (job.help)();
            let state = self.lock();
            if job.helping.fetch_sub(1, Ordering::Relaxed) == 1 && state.sleeping_callers > 0 {
                drop(state);
                self.has_finished.notify_all();
            }
        }
    }

    fn take_offer(&self) -> &'static Job<'static> {
        loop {
            spin_until(|| self.offered.load(Ordering::Relaxed) > 0);
            let mut state = self.lock();
            if state.offers.is_empty() {
                state.sleeping_workers += 1;
                state = self.has_offer.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.sleeping_workers -= 1;
            }
            if !state.offers.is_empty() {
                let job = state.offers.remove(0);
                self.offered.store(state.offers.len(), Ordering::Relaxed);
                job.helping.fetch_add(1, Ordering::Relaxed);
                return job;
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn spin_until(is_ready: impl Fn() -> bool) {
    (0..SPINS).take_while(|_| !is_ready()).for_each(|_| thread::yield_now());
}

fn forget_pool_after_fork() {
    // Not a `Once`, which a fork could catch half done. Registering twice does no harm.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    extern "C" fn forget() {
        POOL.store(ptr::null_mut(), Ordering::Relaxed);
    }
    if !IS_REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handler only stores to an atomic.
        IS_REGISTERED.store(unsafe { crate::os::run_after_fork(forget) }, Ordering::Release);
    }
}
